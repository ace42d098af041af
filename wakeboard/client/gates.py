"""`client.gates`: the moves that only gated cards have. `client.board.configure` sets the policy."""

from collections.abc import Sequence

from wakeboard.client.link import given
from wakeboard.client.modes import Calls, Mode, call
from wakeboard.client.types import Card, Refusal, Risk, Stage, Verdict


class GateCalls(Calls[Mode]):
    @call
    async def plan(
        self,
        card_id: str,
        criteria: str,
        assignee: str,
        *,
        scope: Sequence[str] | None = None,
        risk: Risk | None = None,
        budget_tokens: int | None = None,
        deadline_seconds: int | None = None,
        eval_threshold: float | None = None,
    ) -> Card | Refusal:
        """Take a card out of BACKLOG, which starts its worker."""
        input = given(cardId=card_id, criteria=criteria, assignee=assignee, scope=scope, risk=risk)
        input |= given(budgetTokens=budget_tokens, deadlineSeconds=deadline_seconds, evalThreshold=eval_threshold)
        return await self._link.change(Card, "planCard", input)

    @call
    async def submit(self, card_id: str, artifact: str, paths: Sequence[str], confidence: float) -> Card | Refusal:
        """After the refusal `wip_limit` the work is kept, and enters review when there is room."""
        input = given(cardId=card_id, artifact=artifact, paths=paths, confidence=confidence)
        return await self._link.change(Card, "submitCard", input)

    @call
    async def review(self, card_id: str, revision: int, verdict: Verdict, notes: str | None = None) -> Card | Refusal:
        return await self._link.change(
            Card, "reviewCard", given(cardId=card_id, revision=revision, verdict=verdict, notes=notes)
        )

    @call
    async def check(
        self,
        card_id: str,
        revision: int,
        *,
        tests_passed: bool | None = None,
        eval_score: float | None = None,
        notes: str | None = None,
    ) -> Card | Refusal:
        input = given(cardId=card_id, revision=revision, testsPassed=tests_passed, evalScore=eval_score, notes=notes)
        return await self._link.change(Card, "recordCheck", input)

    @call
    async def approve(
        self, card_id: str, revision: int, *, approved: bool = True, notes: str | None = None
    ) -> Card | Refusal:
        input = given(cardId=card_id, revision=revision, approved=approved, notes=notes)
        return await self._link.change(Card, "approveCard", input)

    @call
    async def force(self, card_id: str, stage: Stage, reason: str) -> Card | Refusal:
        return await self._link.change(Card, "forceCard", given(cardId=card_id, stage=stage, reason=reason))
