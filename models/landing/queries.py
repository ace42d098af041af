"""Reading queues, and the parts of a change that are content."""

import asyncio
from collections.abc import AsyncGenerator, Sequence
from contextlib import aclosing

from wakeboard.models import duties, text
from wakeboard.models.boards.refs import reaches
from wakeboard.models.errors import BadInput, Unavailable
from wakeboard.models.feed import topics
from wakeboard.models.landing.inputs import NAME_CHARACTERS
from wakeboard.models.landing.queues import blank_queue
from wakeboard.models.named_queries.cards import CARD
from wakeboard.models.named_queries.landing import CHANGE_TEXT, HANDED_IN, IN_QUEUE, QUEUE
from wakeboard.models.privacy.content import account_for, reads_content
from wakeboard.models.records.audit import AuditAction
from wakeboard.models.records.caller import Caller, Scope
from wakeboard.models.records.card import Card, CardStatus, Outcome
from wakeboard.models.records.change import ChangeState
from wakeboard.models.records.landing import Hold, LandingQueue
from wakeboard.models.storage.paging import MAX_SIZE, Page, page_size
from wakeboard.models.storage.query import NamedQuery
from wakeboard.models.storage.querysets import fetch_page
from wakeboard.models.storage.rows import Row
from wakeboard.models.store import Store


class _Fingerprint(Row, frozen=True):
    value: str | None


_FINGERPRINT = NamedQuery(
    _Fingerprint,
    f"""SELECT md5(string_agg(concat(id, version, change->>'reserved_as'), '' ORDER BY id)) AS value
        FROM cards WHERE {IN_QUEUE}""",
    **{name: kind for name, kind in HANDED_IN.key.items() if name != "size"},
)


async def list_queues(
    store: Store, caller: Caller, *, first: int | None = None, after: str | None = None
) -> Page[LandingQueue]:
    caller.require(Scope.AGENTS_READ)
    found = LandingQueue.model.filter(organization_id=caller.organization_id)
    return await fetch_page(store.read.select, LandingQueue, found, "landing_queues", first, after)


async def find_queue(store: Store, caller: Caller, name: str) -> LandingQueue | None:
    caller.require(Scope.AGENTS_READ)
    if not text.is_storable(name):
        return None
    return await store.read.one(QUEUE(blank_queue(caller.organization_id, name).id))


async def follow_queue(store: Store, caller: Caller, name: str) -> AsyncGenerator[LandingQueue, None]:
    """The queue as soon as it exists or has cards, then again after each change. Close it with `aclosing`."""
    caller.require(Scope.AGENTS_READ)
    if not text.is_storable(name) or len(name) > NAME_CHARACTERS:
        raise BadInput("No queue can have that name.")
    blank = blank_queue(caller.organization_id, name)
    announced: object = (None, None)
    async with aclosing(store.bus.watch(topics.landing_of(caller.organization_id))) as moments:
        async for _ in moments:
            try:
                queue, (cards,) = await asyncio.gather(
                    store.read.one(QUEUE(blank.id)), store.read.all(_FINGERPRINT(caller.organization_id, name))
                )
            except Unavailable:
                continue
            state = (queue and duties.released(queue), cards.value)  # A renewed lease is no news.
            if state != announced:
                announced = state
                yield queue or blank  # An import brings cards, but no queue.


async def waiting_cards(store: Store, caller: Caller, queue: LandingQueue, first: int | None) -> list[Card]:
    caller.require(Scope.AGENTS_READ)
    return await store.read.all(HANDED_IN(queue.organization_id, queue.name, page_size(first)))


async def change_text(store: Store, caller: Caller, text_id: str | None) -> str | None:
    """A patch, or a check's output. None if the caller may not read content, or if it has been erased."""
    found = await store.read.one(CHANGE_TEXT(text_id)) if text_id and reads_content(caller) else None
    if found is None or not reaches(caller, found.organization_id, found.board_id):
        return None
    card_id, _, kind = found.id.partition(":")
    (card,) = await store.read.all(CARD(card_id))
    await account_for(store, caller, AuditAction.CHANGE_READ, card_id, card.change.labels if card.change else (), kind)
    return found.text


async def hold_output(store: Store, caller: Caller, hold: Hold) -> str | None:
    if hold.output is None or not reads_content(caller):
        return None
    await account_for(store, caller, AuditAction.CHANGE_READ, caller.organization_id, (), "a held queue's output")
    return hold.output


class BranchStatus(Row, frozen=True):
    card_id: str
    status: CardStatus
    outcome: Outcome | None
    state: ChangeState | None
    head: str | None
    landed_head: str | None
    landed_as: str | None


_BRANCH_STATUS = NamedQuery(
    BranchStatus,
    """SELECT id AS card_id, status, outcome, change->>'state' AS state, change->>'head' AS head,
              change->>'landed_head' AS landed_head, change->>'landed_as' AS landed_as
       FROM cards WHERE id = wanted.id AND organization_id = wanted.organization""",
    id="text",
    organization="text",
)


async def branch_statuses(store: Store, caller: Caller, card_ids: Sequence[str]) -> list[BranchStatus]:
    """What a gateway needs in order to tidy its worktrees, without the right to read boards."""
    caller.require(Scope.SESSIONS_WRITE)
    if len(card_ids) > MAX_SIZE:
        raise BadInput(f"Ask for at most {MAX_SIZE} cards at once.")
    queries = [_BRANCH_STATUS(card_id, caller.organization_id) for card_id in dict.fromkeys(card_ids)]
    return [status for found in await asyncio.gather(*map(store.read.all, queries)) for status in found]
