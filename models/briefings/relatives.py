"""The cards around this one: the goals above it, its blockers and its children."""

from wakeboard.models import text
from wakeboard.models.briefings.context import OnCard, read_call
from wakeboard.models.briefings.layout import MOST_CHARACTERS, Entry, Section
from wakeboard.models.cards.summaries import Summary, children_of, goals_above, summaries_of

_MOST_GOALS = 10
_MOST_CHILDREN = 50
# A child's note is for telling how the goal stands. A blocker's is the input to the work, and can have more room.
_CHILD_NOTE = 2_000
READ_ANY = "Read any of them whole with board_read and its card_id."


async def goals(on: OnCard) -> Section:
    found = await goals_above(on.store, on.card, _MOST_GOALS)
    entries = [Entry(f"- {goal.id} {text.quoted(goal.title)}") for goal in found]
    return Section("The goals above it, nearest first", entries, READ_ANY)


async def blockers(on: OnCard) -> Section:
    # Twice an even share, so that a few long notes can use what short ones leave.
    longest = 2 * MOST_CHARACTERS // max(len(on.card.blockers), 1)
    found = await summaries_of(on.store, on.card.blockers, longest)
    more = f"{read_call(on.card.id)} lists them all. {READ_ANY}"
    return Section("The cards that it waited on", [entry_for(each) for each in found], more, weight=6)


async def children(on: OnCard) -> Section:
    found, total = await children_of(on.store, on.card, _MOST_CHILDREN, _CHILD_NOTE)
    entries = [
        Entry(f"- {_state(child)}, with its note above") if child.id in on.card.blockers else entry_for(child)
        for child in found
    ]
    more = f'List them with board_read({{parent_id: "{on.card.id}"}}). {READ_ANY}'
    return Section("Its children, which exist already", entries, more, weight=4, unloaded=total - len(found))


def entry_for(card: Summary, remark: str = "") -> Entry:
    """A parked card's note may be older than what stopped it, so it has both."""
    said = "\n".join(filter(None, (card.parked_because, card.note)))
    return Entry(f"- {_state(card)}{remark}{':' if said else ''}", said, is_partial=card.note_is_cut)


def _state(card: Summary) -> str:
    assignee = text.quoted(card.assignee) if card.assignee else "unassigned"
    return f"{card.id} {text.quoted(card.title)} ({assignee}) is {card.state}"
