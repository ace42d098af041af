"""Running the queue of each repository that has a `land` branch, whenever it has cards and no other worker does."""

import asyncio
import logging
from collections.abc import Iterator
from contextlib import aclosing, suppress
from functools import partial
from pathlib import Path

from wakeboard.client import AsyncClient, ClientError
from wakeboard.client.landing import QueueWithCards
from wakeboard.client.link import backoff
from wakeboard.errors import UserError
from wakeboard.team import Team
from wakeboard.team.mistakes import Mistake
from wakeboard.worker.landing import holds
from wakeboard.worker.landing.adopting import adopt_branches
from wakeboard.worker.landing.branch import LandBranch
from wakeboard.worker.landing.rounds import Outdated, Round, ready_cards, tell_server
from wakeboard.worker.landing.stacking import hand_in_of
from wakeboard.worker.lease import persist
from wakeboard.worker.turns import TurnOver, wait_for_turn
from wakeboard.worker.worktrees import GitError, Repositories, Repository
from wakeboard.worker.worktrees.queue_names import queue_name

log = logging.getLogger(__name__)

# A held queue tries again with this back-off, and at once when a branch moves or a card comes or goes.
FIRST_PAUSE_SECONDS = 10
LONGEST_PAUSE_SECONDS = 900
_LOOK_SECONDS = 1
_FETCH_SECONDS = 20


async def check_landing_rights(client: AsyncClient, team: Team) -> None:
    """Without a remote no other worker has the commits, so a key that cannot land would leave every card waiting."""
    alone = [index for index, spec in enumerate(team.repositories) if spec.land and not spec.remote]
    if alone and {"admin", "agents:read"}.isdisjoint((await persist(client.viewer)).scopes):
        message = "To land cards, the worker's key needs the scopes sessions:write and agents:read."
        raise team.source.error([Mistake(("repositories", alone[0], "land"), message)])


class Queues:
    def __init__(self, client: AsyncClient, repositories: Repositories) -> None:
        self._client, self._repositories = client, repositories
        self._team_files: set[Path] = set()
        self._adopted = asyncio.Event()

    def adopt(self, team: Team) -> None:
        """Call this after `Repositories.adopt`. A check that is under way goes on, unless its queue has changed."""
        if path := team.source.path:
            self._team_files = {path.resolve(), path.parent.resolve() / path.name}  # It may be a link.
        self._adopted.set()

    async def run(self) -> None:
        tasks: dict[tuple[Repository, str, str | None], asyncio.Task[None]] = {}
        try:
            while await self._adopted.wait():
                self._adopted.clear()
                wanted = {(each, each.spec.land, each.spec.remote) for each in self._repositories if each.spec.land}
                await _cancel([tasks.pop(key) for key in tasks.keys() - wanted])
                for key in wanted - tasks.keys():
                    tasks[key] = asyncio.create_task(self._keep_running(key[0]))
        finally:
            await _cancel(list(tasks.values()))

    async def _keep_running(self, repository: Repository) -> None:
        root = repository.checkout
        guarded = [str(path.relative_to(root)) for path in self._team_files if path.is_relative_to(root)]
        for pause in backoff(1, 60):
            try:
                name = await queue_name(repository) or ""
                await adopt_branches(self._client, repository, name)
                await _Queue(self._client, repository, name, guarded).run()
            except Exception as error:
                is_expected = isinstance(error, ClientError | UserError)
                log.error("Cannot land cards in %s: %s", root, error, exc_info=not is_expected)
            await asyncio.sleep(pause)


class _Queue:
    def __init__(self, client: AsyncClient, repository: Repository, name: str, guarded: list[str]) -> None:
        self._client, self._repository, self._name, self._guarded = client, repository, name, guarded
        self._changed = asyncio.Event()

    async def run(self) -> None:
        tasks = [asyncio.create_task(self._watch()), asyncio.create_task(self._take_turns())]
        try:
            done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
            done.pop().result()
        finally:
            await _cancel(tasks)

    async def _watch(self) -> None:
        async with aclosing(self._client.landing.watch(self._name, first=1)) as changes:
            async for _ in changes:
                self._changed.set()

    async def _take_turns(self) -> None:
        """The lease is held only while there is work, so that a worker which dies idle delays no other."""
        calls = self._client.landing
        while await self._changed.wait():
            if not await self._read_if_busy():
                continue
            turn = await wait_for_turn(partial(calls.claim, self._name))
            try:
                await turn.run(self._empty(turn.holder), partial(self._renew, turn.holder))
            except TurnOver:
                log.info("Another worker has taken over the queue %s", self._name)
                self._changed.set()

    async def _renew(self, holder: str, release: bool) -> object:
        return await self._client.landing.renew(self._name, holder, release=release)

    async def _read_if_busy(self) -> QueueWithCards | None:
        self._changed.clear()
        queue = await persist(lambda: self._client.landing.get(self._name))
        return queue if queue and (queue.held or ready_cards(queue)) else None

    async def _empty(self, holder: str) -> None:
        pauses, retries = _hold_pauses(), backoff()
        while queue := await self._read_if_busy():
            before = await self._situation(queue)
            try:
                await Round(self._client, self._repository, queue, holder, self._guarded).run()
                pauses, retries = _hold_pauses(), backoff()
                continue
            except Outdated as error:
                log.info("The queue %s begins its round again. %s", self._name, error)
                await asyncio.sleep(next(retries))
                continue
            except holds.Held as error:
                held = error
            except (UserError, OSError) as error:
                held = holds.gateway_failed(self._repository.spec, error)
            await self._hold(queue, holder, held)
            await self._wait_for_change(before, next(pauses))

    async def _hold(self, queue: QueueWithCards, holder: str, held: holds.Held) -> None:
        calls, name = self._client.landing, self._name
        if queue.held is None or queue.held.reason != held.reason:
            log.warning("%s%s", held.message, f"\n{held.output}" if held.output else "")
        if held.reason == "GATEWAY_FAILED":  # Whether the reserved cards have landed may be just what is not known.
            await tell_server(lambda: calls.check(name, holder, []))
        else:
            await tell_server(lambda: calls.release(name, holder))
        await tell_server(lambda: calls.hold(name, holder, held.reason, held.message, output=held.output))

    async def _wait_for_change(self, before: object, seconds: float) -> None:
        repository, queue = self._repository, await self._read_if_busy()
        loop = asyncio.get_running_loop()
        deadline, fetched_at = loop.time() + seconds, loop.time()
        while queue and loop.time() < deadline and await self._situation(queue) == before:
            await asyncio.sleep(_LOOK_SECONDS)
            if self._changed.is_set():
                queue = await self._read_if_busy()
            if loop.time() > fetched_at + _FETCH_SECONDS:
                with suppress(GitError):
                    await repository.fetch()
                fetched_at = loop.time()

    async def _situation(self, queue: QueueWithCards) -> object:
        """All that a round goes by, short of running the check."""
        repository, hand_ins = self._repository, set(map(hand_in_of, ready_cards(queue)))
        try:
            return repository.spec, hand_ins, await repository.tips(), await LandBranch(repository).in_use_at()
        except GitError:
            return repository.spec, hand_ins


def _hold_pauses() -> Iterator[float]:
    return backoff(FIRST_PAUSE_SECONDS, LONGEST_PAUSE_SECONDS)


async def _cancel(tasks: list[asyncio.Task[None]]) -> None:
    for task in tasks:
        task.cancel()
    await asyncio.gather(*tasks, return_exceptions=True)
