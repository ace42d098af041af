"""One board's sweep: a pure rule that decides from stored state alone, so any server can run it at any time."""

import asyncio
from functools import partial
from typing import Any

from msgspec.structs import replace

from wakeboard.clock.deadlines import block_expired_cards
from wakeboard.clock.digest import send_digest
from wakeboard.clock.recount import recount
from wakeboard.clock.recovery import end_cooldowns, release_due_cards
from wakeboard.clock.review import run_reviews
from wakeboard.clock.wake import wake_due_cards
from wakeboard.models.agents.budget_marks import clear_lapsed_marks
from wakeboard.models.agents.members import named
from wakeboard.models.named_queries.boards import BOARD
from wakeboard.models.named_queries.cards import IN_FLIGHT, NEXT_CARDS
from wakeboard.models.records.board import Board
from wakeboard.models.records.caller import SYSTEM
from wakeboard.models.records.card import Card
from wakeboard.models.storage.query import Query
from wakeboard.models.storage.transaction import Write
from wakeboard.models.store import Store
from wakeboard.models.unit_of_work import UnitOfWork


def sweep(uow: UnitOfWork, board_id: str) -> None:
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
        wake_due_cards(uow, board_id)
        send_digest(uow, board_id)


def sweep_board(store: Store, board_id: str) -> asyncio.Future[None]:
    return store.write(SYSTEM, board_id, lambda uow: sweep(uow, board_id), expects=[NEXT_CARDS(board_id)], first=True)


def sweeps_following(uow: UnitOfWork) -> list[Write[UnitOfWork]]:
    """A sweep of each board that these changes made due. Sharing their commit saves a wake one wait for the disk."""
    changed = uow.changed()
    due: dict[str, list[Query[Any]]] = {
        board.id: [BOARD(board.id), NEXT_CARDS(board.id)]
        for board in changed
        if isinstance(board, Board) and board.sweep_at and board.sweep_at <= uow.now
    }
    for card in changed:
        if isinstance(card, Card) and card.ready and card.assignee and card.board_id in due:
            due[card.board_id] += [named(card.organization_id, card.assignee), IN_FLIGHT(card.board_id, card.assignee)]
    return [
        Write((board_id,), partial(sweep, board_id=board_id), expects, True, asyncio.Future())
        for board_id, expects in due.items()
    ]
