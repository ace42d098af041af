"""Looking after a repository's worktrees between runs: taking back those of closed cards, and keeping spares ready."""

import asyncio
import logging
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from wakeboard.client import AsyncClient, ClientError
from wakeboard.errors import UserError
from wakeboard.worker.worktrees.card_trees import CardTrees
from wakeboard.worker.worktrees.links import old_worktrees, take_over
from wakeboard.worker.worktrees.locks import try_lock
from wakeboard.worker.worktrees.newest import newest_start
from wakeboard.worker.worktrees.repository import Repository

log = logging.getLogger(__name__)
MOST_SPARES = 8
# Cards are closed, and commits made, by people and other workers too. A gateway's key cannot subscribe to a board.
_POLL_SECONDS = 5.0
_IDLE_POLL_SECONDS = 30.0
_AFTER_A_START_SECONDS = 0.25  # Starts come in bursts, and a checkout would take the disk from the next one.


class Keeper:
    def __init__(self, client: AsyncClient, repository: Repository) -> None:
        self.trees = CardTrees(repository)
        self._client, self._repository = client, repository
        self._starting = 0
        self._last_start = float("-inf")
        self._woken = asyncio.Event()
        self._complaints: dict[str, str] = {}

    def wake(self) -> None:
        self._woken.set()

    @contextmanager
    def starting(self) -> Iterator[None]:
        self._starting += 1
        try:
            yield
        finally:
            self._starting -= 1
            self._last_start = asyncio.get_running_loop().time()
            self.wake()

    async def run(self) -> None:
        while True:
            self._woken.clear()
            with self._logging("take back the worktrees of closed cards"):
                await self._yield_to_starts()
                await self._release_closed()
            with self._logging("keep spare worktrees"):
                await self._keep_spares()
            with suppress(TimeoutError):
                async with asyncio.timeout(_POLL_SECONDS if self.trees.records.subjects() else _IDLE_POLL_SECONDS):
                    await self._woken.wait()

    async def _release_closed(self) -> None:
        recorded = self.trees.records.subjects()
        subjects = sorted({*recorded, *old_worktrees(self._repository)})
        statuses = await self._client.changes.of([subject for subject in subjects if subject.startswith("crd_")])
        for subject in subjects:
            await self._yield_to_starts()
            if not (lock := try_lock(self.trees.lock_path(subject))):
                continue
            with lock, self._logging(f"give up the worktree of {subject}"):
                if (status := statuses.get(subject)) and status.status != "DONE":
                    await take_over(self._repository, subject)
                # An old worktree that our server does not know is another team's.
                elif status or subject in recorded or await self._has_ended(subject):
                    await self.trees.release(subject, landed=status.landed_head if status else None)

    async def _has_ended(self, subject: str) -> bool:
        session = await self._client.sessions.get(subject) if subject.startswith("ses_") else None
        return bool(session and session.ended_at)

    async def _keep_spares(self) -> None:
        pool, most = self.trees.pool, min(self._repository.runs_at_once, MOST_SPARES)
        await pool.recover()
        while True:
            await self._yield_to_starts()
            commit = (await newest_start(self._repository, fetch=False)).newest if most else None
            running = sum(record.in_run for record in self.trees.records.all())
            if not await pool.tend(commit, fewest=max(most - running, 1), most=most + 1 if most else 0):
                break
        await pool.settle()

    async def _yield_to_starts(self) -> None:
        while asyncio.get_running_loop().time() < self._last_start + _AFTER_A_START_SECONDS or self._starting:
            await asyncio.sleep(_AFTER_A_START_SECONDS / 2)

    @contextmanager
    def _logging(self, duty: str) -> Iterator[None]:
        """It is tried again at each pass, and a failure is logged once."""
        try:
            yield
        except Exception as error:
            if self._complaints.get(duty) != str(error):
                expected = isinstance(error, UserError | ClientError | OSError)
                log.warning("Cannot %s in %s: %s", duty, self._repository.checkout, error, exc_info=not expected)
            self._complaints[duty] = str(error)
        else:
            self._complaints.pop(duty, None)
