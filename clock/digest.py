"""Tells a board's owner which cards were finished or parked."""

from msgspec.structs import replace

from wakeboard.models import text
from wakeboard.models.agents.budgets import over_budget
from wakeboard.models.boards.digests import update_digest
from wakeboard.models.boards.rules import sweep_by
from wakeboard.models.cards.changes import save_card
from wakeboard.models.events.recording import record
from wakeboard.models.gates.messages import in_digest
from wakeboard.models.named_queries.agents import AGENT
from wakeboard.models.named_queries.cards import CARD, UNREPORTED
from wakeboard.models.records.board import Board
from wakeboard.models.records.card import Card, Outcome
from wakeboard.models.records.event import EventKind
from wakeboard.models.records.session import SessionCause
from wakeboard.models.sessions.lifecycle import queue_session, tell_board
from wakeboard.models.storage.query import NamedQuery
from wakeboard.models.storage.rows import Record
from wakeboard.models.unit_of_work import UnitOfWork

LISTED = 100
# At most this many cards are marked as reported in one sweep, so that a huge digest never holds the board's lock for
# long.
STAMPED_AT_ONCE = 250


class _Backlog(Record, frozen=True, kw_only=True):
    count: int


_BACKLOG = NamedQuery(
    _Backlog,
    "SELECT wanted.board AS id, count(*) FROM cards WHERE board_id = wanted.board AND unreported_since IS NOT NULL",
    board="text",
)


def send_digest(uow: UnitOfWork, board_id: str) -> None:
    board = uow.board(board_id)
    digest = board.digest
    if digest.stamping_through:
        _stamp(uow, board_id, digest.stamping_through, None)
        sweep_by(uow, board_id, uow.now)
    elif digest.send_at and digest.send_at <= uow.now:
        _send(uow, board)
    elif digest.send_at:
        sweep_by(uow, board_id, digest.send_at)


def _send(uow: UnitOfWork, board: Board) -> None:
    if board.cooldowns and board.holds_back(uow.require(AGENT(board.owner_id)).name):
        return  # The end of the cooldown asks for another sweep.
    again = [CARD(card_id) for card_id in board.digest.card_ids]
    uow.expect([UNREPORTED(board.id, STAMPED_AT_ONCE), _BACKLOG(board.id), AGENT(board.owner_id), *again])
    unheard = [card for card in map(uow.require, again) if card.reported_status and not card.unreported_since]
    fresh = _unreported(uow, board.id, board.last_event)
    total = len(unheard) + board.digest.unlisted + max(uow.require(_BACKLOG(board.id)).count, len(fresh))
    update_digest(uow, board.id, due_at=None, card_ids=(), unlisted=0)
    if not total:
        update_digest(uow, board.id, failures=0)
        return

    owner = uow.require(AGENT(board.owner_id))
    if owner.seat_id != board.id or over_budget(uow, owner):
        update_digest(uow, board.id, failures=0)
        record(uow, board.id, EventKind.BOARD_CHANGED, reason="digest_lost")
        _stamp(uow, board.id, board.last_event, "digest_lost")
        return
    listed = [*unheard, *fresh][:LISTED]
    metadata = {"board": {"board_id": board.id}}
    session = queue_session(uow, owner, SessionCause.DIGEST, _message(board, listed, total), metadata=metadata)
    tell_board(uow, session, "queued", None)
    card_ids = tuple(card.id for card in listed)
    update_digest(uow, board.id, session_id=session.id, card_ids=card_ids, unlisted=total - len(listed))
    _stamp(uow, board.id, board.last_event, None)


def _unreported(uow: UnitOfWork, board_id: str, through: int) -> list[Card]:
    cards = uow.find(
        UNREPORTED(board_id, STAMPED_AT_ONCE),
        lambda card: card.board_id == board_id and card.unreported_since and card.unreported_since <= through,
    )
    return sorted(cards, key=lambda card: card.unreported_since or 0)


def _stamp(uow: UnitOfWork, board_id: str, through: int, reason: str | None) -> None:
    cards = _unreported(uow, board_id, through)
    for card in cards:
        stamped = replace(card, reported_status=card.status, unreported_since=None)
        save_card(uow, card, stamped, kind=EventKind.REPORTED, reason=reason)
    more = len(cards) >= STAMPED_AT_ONCE
    update_digest(uow, board_id, stamping_through=through if more else None)
    if more:
        sweep_by(uow, board_id, uow.now)


def _message(board: Board, listed: list[Card], total: int) -> str:
    lines = [f"On your board {board.id}, {_cards(total)} changed."]
    lines += map(_line, listed)
    if total > len(listed):
        lines.append(f"- and {total - len(listed)} more")
    lines.append(f"Unassigned: {_cards(board.counts.unassigned)}.")
    lines.append("Read each with board_read. Unblock or reassign what is stuck, and assign what should come next.")
    return "\n".join(lines)


def _line(card: Card) -> str:
    line = f"- {card.id} is {card.status.lower()}: {text.quoted(card.title)} ({card.assignee or 'unassigned'})"
    if card.at_wake_limit:
        return f"{line}, at its wake limit: only a person can restart it"
    if card.gate:
        line += in_digest(card.gate)
    return f"{line}, cancelled" if card.outcome is Outcome.CANCELLED else line


def _cards(count: int) -> str:
    return "1 card" if count == 1 else f"{count} cards"
