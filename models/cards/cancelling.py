"""Giving up a card, and with it the open cards below it if the caller asks."""

from collections import defaultdict
from graphlib import TopologicalSorter

from msgspec.structs import replace

from wakeboard.models.cards import checks
from wakeboard.models.cards.changes import save_card
from wakeboard.models.cards.unread_replies import refuse_if_unread
from wakeboard.models.named_queries.cards import CARD, DEPENDENTS
from wakeboard.models.records.card import Card, CardStatus, Outcome
from wakeboard.models.refusals import NotAllowed, Refusal
from wakeboard.models.sessions.ending import cancel_work_on, sessions_on
from wakeboard.models.storage.query import NamedQuery
from wakeboard.models.storage.rows import Record
from wakeboard.models.unit_of_work import UnitOfWork


class _Descendant(Record, frozen=True, kw_only=True):
    parent_id: str
    status: CardStatus


_DESCENDANTS = NamedQuery(
    _Descendant,
    """WITH RECURSIVE below AS (
           SELECT id, parent_id, status FROM cards WHERE parent_id = wanted.card
           UNION SELECT child.* FROM below, LATERAL (
               SELECT id, parent_id, status FROM cards WHERE parent_id = below.id OFFSET 0) child
       ) SELECT * FROM below""",
    card="text",
)


def cancel(uow: UnitOfWork, top: Card, reason: str, with_children: bool = False) -> Card | Refusal:
    """With its children, a card that is done stays as it is, and what is still open below it is cancelled."""
    below = _open_descendants(uow, top) if with_children else []
    if not below:
        checks.require_open(top)
    if not (uow.caller.is_key or checks.is_owner(uow, top)):
        raise NotAllowed("Only the board's owner can cancel a card. Block it with a reason instead.")
    doomed = {card.id: card for card in (top, *below) if card.status is not CardStatus.DONE}
    for card in doomed.values():
        if unread := refuse_if_unread(uow, card):
            return unread
    uow.expect([*map(DEPENDENTS, doomed), *(query for card in doomed.values() for query in sessions_on(card))])

    # A card goes before those that it waits on, and runs are stopped last. Otherwise it would be parked on the way.
    blockers_first = TopologicalSorter({card.id: card.blockers for card in doomed.values()}).static_order()
    for card_id in reversed([each for each in blockers_first if each in doomed]):
        before = uow.require(CARD(card_id))
        after = replace(before, status=CardStatus.DONE, outcome=Outcome.CANCELLED, note=reason)
        doomed[card_id] = save_card(uow, before, after, reason="cancelled")
    for card in doomed.values():
        cancel_work_on(uow, card, "card_cancelled")
    return uow.require(CARD(top.id))


def _open_descendants(uow: UnitOfWork, top: Card) -> list[Card]:
    """Those below a done child too."""
    stored = uow.find(_DESCENDANTS(top.id), lambda _: True)
    # What this transaction has created or changed is newer than what is stored.
    changed = [each for each in uow.changed() if isinstance(each, Card)]
    newest: dict[str, Card | _Descendant] = {each.id: each for each in stored}
    newest |= {each.id: each for each in changed}
    children = defaultdict(list)
    for each in newest.values():
        children[each.parent_id].append(each)
    below = list(children[top.id])
    for each in below:
        below += children[each.id]
    queries = [CARD(each.id) for each in below if each.status is not CardStatus.DONE]
    uow.expect(queries)
    return [uow.require(query) for query in queries]
