"""The ways a rule says no. Every interface hands these to its caller as data.

Each docstring and field note is published in the GraphQL schema.
"""

from dataclasses import dataclass
from datetime import datetime
from typing import Annotated, ClassVar

from pydantic.alias_generators import to_snake


@dataclass(eq=False)
class Refusal(Exception):
    message: str
    code: ClassVar[str]

    def __init_subclass__(cls) -> None:
        cls.code = to_snake(cls.__name__)

    def __str__(self) -> str:
        return self.message


@dataclass(eq=False)
class AlreadyClaimed(Refusal):
    """Someone else holds the card."""

    holder: Annotated[str | None, "The agent that holds it."]


@dataclass(eq=False)
class AlreadyWorking(Refusal):
    """The agent is doing another card on this board."""

    card_id: Annotated[str, "The card that it holds."]


@dataclass(eq=False)
class Blocked(Refusal):
    """The card waits on cards that are not done."""

    blocked_by: Annotated[list[str], "The open blockers."]


@dataclass(eq=False)
class InvalidInput(Refusal):
    """A value is malformed or past a limit."""

    field: Annotated[str, "The input field at fault."]


@dataclass(eq=False)
class DependencyCycle(Refusal):
    """The card would end up waiting on itself."""

    path: Annotated[list[str], "The cards of the cycle, from this card back to it."]


@dataclass(eq=False)
class AlreadySuperseded(Refusal):
    """A note is replaced at most once."""

    by: Annotated[int, "The note that replaced it."]


@dataclass(eq=False)
class AmbiguousColleague(Refusal):
    """Several running colleagues have that name."""

    session_ids: Annotated[list[str], "Their sessions, by which to ask again."]


@dataclass(eq=False)
class CoolingDown(Refusal):
    """The agent cannot work for now. A session that is queued stays so."""

    until: Annotated[datetime | None, "When the wait ends. Null while one run is finding out whether it can work."]


@dataclass(eq=False)
class UnreadReply(Refusal):
    """A person has replied on the card. The message holds the reply, which now counts as delivered."""

    reply_ids: Annotated[list[str], "The replies that the message holds. Empty if they are for another run."]


class UnknownNote(Refusal):
    """No note has that number."""


class UnknownAttachment(Refusal):
    """No attachment that the caller can reach has that id."""


class TooLarge(Refusal):
    """The file is larger than an attachment may be."""


class AttachmentLimit(Refusal):
    """The card or the run has no room for another attachment."""


class NotesFull(Refusal):
    """The tree or board has no room for another note."""


class NoSuchColleague(Refusal):
    """No running colleague has that name or id."""


class MayNotAsk(Refusal):
    """The asker's `colleagues.ask` does not name that agent."""


class DoesNotAnswer(Refusal):
    """The colleague answers no questions, or could not answer this one."""


class ColleagueEnded(Refusal):
    """The colleague ended before it answered."""


class NoAnswer(Refusal):
    """No answer came in time."""


class QuestionLimit(Refusal):
    """The session has asked as many questions as it may."""


class BeingLanded(Refusal):
    """The card has passed its check and may be on the landing branch already, so it cannot be moved."""


class UncommittedWork(Refusal):
    """Some of the card's work is not on its branch, so it cannot be finished."""


class StaleChange(Refusal):
    """The card's change is no longer what the caller took it for."""


class AlreadyResolved(Refusal):
    """The card is done, which is final."""


class AlreadyDelivered(Refusal):
    """The reply is no longer for this run to get."""


class StillOpen(Refusal):
    """The card is not done, or the board has work under way, so it cannot be archived."""


class MissingNote(Refusal):
    """A done card needs a note."""


class UnknownMember(Refusal):
    """No live agent has that name or id."""


class MissingAssignee(Refusal):
    """The write needs an assignee."""


@dataclass(eq=False)
class UnknownCard(Refusal):
    """No such card is on this board."""

    card_id: Annotated[str, "The id that was given."]


class UnsupportedUpdate(Refusal):
    """An update moves status, and none was given."""


class MissingTitle(Refusal):
    """A card needs a title."""


class MissingCard(Refusal):
    """The write needs a card's id."""


class NoBoard(Refusal):
    """The caller has no such board."""


class NotAllowed(Refusal):
    """This is another agent's to do."""


class VersionConflict(Refusal):
    """The card has changed since the expected version."""


class WakeLimit(Refusal):
    """The card has used its wakes, and only a person can give it more."""


class CardLimit(Refusal):
    """Agents have created as many cards as they may, in this session or below this top-level card."""


class NameTaken(Refusal):
    """A live agent already has that name."""


class AlreadyStarted(Refusal):
    """Another gateway, or another attempt, has started the session."""


class StillStopping(Refusal):
    """An earlier run on the session's card has not stopped yet. The session stays queued."""


class SessionEnded(Refusal):
    """The session is over. Stop its run."""


class OverBudget(Refusal):
    """The agent has spent its budget for this period."""
