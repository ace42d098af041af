"""Where an agent's new card goes, and how many it may create.

Each new card has a fresh wake limit, so without these limits cards that create cards could go on for ever. Nor may
top-level cards: each that finishes causes a digest, whose run can create the next.
"""

from msgspec.structs import replace

from wakeboard.models.named_queries.cards import CARD
from wakeboard.models.named_queries.sessions import SESSION
from wakeboard.models.records.card import Card
from wakeboard.models.records.session import SessionCause
from wakeboard.models.refusals import CardLimit
from wakeboard.models.storage.query import NamedQuery
from wakeboard.models.storage.rows import Record
from wakeboard.models.unit_of_work import UnitOfWork


class _Top(Record, frozen=True, kw_only=True):
    top_id: str


_TOP = NamedQuery(
    _Top,
    """WITH RECURSIVE above(id, parent_id) AS (
           SELECT id, parent_id FROM cards WHERE id = wanted.card
           UNION SELECT up.* FROM above, LATERAL (
               SELECT id, parent_id FROM cards WHERE id = above.parent_id OFFSET 0) up
       ) SELECT wanted.card AS id, id AS top_id FROM above WHERE parent_id IS NULL""",
    card="text",
)
_ADVICE = "Finish with the cards that exist, or block your card and ask for the board's maxCards to be raised."


def default_parent_id(uow: UnitOfWork, board_id: str) -> str | None:
    """The card that the caller's run was started for. A delegate works for that of the run at its tree's root."""
    if uow.caller.root_id is None:
        return None
    root = uow.require(SESSION(uow.caller.root_id))
    return root.started_for if root.board_id == board_id else None


def count_new_card(uow: UnitOfWork, card: Card) -> None:
    """Only agents' cards are counted, and only agents are refused."""
    if uow.caller.session_id is None:
        _set_follow_on_cards(uow, card.board_id, 0)
        return
    most = uow.board(card.board_id).max_cards
    session = uow.require(SESSION(uow.caller.session_id))
    if session.cards_created >= most:
        raise CardLimit(f"A session may create {most:,} cards, and this one has. {_ADVICE}")
    if card.parent_id:
        top = _top_of(uow, uow.require(CARD(card.parent_id)))
        if top.cards_below >= most:
            raise CardLimit(f"Agents may create {most:,} cards below {top.id}, and they have. {_ADVICE}")
        uow.put(replace(top, cards_below=top.cards_below + 1))  # No reader sees this, so it needs no event.
    if uow.require(SESSION(session.root_id)).cause in (SessionCause.MANUAL, SessionCause.SCHEDULE):
        _set_follow_on_cards(uow, card.board_id, 0)  # A person or the calendar started this run, so it is no loop.
    elif not card.parent_id:
        count = uow.board(card.board_id).digest.follow_on_cards
        if count >= most:
            raise CardLimit(
                f"Agents may create {most:,} top-level cards before a person or a schedule adds work, and they have."
                " Finish with the cards that exist, and say in a comment what should come next."
            )
        _set_follow_on_cards(uow, card.board_id, count + 1)
    uow.put(replace(session, cards_created=session.cards_created + 1))


def _set_follow_on_cards(uow: UnitOfWork, board_id: str, count: int) -> None:
    board = uow.board(board_id)
    if board.digest.follow_on_cards != count:
        uow.put(replace(board, digest=replace(board.digest, follow_on_cards=count)))


def _top_of(uow: UnitOfWork, card: Card) -> Card:
    while card.parent_id:
        # The query does not see a card that this transaction has created.
        stored = uow.get(_TOP(card.id))
        card = uow.require(CARD(stored.top_id if stored else card.parent_id))
    return card
