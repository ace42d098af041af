"""Adds cards from elsewhere to a board, by the rules that every new card goes through."""

from collections.abc import Mapping

from msgspec.structs import replace

from wakeboard.models import text
from wakeboard.models.agents.members import find_member, member, named
from wakeboard.models.cards import moving
from wakeboard.models.cards.changes import save_card
from wakeboard.models.cards.creating import blank_card, keyed_id
from wakeboard.models.cards.gated_moves import in_backlog
from wakeboard.models.comments.comment import add_comment
from wakeboard.models.named_queries.boards import BOARD
from wakeboard.models.named_queries.cards import CARD
from wakeboard.models.named_queries.events import CARD_EVENTS_AFTER
from wakeboard.models.records.card import Card, CardStatus, Outcome
from wakeboard.models.records.imports import ImportCounts
from wakeboard.models.refusals import InvalidInput, Refusal
from wakeboard.models.storage.query import load
from wakeboard.models.storage.saving import save
from wakeboard.models.transfer.checks import ID
from wakeboard.models.transfer.context import ImportContext
from wakeboard.models.transfer.lines import NewCard, bad_line
from wakeboard.models.transfer.links import Links
from wakeboard.models.transfer.staging import Staged
from wakeboard.models.unit_of_work import UnitOfWork

TODO, DOING, BLOCKED, DONE = CardStatus


async def add_cards(context: ImportContext, board_id: str) -> None:
    await context.connection.execute("SELECT FROM boards WHERE id = $1 FOR NO KEY UPDATE", board_id)
    links = Links()
    async for batch in context.staging.batches("new_card", NewCard):
        await _add_batch(context, board_id, batch, links)
    links.require_no_cycle()
    context.boards.append(board_id)


async def _add_batch(context: ImportContext, board_id: str, batch: list[Staged[NewCard]], links: Links) -> None:
    uow = context.store.begin(context.store.now(), {board_id})
    uow.caller = context.caller
    ids = [keyed_id(board_id, new.key) for _, new in batch]
    refs = {ref for _, new in batch for ref in (*new.blocked_by, new.parent) if ref}
    agents = {named(context.caller.organization_id, new.assignee) for _, new in batch if new.assignee}
    cards = {*ids, *(keyed_id(board_id, ref) for ref in refs), *filter(ID.fullmatch, refs)}
    uow.learn(await load(context.connection, [BOARD(board_id), *agents, *map(CARD, cards)]))
    known = _known(uow, board_id, refs, await context.staging.statuses(refs))
    digest = uow.board(board_id).digest

    retitled = []
    for card_id, (line, new) in zip(ids, batch, strict=True):
        if existing := uow.get(CARD(card_id)):
            context.tally.already_there += 1
            if (new.local_key or not new.foreign) and existing.title != new.title.strip():
                retitled.append((line, new, existing))
            continue
        try:
            card = _add(uow, blank_card(uow, board_id, card_id, new.title), new, known, context.tally)
        except Refusal as refusal:
            raise bad_line(line, refusal) from None
        links.add(line, card.id, card.blockers, card.parent_id)
    await _require_same_cards(context, retitled)
    uow.put(replace(uow.board(board_id), digest=digest))  # The owner gets no digest of imported cards.
    await save(context.connection, uow)
    context.tally.events += len(uow.events())


def _known(uow: UnitOfWork, board_id: str, refs: set[str], staged: Mapping[str, str]) -> dict[str, tuple[str, bool]]:
    """The id of each card that a link names, on the board or in the file, and whether it is open."""
    known = {}
    for ref in refs:
        if card := uow.get(CARD(keyed_id(board_id, ref))):
            known[ref] = card.id, card.status is not DONE
        elif ref in staged:
            known[ref] = keyed_id(board_id, ref), staged[ref] != DONE
        elif ID.fullmatch(ref) and (card := uow.get(CARD(ref))) and card.board_id == board_id:
            known[ref] = card.id, card.status is not DONE
    return known


def _add(uow: UnitOfWork, card: Card, new: NewCard, known: Mapping[str, tuple[str, bool]], tally: ImportCounts) -> Card:
    unknown = [ref for ref in (*new.blocked_by, new.parent) if ref and ref not in known]
    if unknown and not new.foreign:
        raise InvalidInput(f"No card in the file or on the board has the key {text.quoted(unknown[0])}.", "records")
    tally.unknown_links += len(unknown)
    blockers = dict(known[ref] for ref in new.blocked_by if ref in known)
    card = replace(
        card,
        body=new.body,
        note=None if text.is_blank(new.note) else new.note,
        priority=new.priority,
        labels=text.clean_labels(new.labels),
        metadata=new.metadata,
        assignee=_assignee(uow, new, tally),
        parent_id=known[new.parent][0] if new.parent and new.parent in known else None,
        blockers=tuple(blockers),
        blocked_by=() if new.status is DONE else tuple(card_id for card_id, is_open in blockers.items() if is_open),
    )
    if uow.board(card.board_id).gates:
        card = in_backlog(uow, card, new.status)
    elif new.cancelled:
        note = card.note or "It was cancelled before it was imported."
        card = replace(card, status=DONE, outcome=Outcome.CANCELLED, note=note)
    elif new.status is DONE:
        card = replace(card, status=DONE, note=card.note or "It was done before it was imported.")
    elif new.status is BLOCKED or card.blocked_by:
        card = moving.blocked(uow, replace(card, parked_because=new.parked_because))
    else:
        card = replace(card, status=new.status)
    card = save_card(uow, None, card, reason="imported")
    card = replace(
        card,
        reported_status=card.status if card.status is DONE or card.parked else None,
        unreported_since=None,
        created_at=new.created_at or card.created_at,
        started_at=new.started_at or card.started_at,
        completed_at=card.completed_at and (new.completed_at or card.completed_at),
    )
    uow.put(card)
    for comment in new.comments:
        add_comment(uow, card, comment, uow.caller)
    tally.cards += 1
    tally.comments += len(new.comments)
    return card


def _assignee(uow: UnitOfWork, new: NewCard, tally: ImportCounts) -> str | None:
    if not new.assignee:
        return None
    if new.foreign and find_member(uow, uow.caller.organization_id, new.assignee) is None:
        tally.unknown_assignees += 1
        return None
    return member(uow, new.assignee).name


async def _require_same_cards(context: ImportContext, retitled: list[tuple[int, NewCard, Card]]) -> None:
    """Two files may both number their rows from 1. The second must not be mistaken for a repeat of the first."""
    creations = [CARD_EVENTS_AFTER(card.id, 0, 1) for _, _, card in retitled]
    found = await load(context.connection, creations)
    for (line, new, card), query in zip(retitled, creations, strict=True):
        if found[query][0].snapshot.title != new.title.strip():
            taken = f"The key {text.quoted(new.key)} belongs to {card.id}, titled {text.quoted(card.title)}."
            raise bad_line(line, f"{taken} If this is another card, give it another key, or the file a prefix.")
