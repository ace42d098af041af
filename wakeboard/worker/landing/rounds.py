"""One round of a queue: stack the waiting cards, check the stack once, and land it or find the card at fault.

It can be killed at any point. Cards are reserved on the server before the branch moves, and marked as landed after, so
the next round only has to look whether a reserved commit is on the branch. A worker that seems dead may only be frozen,
so its move of the branch is forbidden before any card that it reserved is let go.
"""

import logging
from collections.abc import Awaitable, Callable, Sequence

from wakeboard.client import AsyncClient, Refusal, accepted
from wakeboard.client.changes import SendBackCause
from wakeboard.client.landing import QueuedCard, QueueWithCards, StackedHandIn
from wakeboard.worker.landing import holds
from wakeboard.worker.landing.branch import LandBranch
from wakeboard.worker.landing.stacking import Layer, Stack, Stacker, base_of, hand_in_of, head_of
from wakeboard.worker.lease import persist
from wakeboard.worker.turns import TurnOver
from wakeboard.worker.worktrees import GitError, Repository, ShellResult, check_commit
from wakeboard.worker.worktrees.merging import Conflicted, starting_point

log = logging.getLogger(__name__)


class Outdated(Exception):
    """A card was withdrawn, or the branch has moved. The round is given up, and the next starts afresh."""


def ready_cards(queue: QueueWithCards) -> list[QueuedCard]:
    return [card for card in queue.cards if card.change.state in ("QUEUED", "CHECKING")]


async def tell_server(call: Callable[[], Awaitable[object]]) -> None:
    """Every call of a queue's can be repeated, so this outlasts an outage."""
    reply = await persist(call)
    if isinstance(reply, Refusal) and reply.code == "already_claimed":
        raise TurnOver
    if isinstance(reply, Refusal) and reply.code == "stale_change":
        raise Outdated(reply.message)
    accepted(reply)


class Round:
    """`run` raises `Held` if nothing can land, and `Outdated` or `TurnOver` if what it went by no longer holds."""

    def __init__(
        self, client: AsyncClient, repository: Repository, queue: QueueWithCards, holder: str, guarded: Sequence[str]
    ) -> None:
        self._calls, self._repository, self._queue, self._holder = client.landing, repository, queue, holder
        self._branch, self._stacker = LandBranch(repository), Stacker(repository, guarded)
        self._held_for = queue.held.reason if queue.held else None
        self._tip: str | None = None
        self._finds_reserved = any(card.change.reserved_as for card in queue.cards)

    async def run(self) -> None:
        try:
            await self._run()
        except holds.Held:
            await self._call_off_earlier_landing()  # A hold releases the cards.
            raise

    async def _run(self) -> None:
        repository, cards = self._repository, ready_cards(self._queue)
        if not cards and self._held_for in ("CHECKED_OUT", "GATEWAY_FAILED"):
            return await self._resume()  # Nothing waits any more.
        await repository.fetch()
        base, self._tip = await repository.tips()
        if await self._record_landed(cards):
            return None
        if cards:
            await self._branch.require_free()
        cards = await self._without_missing(cards)

        start = await starting_point(repository, base, self._tip)
        if isinstance(start, Conflicted):
            layers = await self._announce(await self._stacker.resolve_base(base, start.ours, cards))
            if not layers:
                raise holds.base_conflicts(repository.spec, start.paths)
            return await self._land_or_split(start.ours, layers)
        if self._held_for in ("CHECKED_OUT", "BASE_CONFLICTS"):
            await self._resume()
        if layers := await self._announce(await self._stacker.stack(start.commit, cards)):
            await self._land_or_split(start.commit, layers)
        elif self._held_for == "CHECK_FAILS":
            await self._require_passing(start.commit)
        return None

    async def _record_landed(self, cards: Sequence[QueuedCard]) -> bool:
        """Finish for a worker that moved the branch and did not live to say so. Returns whether there was one."""
        repository, landed = self._repository, []
        for card in (card for card in cards if card.change.reserved_as and self._tip):
            for commit in filter(None, await repository.commits(*card.change.reserved_as)):
                if await repository.is_ancestor(commit, self._tip or ""):
                    landed.append(StackedHandIn(card.id, head_of(card), commit))
                    break
        if landed:
            await tell_server(lambda: self._calls.land(self._queue.name, landed))
        if repository.spec.remote and self._tip:
            await self._branch.follow_remote(self._tip)
        return bool(landed)

    async def _call_off_earlier_landing(self) -> None:
        """If an earlier round has left cards reserved, see to it that it cannot land them, and begin again."""
        if not self._finds_reserved:
            return
        repository = self._repository
        await repository.fetch()
        await self._branch.forbid_prepared(*await repository.tips())
        await repository.fetch()
        self._tip = (await repository.tips()).land
        if not await self._record_landed(ready_cards(self._queue)):
            await tell_server(lambda: self._calls.release(self._queue.name, self._holder))
        raise Outdated("An interrupted landing has been settled.")

    async def _without_missing(self, cards: Sequence[QueuedCard]) -> list[QueuedCard]:
        found = set(await self._repository.commits(*map(head_of, cards), *map(base_of, cards)))
        missing = [card for card in cards if not {head_of(card), base_of(card)} <= found]
        for card in missing:
            await self._send_back(card, "MISSING")
        return [card for card in cards if card not in missing]

    async def _announce(self, stack: Stack) -> list[Layer]:
        """Tell the server what became of each card. Returns the stack's layers."""
        for card, paths in stack.conflicting:
            await self._send_back(card, "CONFLICT", paths=paths)
        for card in stack.unapproved:
            await self._ask_approval(card)
        hand_ins = [layer.hand_in for layer in stack.layers]
        await tell_server(lambda: self._calls.check(self._queue.name, self._holder, hand_ins))
        return stack.layers

    async def _land_or_split(self, start: str, layers: list[Layer]) -> None:
        """Search by halves for the first card with which the check fails. Each half that passes lands at once.

        The cards above that one are left for the next round, since their commits hold its work.
        """
        if await self._land_if_passing(layers):
            return
        is_start_sound = False
        if self._held_for == "CHECK_FAILS" and not layers[0].card.change.mends:
            await self._require_passing(start)  # It most likely fails still, which saves the search.
            is_start_sound = True
        while len(layers) > 1:
            lower, upper = layers[: len(layers) // 2], layers[len(layers) // 2 :]
            if await self._land_if_passing(lower):
                layers, is_start_sound = upper, True
            else:
                layers = lower
        (suspect,) = layers
        # The card that is to mend the branch must make the check pass, however it failed before.
        if not (is_start_sound or suspect.card.change.mends):
            await self._require_passing(start)
        result = await self._check(suspect.top)  # One failure may be a flaky test.
        if result.passed:
            await self._land(layers, result)
        else:
            await self._send_back(suspect.card, "CHECK", result=result)

    async def _land_if_passing(self, layers: list[Layer]) -> bool:
        result = await self._check(layers[-1].top)
        if result.passed:
            await self._land(layers, result)
        return result.passed

    async def _require_passing(self, start: str) -> None:
        """Like a card, the branch is blamed only when it has failed twice."""
        result = await self._check(start)
        if not result.passed and self._held_for != "CHECK_FAILS":
            result = await self._check(start)
        if not result.passed:
            raise holds.check_fails(self._repository.spec, result.output)
        if self._held_for:
            await self._resume()

    async def _check(self, commit: str) -> ShellResult:
        result = await check_commit(self._repository, commit)
        if self._repository.spec.check:
            log.info("The check %s on %.10s", "passed" if result.passed else "failed", commit)
        return result

    async def _land(self, layers: list[Layer], result: ShellResult) -> None:
        name, hand_ins, top = self._queue.name, [layer.hand_in for layer in layers], layers[-1].top
        output = result.output if self._repository.spec.check else None
        await self._branch.prepare(top)
        await tell_server(
            lambda: self._calls.reserve(name, self._holder, hand_ins, output=output, output_cut=result.was_cut)
        )
        await self._branch.require_free()  # The user may have switched to it during the check.
        try:
            await self._branch.advance(top, self._tip)
        except GitError:
            # A push can fail and yet arrive. So the cards stay reserved until the branch has been seen.
            await self._repository.fetch()
            if (await self._repository.tips()).land != self._tip:
                raise Outdated(f"{self._branch.name} has moved.") from None
            await self._call_off_earlier_landing()
            await tell_server(lambda: self._calls.release(name, self._holder))
            raise
        # Now that the branch has moved, no earlier round can move it.
        self._tip, self._held_for, self._finds_reserved = top, None, False
        await tell_server(lambda: self._calls.land(name, hand_ins))
        log.info("Landed %s on %s", ", ".join(layer.card.id for layer in layers), self._branch.name)

    async def _send_back(
        self, card: QueuedCard, cause: SendBackCause, *, paths: Sequence[str] = (), result: ShellResult | None = None
    ) -> None:
        await self._call_off_earlier_landing()
        name, hand_in = self._queue.name, hand_in_of(card)
        output, cut = (result.output, result.was_cut) if result else (None, False)
        await tell_server(
            lambda: self._calls.send_back(
                name, self._holder, hand_in, cause, paths=paths, output=output, output_cut=cut
            )
        )
        log.info("Sent %s back: %s", card.id, cause.lower())

    async def _ask_approval(self, card: QueuedCard) -> None:
        await self._call_off_earlier_landing()
        await tell_server(lambda: self._calls.request_approval(self._queue.name, self._holder, hand_in_of(card)))
        log.info("%s waits for a person's approval", card.id)

    async def _resume(self) -> None:
        await tell_server(lambda: self._calls.resume(self._queue.name, self._holder))
        self._held_for = None
