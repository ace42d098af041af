"""Sessions, as they are read and followed."""

from collections.abc import AsyncGenerator, Sequence
from datetime import datetime
from typing import Annotated, Any

from strawberry import ID
from strawberry.scalars import JSON

from wakeboard.models.briefings.queries import briefing_of
from wakeboard.models.cards.of_tree import cards_of_tree
from wakeboard.models.notes.reads import MOST_READS
from wakeboard.models.output.queries import ShownEntry, output_of
from wakeboard.models.privacy import content
from wakeboard.models.questions.queries import questions_of
from wakeboard.models.records.card import Card
from wakeboard.models.records.question import Question
from wakeboard.models.records.session import NoteRead, Session, SessionCause, SessionStatus, WakeReason
from wakeboard.models.replies.queries import briefed_reply_ids
from wakeboard.models.run_changes import follow_run
from wakeboard.models.sessions import queries
from wakeboard.models.sessions.announcing import follow_queue
from wakeboard.models.sessions.trees import MOST_SESSIONS
from wakeboard.models.storage.paging import Page
from wakeboard.schema.connections import Node, SessionConnection, TreeCardConnection
from wakeboard.schema.context import Info
from wakeboard.schema.declare import (
    After,
    Before,
    First,
    Last,
    about,
    field,
    lazy_type,
    may_be_withheld,
    plain,
    shows,
    subscription,
)
from wakeboard.schema.notes import NoteReadType
from wakeboard.schema.output import OutputEntryConnection
from wakeboard.schema.questions import QuestionConnection
from wakeboard.schema.values import UsageType

_SESSION: Any = lazy_type("sessions", "SessionType")


@shows(Session)
@may_be_withheld
class SessionType(Node):
    """One run of an agent."""

    agent: str = plain("The agent's name.")
    status: SessionStatus = plain("Where it stands.")
    cause: SessionCause = plain("What queued it.")
    wake_reason: WakeReason | None = plain("Why the clock woke it on its card, if it did.")
    card_id: ID | None = plain("The card that it was woken on or first claimed. A child has the one its parent was on.")
    board_id: ID | None = plain("Its agent's seat when it was queued.")
    parent_id: ID | None = plain("The session that delegated to it.")
    root_id: ID = plain("The top of its tree. Its own id if it has no parent.")
    metadata: JSON = plain("What its creator gave. For a wake, `board` holds `card_id` and `board_id`.")
    labels: list[str] = plain("Marks such as `untrusted`, which only grow.")
    shadow: bool = plain("A shadow session reads but writes nothing.")
    subject: str | None = plain("The data subject that its tree concerns.")
    stop_reason: str | None = plain("Why it ended. `end_turn` is the ordinary way.")
    stopped_by: str | None = plain("The name of whoever cancelled it, or changed its card so that it was cancelled.")
    usage: UsageType = plain("What it has used so far, the answers to its questions included.")
    created_at: datetime = plain("When it was queued.")
    started_at: datetime | None = plain("When a gateway took it.")
    ended_at: datetime | None = plain("When it ended.")

    @field(str | None)
    @staticmethod
    async def message(root: Session, info: Info) -> str | None:
        """What the agent is told to do. A key needs content:read, unless it may start the session or is running it."""
        return await content.message_of(info.context.store, info.context.caller, root)

    @field(str | None)
    @staticmethod
    async def briefing(root: Session, info: Info) -> str | None:
        """All that the run needs in order to start, in at most 24,000 characters. Null where `message` is."""
        return await briefing_of(info.context.store, info.context.caller, root)

    @field(str | None)
    @staticmethod
    async def result(root: Session, info: Info) -> str | None:
        """What the run returned. Null for a key without content:read."""
        return await content.result_of(info.context.store, info.context.caller, root)

    @field(list[ID])
    @staticmethod
    async def briefed_reply_ids(root: Session, info: Info) -> Sequence[str]:
        """Once it has started, the replies that its briefing holds. Mark them as delivered if the run is given that."""
        return await briefed_reply_ids(info.context.store, root)

    @field(OutputEntryConnection | None)
    @staticmethod
    async def output(
        root: Session,
        info: Info,
        first: First = None,
        after: After = None,
        last: Last = None,
        before: Before = None,
    ) -> Page[ShownEntry] | None:
        """What the run has printed and said, oldest first. Null for any caller but a key with content:read."""
        store, caller = info.context.store, info.context.caller
        return await output_of(store, caller, root, first=first, after=after, last=last, before=before)

    @field(bool)
    @staticmethod
    async def delegating(root: Session, info: Info) -> bool:
        """Whether a child of it is queued or running, on any gateway."""
        return await queries.is_delegating(info.context.store, root)

    @field(QuestionConnection)
    @staticmethod
    async def questions(root: Session, info: Info, first: First = None, after: After = None) -> Page[Question]:
        """The questions that it asked and those put to it, oldest first."""
        queries.visible_agents(info.context.caller)
        return await questions_of(info.context.store, root, first=first, after=after)

    @field(list[_SESSION], most=MOST_SESSIONS)
    @staticmethod
    async def tree(root: Session, info: Info) -> list[Session]:
        """Every session under its root, itself included, oldest first. At most 200."""
        return await queries.tree_of(info.context.store, info.context.caller, root)

    @field(TreeCardConnection)
    @staticmethod
    async def tree_cards(root: Session, info: Info, first: First = None, after: After = None) -> Page[Card]:
        """The cards of its board that its tree was started on, created, moved or assigned, oldest first."""
        return await cards_of_tree(info.context.store, info.context.caller, root, first=first, after=after)

    @field(list[NoteReadType], most=MOST_READS)
    @staticmethod
    def note_reads(root: Session) -> Sequence[NoteRead]:
        """Its latest 50 reads of notes, oldest first. One that repeats another within a minute is left out."""
        return root.note_reads or ()


@field(SessionType | None)
async def session(info: Info, id: Annotated[ID, about("A ses_ id.")]) -> Session | None:
    """One session. A session sees only its own tree."""
    return await queries.find_session(info.context.store, info.context.caller, id)


@field(SessionConnection)
async def sessions(
    info: Info,
    agent: Annotated[str | None, about("Only this agent's.")] = None,
    status: Annotated[list[SessionStatus] | None, about("Only those with one of these statuses.")] = None,
    newest_first: Annotated[bool, about("Reverse the order.")] = False,
    first: First = None,
    after: After = None,
) -> Page[Session]:
    """Sessions, oldest first."""
    return await queries.list_sessions(
        info.context.store,
        info.context.caller,
        agent=agent,
        status=status,
        newest_first=newest_first,
        first=first,
        after=after,
    )


@subscription(SessionType)
async def session_queued(
    info: Info, agents: Annotated[list[str] | None, about("Only these agents' sessions.")] = None
) -> AsyncGenerator[Session, None]:
    """The sessions that wait for a gateway now, then each new one.

    One that is over budget, or waits for an earlier run to stop, comes when it can start, even if it came before.
    """
    return follow_queue(info.context.store, info.context.caller, agents)


@subscription(SessionType)
async def session_changed(info: Info, id: Annotated[ID, about("A ses_ id.")]) -> AsyncGenerator[Session, None]:
    """The session now, and within about two seconds of each change to its tree, its questions or its notes.

    The notes of its board count too. For a key with agents:read.
    """
    return follow_run(info.context.store, info.context.caller, id)
