"""One board's sweep: a pure rule that decides from stored state alone, so any server can run it at any time."""

import asyncio
from collections import Counter
from typing import Any

from msgspec.structs import replace

from wakeboard.clock.deadlines import block_expired_cards
from wakeboard.clock.digest import send_digest
from wakeboard.clock.recount import recount
from wakeboard.clock.recovery import end_cooldowns, release_due_cards
from wakeboard.clock.review import run_reviews
from wakeboard.clock.wake import SomeAgents, can_wake_singly, wake_due_cards
from wakeboard.models.agents.budget_marks import clear_lapsed_marks
from wakeboard.models.agents.members import named
from wakeboard.models.boards.rules import SweepRequest
from wakeboard.models.named_queries.boards import BOARD
from wakeboard.models.named_queries.cards import IN_FLIGHT, NEXT_CARDS, NEXT_CARDS_OF
from wakeboard.models.records.board import Board
from wakeboard.models.records.caller import SYSTEM
from wakeboard.models.records.card import Card
from wakeboard.models.storage.query import Query
from wakeboard.models.storage.transaction import FollowUpWrites, Write
from wakeboard.models.store import Store
from wakeboard.models.unit_of_work import UnitOfWork


def sweep(uow: UnitOfWork, board_id: str, only: SomeAgents | None = None) -> None:
    # Each duty that has more to do, now or later, asks for another sweep.
    board = uow.put(replace(uow.board(board_id), sweep_at=None))
    if board.counts.lost:
        recount(uow, board_id)
    clear_lapsed_marks(uow, board_id)
    if board.next_retry_at:
        release_due_cards(uow, board_id)
    if board.cooldowns:
        end_cooldowns(uow, board_id)
    if board.gating:
        block_expired_cards(uow, board_id)
        run_reviews(uow, board_id)
    if not board.starts_nothing:
        wake_due_cards(uow, board_id, only)
        send_digest(uow, board_id)


def sweep_board(store: Store, board_id: str) -> asyncio.Future[None]:
    return store.write(SYSTEM, board_id, lambda uow: sweep(uow, board_id), expects=[NEXT_CARDS(board_id)], first=True)


def _sweeps_for_agents(uow: UnitOfWork) -> list[Write[UnitOfWork]]:
    """A sweep of each board on which these changes only freed some agents, or gave them cards.

    It looks at those agents alone, so it costs the same however many others have cards waiting. And it runs before the
    changes are stored, so that a card which is assigned and woken is stored once.
    """
    requests: dict[str, set[str | None]] = {}
    for request in uow.appended:
        if isinstance(request, SweepRequest):
            requests.setdefault(request.board_id, set()).add(request.agent)
    if not requests:
        return []
    originals = uow.originals()
    already_due = {board.id for board in originals if isinstance(board, Board) and _is_due(board, uow)}
    # The database still has these as ready, so an agent's best card may come after all of them.
    changed = Counter((card.board_id, card.assignee) for card in originals if isinstance(card, Card) and card.ready)

    writes = []
    for board_id, names in requests.items():
        board = uow.board(board_id)
        if None in names or board_id in already_due or not can_wake_singly(board):
            continue
        only = {name: NEXT_CARDS_OF(board_id, name, changed[board_id, name] + 1) for name in names if name}
        expects = [query for name in only for query in (only[name], *_about_agent(board, name))]
        writes.append(_following(board_id, [] if board.starts_nothing else expects, only))
    return writes


def _whole_sweeps(uow: UnitOfWork) -> list[Write[UnitOfWork]]:
    """A sweep of each board that is still due."""
    changed = uow.changed()
    due: dict[str, list[Query[Any]]] = {
        board.id: [BOARD(board.id), NEXT_CARDS(board.id)]
        for board in changed
        if isinstance(board, Board) and _is_due(board, uow)
    }
    for card in changed:
        if isinstance(card, Card) and card.ready and card.assignee and card.board_id in due:
            due[card.board_id] += _about_agent(uow.board(card.board_id), card.assignee)
    return [_following(board_id, expects) for board_id, expects in due.items()]


def _is_due(board: Board, uow: UnitOfWork) -> bool:
    return board.sweep_at is not None and board.sweep_at <= uow.now


def _about_agent(board: Board, name: str) -> list[Query[Any]]:
    return [named(board.organization_id, name), IN_FLIGHT(board.id, name)]


def _following(board_id: str, expects: list[Query[Any]], only: SomeAgents | None = None) -> Write[UnitOfWork]:
    def rule(uow: UnitOfWork) -> None:
        uow.caller = SYSTEM
        sweep(uow, board_id, only)

    return Write((board_id,), rule, expects, True, asyncio.Future())


# Sharing the commit of the write that made it due saves a wake one wait for the disk.
sweeps_following = FollowUpWrites(before_saving=_sweeps_for_agents, after_saving=_whole_sweeps)
