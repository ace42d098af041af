"""No card may wait on itself, through however many others. Done cards count, since they can be reopened."""

from wakeboard.models.records.card import Card
from wakeboard.models.refusals import DependencyCycle
from wakeboard.models.storage.query import NamedQuery
from wakeboard.models.storage.rows import Record
from wakeboard.models.unit_of_work import UnitOfWork

_SHOWN_AT_EACH_END = 5


class _Link(Record, frozen=True, kw_only=True):
    blockers: tuple[str, ...]


class _Awaited(Record, frozen=True, kw_only=True):
    """A card that another card names as a blocker."""


# Finds the given cards (ids separated by spaces), their blockers, those cards' blockers, and so on.
_UPSTREAM = NamedQuery(
    _Link,
    """WITH RECURSIVE upstream(id) AS (
           SELECT unnest(string_to_array(wanted.cards, ' '))
           UNION SELECT unnest((SELECT blockers FROM cards WHERE id = upstream.id)) FROM upstream
       ) SELECT card.* FROM upstream, LATERAL (SELECT id, blockers FROM cards WHERE id = upstream.id OFFSET 0) card""",
    cards="text",
)
_AWAITED = NamedQuery(
    _Awaited,
    "SELECT wanted.card AS id FROM cards WHERE blockers <> '{}' AND blockers @> ARRAY[wanted.card] LIMIT 1",
    card="text",
)


def require_no_cycle(uow: UnitOfWork, before: Card, card: Card) -> None:
    added = [blocker_id for blocker_id in card.blockers if blocker_id not in before.blockers]
    if not added:
        return
    # Links that this transaction has changed are newer than the stored ones.
    newer = {each.id: each.blockers for each in uow.changed() if isinstance(each, Card)}
    if not (any(card.id in blockers for blockers in (added, *newer.values())) or uow.get(_AWAITED(card.id))):
        return
    uow.expect([_UPSTREAM(" ".join(added))])
    reached_from = dict.fromkeys(added, card.id)
    frontier = list(added)
    for current in frontier:
        if current == card.id:
            raise _cycle(card.id, reached_from)
        for blocker_id in newer[current] if current in newer else uow.require(_UPSTREAM(current)).blockers:
            if blocker_id not in reached_from:
                reached_from[blocker_id] = current
                frontier.append(blocker_id)


def _cycle(card_id: str, reached_from: dict[str, str]) -> DependencyCycle:
    path = shown = [card_id, reached_from[card_id]]
    while path[-1] != card_id:
        path.append(reached_from[path[-1]])
    path.reverse()
    if (hidden := len(path) - 2 * _SHOWN_AT_EACH_END) > 1:
        shown = [*path[:_SHOWN_AT_EACH_END], f"{hidden:,} more", *path[-_SHOWN_AT_EACH_END:]]
    return DependencyCycle(f"The card would wait on itself: {' -> '.join(shown)}. Drop one of these links.", path)
