"""A digest's briefing: each card that changed, with its note or the reason that it stopped."""

from wakeboard.models.briefings.context import ESSENTIAL
from wakeboard.models.briefings.instructions import QUOTING
from wakeboard.models.briefings.layout import MOST_CHARACTERS, Entry, Section
from wakeboard.models.briefings.relatives import READ_ANY, entry_for
from wakeboard.models.cards.summaries import Summary, summaries_of
from wakeboard.models.gates.messages import in_digest
from wakeboard.models.records.board import Board
from wakeboard.models.records.card import CardStatus
from wakeboard.models.store import Store


async def digest_sections(store: Store, board: Board) -> list[Section]:
    """For the digest that is live on this board."""
    digest = board.digest
    cards = await summaries_of(store, digest.card_ids, 2 * MOST_CHARACTERS // max(len(digest.card_ids), 1))
    stuck = [_entry(card) for card in cards if card.status is not CardStatus.DONE]
    done = [_entry(card) for card in cards if card.status is CardStatus.DONE]
    why = f"You own the board {board.id}, and cards on it were finished or parked: {len(cards) + digest.unlisted:,}."
    unlisted = [Entry(f"{digest.unlisted:,} of them are not listed here. Find them with board_read.")]
    steps = [
        Entry("1. Unblock what is stuck: comment with what it needs, then move it to todo. Or reassign or cancel it."),
        Entry(
            f"2. Assign what should come next. Open cards with no assignee: {board.counts.unassigned:,}. A card that"
            " waits on these, such as a goal of yours, is woken by itself, so leave its next steps to that run."
        ),
        Entry("3. If nothing needs you, end your turn."),
    ]
    return [
        Section("Why you were started", [Entry(why), *(unlisted if digest.unlisted else ()), QUOTING], "", ESSENTIAL),
        Section("Still open", stuck, f'List them with board_read({{status: "blocked"}}). {READ_ANY}', weight=3),
        Section("Finished", done, f'List them with board_read({{status: "done"}}). {READ_ANY}'),
        Section("What to do", steps, weight=ESSENTIAL),
    ]


def _entry(card: Summary) -> Entry:
    if card.at_wake_limit:
        return entry_for(card, ", at its wake limit, so only a person can restart it")
    return entry_for(card, in_digest(card.gate) if card.gate else "")
