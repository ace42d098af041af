"""Polling GitHub whenever it is this worker's turn, and telling Needs you what stands in the way."""

import asyncio
import logging
import os
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from functools import partial
from itertools import islice
from typing import NoReturn

from wakeboard.client import ApiError, AsyncClient, ClientError, Refusal
from wakeboard.client.link import backoff
from wakeboard.client.syncs import SyncHeld
from wakeboard.errors import UserError
from wakeboard.team import Team
from wakeboard.worker.github.api import Api, BadToken, Unavailable, open_api
from wakeboard.worker.github.cards import Cards
from wakeboard.worker.github.feedback import bring_in_checks, bring_in_reviews
from wakeboard.worker.github.issues import Issues
from wakeboard.worker.github.payloads import PullRequest
from wakeboard.worker.github.pull_request import LandingPullRequest
from wakeboard.worker.github.results import Results
from wakeboard.worker.lease import persist
from wakeboard.worker.masking import Masker
from wakeboard.worker.turns import Turn, TurnOver, wait_for_turn
from wakeboard.worker.worktrees import Repositories

log = logging.getLogger(__name__)

# An outage or a rate limit ends by itself, so a person hears only of one that lasts this long.
PATIENCE_SECONDS = 900.0
_LONGEST_PAUSE_SECONDS = 900.0
_MOST_PROBLEMS, _PROBLEM_CHARACTERS = 50, 2_000

Problems = dict[str, str]


async def take_turns(client: AsyncClient, team: Team, repositories: Repositories) -> NoReturn:
    assert team.github
    name = team.github.identity
    log.info("Syncing with %s", name)

    async def poll_during(turn: Turn[SyncHeld]) -> None:
        async with open_poller(client, team, repositories, turn.holder, turn.make_sure) as poller:
            while True:
                await asyncio.sleep(await poller.poll())

    async def renew(holder: str, release: bool) -> object:
        return await client.syncs.renew(name, holder, release=release)

    pauses = backoff(2, 120)
    while True:
        try:
            turn = await wait_for_turn(partial(client.syncs.claim, name))
            await turn.run(poll_during(turn), partial(renew, turn.holder))
        except TurnOver:
            log.info("Another worker has taken over the sync with %s", name)
        except Exception as error:
            log.error("Cannot sync with %s: %s", name, error, exc_info=not isinstance(error, ClientError))
            await asyncio.sleep(next(pauses))


@asynccontextmanager
async def open_poller(
    client: AsyncClient, team: Team, repositories: Repositories, holder: str, make_sure: Callable[[], Awaitable[None]]
) -> AsyncIterator["Poller"]:
    """`make_sure` raises `TurnOver` unless the turn is still `holder`'s. It is called before each write to GitHub."""
    assert team.github
    token = os.environ[team.github.token_env].strip()
    async with open_api(team.github, token, make_sure) as api:
        yield Poller(client, team, repositories, holder, api, Masker([token]))


class Poller:
    def __init__(
        self, client: AsyncClient, team: Team, repositories: Repositories, holder: str, api: Api, masker: Masker
    ) -> None:
        assert team.github
        self._client, self._spec, self._holder, self._api, self._masker = client, team.github, holder, api, masker
        self._cards = cards = Cards(client, team, holder, masker)
        issues = Issues(api, cards, self._spec)
        self._steps: dict[str, Callable[[], Awaitable[Problems]]] = {
            "issues": issues.bring_in,
            "results": Results(api, cards, issues, team).send,
        }
        self._open_pull: PullRequest | None = None
        if spec := next((each for each in team.repositories if each.pull_request), None):
            self._steps |= {
                "pull-request": partial(self._follow, LandingPullRequest(api, self._spec, repositories.at(spec.path))),
                "reviews": partial(self._on_open_pull, bring_in_reviews),
                "checks": partial(self._on_open_pull, bring_in_checks),
            }
        self._problems: dict[str, Problems] = {}  # By step.
        self._reported: Problems | None = None
        self._failures, self._failing_since = 0, 0.0

    async def poll(self) -> float:
        """Returns how many seconds to wait before the next."""
        self._api.forget_permissions()
        pause, stopped = self._spec.poll, {}
        try:
            for name, step in self._steps.items():
                self._problems[name] = await self._attempt(name, step)
            self._failures = 0
        except BadToken as error:
            pause, stopped = self._back_off(0), {"token": str(error)}
        except Unavailable as error:
            pause = self._back_off(error.seconds)
            log.warning("%s: %s The worker tries again in %.0f s.", self._spec.identity, error, pause)
            if time.monotonic() - self._failing_since + error.seconds >= PATIENCE_SECONDS:
                stopped = {"unavailable": f"The sync stands still, and the worker keeps trying. {error}"}
        await self._report(stopped)
        return pause

    async def _attempt(self, name: str, step: Callable[[], Awaitable[Problems]]) -> Problems:
        """A step that fails does not hold up the others."""
        try:
            return await step()
        except (BadToken, Unavailable, TurnOver):
            raise
        except UserError as error:
            lacks_scope = isinstance(error, ApiError) and error.code == "FORBIDDEN"
            return {name: f"{error}{' Restart the worker with such a key, or restart `serve`.' * lacks_scope}"}
        except Exception as error:
            log.exception("The sync with %s failed", self._spec.identity)
            return {name: f"The worker failed with {type(error).__name__}, and keeps trying. See its log."}

    async def _follow(self, pull_request: LandingPullRequest) -> Problems:
        self._open_pull = None
        self._open_pull = await pull_request.follow()
        return {}

    async def _on_open_pull(self, step: Callable[[Api, Cards, PullRequest], Awaitable[Problems]]) -> Problems:
        return await step(self._api, self._cards, self._open_pull) if self._open_pull else {}

    def _back_off(self, at_least: float) -> float:
        if not self._failures:
            self._failing_since = time.monotonic()
        self._failures += 1
        doubled = max(self._spec.poll, at_least) * 2.0 ** min(self._failures - 1, 20)
        return max(at_least, self._spec.poll, min(doubled, _LONGEST_PAUSE_SECONDS))

    async def _report(self, stopped: Problems) -> None:
        # Issues come last, since they can be many. The rest of them follow as these are resolved.
        found = [stopped, *reversed(self._problems.values())]
        first = {message: key for problems in reversed(found) for key, message in problems.items()}
        entries = ((key, message) for problems in found for key, message in problems.items() if first[message] == key)
        listed = {key: self._masker.mask(said)[:_PROBLEM_CHARACTERS] for key, said in islice(entries, _MOST_PROBLEMS)}
        if listed == self._reported:
            return
        for key in listed.keys() - (self._reported or {}).keys():
            log.warning("%s: %s", self._spec.identity, listed[key])
        answer = await persist(lambda: self._client.syncs.renew(self._spec.identity, self._holder, listed))
        if isinstance(answer, Refusal) and answer.code == "already_claimed":
            raise TurnOver
        self._reported = listed
