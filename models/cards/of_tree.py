"""The cards of a tree of sessions."""

from wakeboard.models.boards.queries import require_reader
from wakeboard.models.records.caller import Caller
from wakeboard.models.records.card import Card
from wakeboard.models.records.session import Session
from wakeboard.models.storage.paging import Page, make_cursor, page_of, page_size, read_position
from wakeboard.models.storage.query import NamedQuery
from wakeboard.models.store import Store

# The history is read by its index of actors, so the cost grows with what the tree did and not with the board.
_CARDS_OF_TREE = NamedQuery(
    Card,
    """WITH touched AS (
           SELECT DISTINCT touched.id FROM sessions, LATERAL (
               SELECT unnest(held_cards || card_id::text || later_card_id::text) AS id
               UNION ALL
               (SELECT card_id FROM events WHERE board_id = wanted.board AND actor_id = sessions.id
                AND kind IN ('CREATED', 'MOVED', 'ASSIGNED') OFFSET 0)
           ) touched WHERE root_id = wanted.root
       ), page AS (
           SELECT card.* FROM touched,
               LATERAL (SELECT id, board_id, number FROM cards WHERE id = touched.id OFFSET 0) card
           WHERE board_id = wanted.board AND number > wanted.after ORDER BY number LIMIT wanted.size
       ) SELECT card.* FROM page, LATERAL (SELECT * FROM cards WHERE id = page.id OFFSET 0) card
       ORDER BY card.number""",
    root="text",
    board="text",
    after="bigint",
    size="int",
)


async def cards_of_tree(
    store: Store, caller: Caller, session: Session, *, first: int | None = None, after: str | None = None
) -> Page[Card]:
    """The cards of the session's board that its tree was started on, created, moved or assigned. Oldest first."""
    require_reader(caller)
    size, scope = page_size(first), f"{session.id}:cards"
    board_id = session.board_id if caller.is_key or session.board_id == caller.home_board else None
    query = _CARDS_OF_TREE(session.root_id, board_id or "", read_position(after, scope, 0), size + 1)
    return page_of(await store.read.all(query), size, after, lambda card: make_cursor(scope, card.number))
