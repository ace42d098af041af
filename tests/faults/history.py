"""What the callers were told during a run, and what the product holds at its end."""

from collections import Counter
from dataclasses import dataclass, field


@dataclass
class Stream:
    """What one subscriber saw, over all its connections."""

    name: str
    feed: str  # A key of `History.feeds`.
    after: int = 0  # The number at which it asked to start.
    stays: bool = True  # Whether it stays to the end, and so must see everything.
    seen: list = field(default_factory=list)
    saw_the_end: bool = False  # Of a run's output.


@dataclass
class Process:
    session: str
    first_at_work: float
    last_at_work: float
    lines: int = 0  # It has printed at least so many.


@dataclass
class Branch:
    """The branch that cards land on, as git has it."""

    landed: list = field(default_factory=list)  # A card and its commit, oldest first.
    positions: dict = field(default_factory=dict)  # The names at the top of each commit that the branch has stood at.
    ancestors: list = field(default_factory=list)  # Of its last position, oldest first.
    runs: set = field(default_factory=set)  # The sessions whose file it has at the end.


@dataclass
class History:
    # Recorded along the way.
    outcomes: Counter = field(default_factory=Counter)  # Of operations: "answered", "unanswered" or an error's code.
    faults: Counter = field(default_factory=Counter)
    acknowledged: list = field(default_factory=list)  # Mutations' results, each with a card, a comment or a note.
    reads: list = field(default_factory=list)  # A card, its version as acknowledged before a read, and as read.
    hastened: Counter = field(default_factory=Counter)  # By schedule: the times it was surely made due.
    maybe_hastened: Counter = field(default_factory=Counter)
    streams: list = field(default_factory=list)
    processes: list = field(default_factory=list)
    replies_read: set = field(default_factory=set)  # The texts that an agent's process has read.
    crashes: list = field(default_factory=list)  # Exits that no fault caused, and tracebacks in logs.

    # Read at the end.
    events: dict = field(default_factory=dict)  # By board.
    cards: dict = field(default_factory=dict)
    counts: dict = field(default_factory=dict)  # By board.
    sessions: dict = field(default_factory=dict)
    notebooks: dict = field(default_factory=dict)  # By session or board.
    schedules: list = field(default_factory=list)
    replies: dict = field(default_factory=dict)
    output: dict = field(default_factory=dict)  # By session.
    branch: Branch = field(default_factory=Branch)

    @property
    def feeds(self):
        """What each subscription should have delivered."""
        events = {board: [event_mark(event) for event in events] for board, events in self.events.items()}
        notes = {f"notes of {key}": list(map(text_mark, notes)) for key, notes in self.notebooks.items()}
        output = {f"output of {key}": list(map(text_mark, entries)) for key, entries in self.output.items()}
        return events | notes | output

    def all_events(self):
        return (event for events in self.events.values() for event in events)


def event_mark(event):
    return event["number"], event["kind"], event["cardId"], event["at"]


def text_mark(note_or_output):
    return note_or_output["number"], note_or_output["text"]
