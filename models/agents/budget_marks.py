"""A board's note of who is over budget. A mark stands until its period ends or its agent is changed."""

from collections.abc import Collection, Sequence

from msgspec.structs import replace

from wakeboard.models.agents.budgets import over_budget, period_of
from wakeboard.models.boards.rules import sweep_by
from wakeboard.models.events.recording import record
from wakeboard.models.feed import topics
from wakeboard.models.named_queries.agents import AGENT
from wakeboard.models.named_queries.boards import BOARD
from wakeboard.models.records.agent import Agent
from wakeboard.models.records.caller import SYSTEM
from wakeboard.models.records.event import EventKind
from wakeboard.models.unit_of_work import UnitOfWork


def mark_out_of_budget(uow: UnitOfWork, board_id: str, agent: Agent) -> bool:
    """Returns whether this is news in the agent's present period."""
    board = uow.board(board_id)
    until = period_of(agent).end(uow.now)
    if board.out_of_budget.get(agent.name) == until:
        return False
    uow.put(replace(board, out_of_budget={**board.out_of_budget, agent.name: until}))
    record(uow, board_id, EventKind.BOARD_CHANGED, reason="over_budget", by=SYSTEM, affects=(agent.name,))
    sweep_by(uow, board_id, uow.now if board.gating else until)  # It may have a review to do.
    return True


def clear_lapsed_marks(uow: UnitOfWork, board_id: str) -> None:
    """For the sweep: lets agents start again whose period has turned."""
    _clear(uow, board_id, [n for n, until in uow.board(board_id).out_of_budget.items() if until <= uow.now])
    if marks := uow.board(board_id).out_of_budget:
        sweep_by(uow, board_id, min(marks.values()))


def review_marks(uow: UnitOfWork, changed: Sequence[Agent]) -> None:
    """`changed` are agents as they were before a change of budget or seat, or before their deletion."""
    by_board: dict[str, list[Agent]] = {}
    for before in changed:
        if before.budget:
            by_board.setdefault(before.budget_board_id, []).append(before)
    # Lock the boards even where they have no mark: a write that saw the old budget could be adding one now.
    uow.hold(by_board)
    uow.expect(map(BOARD, by_board))
    for board_id, agents in by_board.items():
        marks, freed = uow.board(board_id).out_of_budget, []
        for agent in (uow.require(AGENT(before.id)) for before in agents if before.name in marks):
            if agent.live and agent.budget_board_id == board_id and over_budget(uow, agent):
                mark_out_of_budget(uow, board_id, agent)  # Its period may end at another time now.
            else:
                freed.append(agent.name)
        if freed:
            _clear(uow, board_id, freed)
            sweep_by(uow, board_id, uow.now)


def _clear(uow: UnitOfWork, board_id: str, names: Collection[str]) -> None:
    if not names:
        return
    board = uow.board(board_id)
    marks = dict(board.out_of_budget)
    for name in names:
        del marks[name]
        record(uow, board_id, EventKind.BOARD_CHANGED, reason="budget_restored", by=SYSTEM, affects=(name,))
    uow.put(replace(uow.board(board_id), out_of_budget=marks))
    uow.signal(topics.queue_of(board.organization_id))
