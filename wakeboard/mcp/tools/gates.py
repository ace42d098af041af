from typing import Annotated, Literal, TypeVar

from wakeboard.mcp.declare import about, tool
from wakeboard.mcp.views import card_view
from wakeboard.models.gates import commands
from wakeboard.models.named_queries.boards import BOARD
from wakeboard.models.records.caller import Caller, Scope
from wakeboard.models.records.gate import Risk, Verdict
from wakeboard.models.refusals import InvalidInput
from wakeboard.models.store import Store

T = TypeVar("T")


async def _on_a_gated_board(store: Store, caller: Caller) -> bool:
    """Gated cards can outlast their board's policy."""
    board = await store.read.one(BOARD(caller.home_board)) if caller.home_board else None
    return bool(board and board.gating and (board.gates or board.gating.counts.open))


@tool(
    scope=Scope.AGENTS_WRITE,
    offered=_on_a_gated_board,
    # A submission replaces the last, and the last verdict is final.
    destructive=True,
)
async def board_gate(
    store: Store,
    caller: Caller,
    *,
    op: Literal["plan", "submit", "review", "check"],
    card_id: str | None = None,
    criteria: Annotated[str | None, about("plan: what done means.")] = None,
    assignee: str | None = None,
    scope: Annotated[list[str] | None, about("plan: globs of the paths it may change.")] = None,
    risk: Risk | None = None,
    budget_tokens: int | None = None,
    deadline_seconds: int | None = None,
    eval_threshold: Annotated[float | None, about("plan: an eval score it needs, in place of tests.")] = None,
    artifact: Annotated[str | None, about("submit: what you made, and where it is.")] = None,
    paths: Annotated[list[str] | None, about("submit: every path you changed, from the project's root.")] = None,
    confidence: Annotated[float | None, about("submit: 0 to 1.")] = None,
    revision: int | None = None,
    verdict: Verdict | None = None,
    notes: Annotated[str | None, about("review, check: your findings.")] = None,
    tests_passed: bool | None = None,
    eval_score: float | None = None,
) -> object:
    """This board is gated: a new card starts nobody until it is planned, and is done only after independent review.
    plan (the board's owner): give card_id its criteria and assignee. submit (its worker): hand in artifact, paths and
    confidence, instead of moving it to done. check (a reviewer): record tests_passed or eval_score for a revision.
    review (a reviewer): give a verdict on a revision; fail sends it back, block stops it.
    """

    def needed(name: str, value: T | None) -> T:
        if value is None:
            raise InvalidInput(f"The op {op} needs {name}.", name)
        return value

    match op:
        case "plan":
            # Some models fill every argument, with 0 for those that they do not mean.
            card = await commands.plan_card(
                store,
                caller,
                card_id=card_id,
                criteria=criteria,
                assignee=assignee,
                scope=scope,
                risk=risk,
                budget_tokens=budget_tokens or None,
                deadline_seconds=deadline_seconds or None,
                eval_threshold=eval_threshold or None,
            )
        case "submit":
            card = await commands.submit_card(
                store,
                caller,
                card_id=card_id,
                artifact=needed("artifact", artifact),
                paths=needed("paths", paths),
                confidence=needed("confidence", confidence),
            )
        case "review":
            card = await commands.review_card(
                store,
                caller,
                card_id=card_id,
                revision=needed("revision", revision),
                verdict=needed("verdict", verdict),
                notes=notes,
            )
        case "check":
            card = await commands.record_check(
                store,
                caller,
                card_id=card_id,
                revision=needed("revision", revision),
                tests_passed=tests_passed,
                eval_score=eval_score,
                notes=notes,
            )
    return {"card": card_view(card)}
