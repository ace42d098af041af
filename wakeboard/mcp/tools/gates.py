from typing import Annotated, Literal, TypeVar

from wakeboard.mcp.declare import Arguments, Declaration, about
from wakeboard.mcp.views import card_view
from wakeboard.models.gates import commands
from wakeboard.models.named_queries.boards import BOARD
from wakeboard.models.records.caller import Caller, Scope, Tool
from wakeboard.models.records.card import Card
from wakeboard.models.records.gate import Risk, Verdict
from wakeboard.models.refusals import InvalidInput
from wakeboard.models.store import Store

T = TypeVar("T")


class GateOp(Arguments):
    op: Literal["plan", "submit", "review", "check"]
    card_id: str | None = None
    criteria: Annotated[str | None, about("plan: what done means.")] = None
    assignee: str | None = None
    scope: Annotated[list[str] | None, about("plan: globs of the paths it may change.")] = None
    risk: Risk | None = None
    budget_tokens: int | None = None
    deadline_seconds: int | None = None
    eval_threshold: Annotated[float | None, about("plan: an eval score it needs, in place of tests.")] = None
    artifact: Annotated[str | None, about("submit: what you made, and where it is.")] = None
    paths: Annotated[list[str] | None, about("submit: every path you changed, from the project's root.")] = None
    confidence: Annotated[float | None, about("submit: 0 to 1.")] = None
    revision: int | None = None
    verdict: Verdict | None = None
    notes: Annotated[str | None, about("review, check: your findings.")] = None
    tests_passed: bool | None = None
    eval_score: float | None = None


async def _gate(store: Store, caller: Caller, asked: GateOp) -> object:
    return {"card": card_view(await _apply(store, caller, asked))}


async def _apply(store: Store, caller: Caller, asked: GateOp) -> Card:
    def needed(name: str, value: T | None) -> T:
        if value is None:
            raise InvalidInput(f"The op {asked.op} needs {name}.", name)
        return value

    match asked.op:
        case "plan":
            # Some models fill every argument, with 0 for those that they do not mean.
            return await commands.plan_card(
                store,
                caller,
                card_id=asked.card_id,
                criteria=asked.criteria,
                assignee=asked.assignee,
                scope=asked.scope,
                risk=asked.risk,
                budget_tokens=asked.budget_tokens or None,
                deadline_seconds=asked.deadline_seconds or None,
                eval_threshold=asked.eval_threshold or None,
            )
        case "submit":
            return await commands.submit_card(
                store,
                caller,
                card_id=asked.card_id,
                artifact=needed("artifact", asked.artifact),
                paths=needed("paths", asked.paths),
                confidence=needed("confidence", asked.confidence),
            )
        case "review":
            return await commands.review_card(
                store,
                caller,
                card_id=asked.card_id,
                revision=needed("revision", asked.revision),
                verdict=needed("verdict", asked.verdict),
                notes=asked.notes,
            )
        case "check":
            return await commands.record_check(
                store,
                caller,
                card_id=asked.card_id,
                revision=needed("revision", asked.revision),
                tests_passed=asked.tests_passed,
                eval_score=asked.eval_score,
                notes=asked.notes,
            )


async def _on_a_gated_board(store: Store, caller: Caller) -> bool:
    """Gated cards can outlast their board's policy."""
    board = await store.read.one(BOARD(caller.home_board)) if caller.home_board else None
    return bool(board and board.gating and (board.gates or board.gating.counts.open))


BOARD_GATE = Declaration(
    name=Tool.BOARD_GATE,
    description=(
        "This board is gated: a new card starts nobody until it is planned, and is done only after independent review."
        " plan (the board's owner): give card_id its criteria and assignee. submit (its worker): hand in artifact,"
        " paths and confidence, instead of moving it to done. check (a reviewer): record tests_passed or eval_score"
        " for a revision. review (a reviewer): give a verdict on a revision; fail sends it back, block stops it."
    ),
    arguments=GateOp,
    run=_gate,
    scope=Scope.AGENTS_WRITE,
    offered=_on_a_gated_board,
    # A submission replaces the last, and the last verdict is final.
    destructive=True,
)
