"""Reading cards."""

import asyncio
from collections.abc import Collection

from msgspec.structs import replace

from wakeboard.models.access.withholding import may_read
from wakeboard.models.agents.members import named
from wakeboard.models.boards.queries import require_reader
from wakeboard.models.boards.refs import reaches
from wakeboard.models.cards.listing import Listing
from wakeboard.models.cards.summaries import CHILD_COUNT
from wakeboard.models.cards.touched import touched_since
from wakeboard.models.named_queries.cards import CARD
from wakeboard.models.page_cache import Touched
from wakeboard.models.records.archive import ArchiveFilter
from wakeboard.models.records.board import Board
from wakeboard.models.records.caller import Caller
from wakeboard.models.records.card import Card, CardStatus
from wakeboard.models.records.event import EVERYONE, Event, event_cursor
from wakeboard.models.records.gate import Stage
from wakeboard.models.search.filters import filters_for
from wakeboard.models.storage.paging import (
    Page,
    VersionedRows,
    bad_cursor,
    make_cursor,
    page_of,
    page_size,
    read_cursor,
    read_position,
)
from wakeboard.models.storage.query import NamedQuery
from wakeboard.models.store import Store

_COLUMNS = list(CardStatus)
# The cards whose `waiting` depends on their assignee's other cards, its budget, or the board's pause.
_QUEUED_FOR = NamedQuery(
    Card,
    f"""SELECT * FROM cards WHERE board_id = wanted.board AND ready AND wanted.agent = '{EVERYONE}'
        UNION ALL SELECT * FROM cards WHERE board_id = wanted.board AND ready AND assignee = wanted.agent
        UNION ALL SELECT * FROM cards WHERE board_id = wanted.board AND in_flight AND assignee = wanted.agent
                                        AND wanted.about_budget
        LIMIT wanted.size""",
    board="text",
    agent="text",
    about_budget="bool",
    size="int",
)
_CHILDREN = NamedQuery(
    Card,
    "SELECT * FROM cards WHERE parent_id = wanted.card AND number > wanted.after ORDER BY number LIMIT wanted.size",
    card="text",
    after="bigint",
    size="int",
)


async def find_card(store: Store, caller: Caller, card_id: str) -> Card | None:
    require_reader(caller)
    card = await store.read.one(CARD(card_id))
    return card if card and reaches(caller, card.organization_id, card.board_id) else None


async def with_its_wake(store: Store, caller: Caller, written: Card) -> Card:
    """A write's card, with the session that the write woke on it, if any.

    The sweep that wakes it shares the write's commit but runs after its rule, so the rule's own result lacks that.
    """
    stored = await store.read.one(CARD(written.id)) if written.ready and may_read(caller, Card) else None
    if stored is None or stored.wake_count != written.wake_count + 1:
        return written
    return replace(written, woken_session_id=stored.woken_session_id, wake_count=stored.wake_count)


async def list_cards(
    store: Store,
    board: Board,
    *,
    status: Collection[CardStatus] | None = None,
    stage: Collection[Stage] | None = None,
    assignee: str | None = None,
    label: str | None = None,
    search: str | None = None,
    parent_id: str | None = None,
    archived: ArchiveFilter | None = None,
    newest_done_first: bool = False,
    first: int | None = None,
    after: str | None = None,
    prose: bool = True,
) -> Page[Card]:
    """In column order, and oldest first within a column. Without `prose`, every card's PROSE_FIELDS are blank.

    Unless `archived` says otherwise, only a search finds archived cards.
    """
    archived = archived or (ArchiveFilter.INCLUDE if search and not search.isspace() else ArchiveFilter.EXCLUDE)
    size = page_size(first)
    scope = f"{board.id}:{'latest' if newest_done_first else 'cards'}"
    # Each page's cursor carries the board's version at the first page, so a subscription from that version misses no
    # change to any page.
    moment, era, column, number = (
        read_cursor(after, scope, int, str, int, int) if after is not None else (board.last_event, board.era, 0, 0)
    )
    if column >= len(_COLUMNS) or moment > board.last_event:
        raise bad_cursor()
    columns = [each for each in _COLUMNS if status is None or each in status]
    if assignee is not None and (agent := await store.read.one(named(board.organization_id, assignee))):
        assignee = agent.name

    ahead = [each for each in columns if _COLUMNS.index(each) >= column]
    start = number if _COLUMNS[column] in ahead else 0
    # The cache key can be a hash of the filters: after a collision the answer is still right, only slower.
    key = (
        board.id,
        hash((*ahead, start, size, *(stage or ()), assignee, label, search, parent_id, newest_done_first, archived)),
    )
    filters, cached = await filters_for(store.read.select, label, search), store.pages.get(key, prose)
    listing = Listing(board, stage, assignee, filters, cached, parent_id, newest_done_first, archived)

    async def count() -> int:
        if stage is None and assignee is None and parent_id is None and not listing.filters:
            return listing.size_of(columns)
        return await store.read.on_indexes(lambda select: listing.count(select, columns))

    touched = touched_since(store.read, board, cached.moment)
    reading = listing.cards(store.read, ahead, start, size + 1)
    if isinstance(touched, Touched):
        kept = cached.updated(await reading, touched)
    else:
        kept = cached.updated(*await asyncio.gather(reading, touched))
    store.pages.put(key, kept)
    page = page_of(
        list(kept.cards.values()),
        size,
        after,
        lambda card: make_cursor(scope, moment, era, _COLUMNS.index(card.status), card.number),
        count,
    )
    page.nodes = VersionedRows(page.nodes, (key, prose), list(kept.versions.values())[:size])
    page.event_cursor = event_cursor(board.id, moment, era)
    return page


async def list_children(
    store: Store, caller: Caller, card: Card, *, first: int | None = None, after: str | None = None
) -> Page[Card]:
    """Oldest first."""
    require_reader(caller)
    size, scope = page_size(first), f"{card.id}:children"

    async def count() -> int:
        return await store.read.count(CHILD_COUNT(card.id))

    children = await store.read.all(_CHILDREN(card.id, read_position(after, scope, 0), size + 1))
    return page_of(children, size, after, lambda child: make_cursor(scope, child.number), count)


async def cards_affected(store: Store, event: Event, first: int | None) -> list[Card]:
    size = page_size(first)
    about_budget = event.card_id is None
    queries = [CARD(card_id) for card_id in event.affected_ids[:size]]
    queries += [_QUEUED_FOR(event.board_id, agent, about_budget, size + 1) for agent in event.affects]
    found = await asyncio.gather(*map(store.read.all, queries))
    return list({card.id: card for cards in found for card in cards if card.id != event.card_id}.values())[:size]
