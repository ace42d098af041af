"""`client.notes` and `client.questions`: what running sessions share and ask each other."""

from collections.abc import AsyncGenerator, Callable, Sequence
from datetime import datetime
from typing import Literal, TypeAlias

from wakeboard.client.errors import ClientError
from wakeboard.client.link import given
from wakeboard.client.modes import Calls, Mode, call, stream
from wakeboard.client.types import Record, Refusal, Usage

NoteScope: TypeAlias = Literal["TREE", "BOARD"]
View: TypeAlias = Literal["FULL", "SECTION", "SUMMARY", "STUB"]

# The server gives up on a question within an hour.
_LONGEST_WAIT_SECONDS = 3_660


class Note(Record, frozen=True):
    """`text` and `tags` are None for a key without content:read."""

    number: int
    agent: str
    session_id: str
    kind: str
    text: str | None
    tags: list[str] | None
    labels: list[str]
    supersedes: int | None
    superseded_by: int | None
    created_at: datetime


class NoteWritten(Record, frozen=True):
    note: Note
    created: bool


class NotesView(Record, frozen=True):
    view: View
    text: str | None
    notes: list[Note]
    total: int


class Notebook(Record, frozen=True):
    held: int
    room: int


class Question(Record, frozen=True):
    id: str
    from_session_id: str
    from_agent: str
    to_session_id: str
    to_agent: str
    status: str
    text: str | None
    answer: str | None
    usage: Usage
    created_at: datetime
    expires_at: datetime


class Answered(Record, frozen=True):
    answer: str
    agent: str
    session_id: str


class QuestionDeclined(Record, frozen=True):
    question_id: str


class NoteCalls(Calls[Mode]):
    """With a session's token, calls use its own tree or board. With a key, name a session or a `board`."""

    @call
    async def write(
        self,
        text: str,
        *,
        kind: str | None = None,
        tags: Sequence[str] | None = None,
        supersedes: int | None = None,
        scope: NoteScope | None = None,
    ) -> NoteWritten | Refusal:
        input = given(text=text, kind=kind, tags=tags, supersedes=supersedes, scope=scope)
        return await self._link.mutate_for(NoteWritten, "writeNote", input, repeatable=True)

    @call
    async def read(
        self,
        session_id: str | None = None,
        *,
        board: str | None = None,
        scope: NoteScope | None = None,
        kinds: Sequence[str] | None = None,
        tags: Sequence[str] | None = None,
        after: int | None = None,
        limit: int | None = None,
        chain: bool | None = None,
        view: View | None = None,
        budget: int | None = None,
    ) -> NotesView:
        """The biggest view that fits the budget."""
        input = given(sessionId=session_id, board=board, scope=scope, kinds=kinds, tags=tags, after=after)
        input |= given(limit=limit, chain=chain, view=view, budget=budget)
        found = await self._link.fetch(NotesView, "($input: NotesInput!)", "notes(input: $input)", {"input": input})
        assert found
        return found

    @call
    async def notebook(
        self, session_id: str | None = None, *, board: str | None = None, scope: NoteScope | None = None
    ) -> Notebook:
        """How many notes are held, and the most that can be."""
        found = await self._link.fetch(
            Notebook,
            "($sessionId: ID, $board: ID, $scope: NoteScope)",
            "notebook(sessionId: $sessionId, board: $board, scope: $scope)",
            given(sessionId=session_id, board=board, scope=scope),
        )
        assert found
        return found

    @stream
    def all(
        self,
        session_id: str | None = None,
        *,
        board: str | None = None,
        scope: NoteScope | None = None,
        chain: bool = True,
    ) -> AsyncGenerator[Note, None]:
        """Every note whole, oldest first. Without `chain`, only the newest of each chain."""
        which = {"sessionId": ("ID", session_id), "board": ("ID", board), "scope": ("NoteScope", scope)}
        return self._link.records(Note, "allNotes", {**which, "chain": ("Boolean!", chain)})

    @stream
    def follow(
        self, session_id: str | None = None, *, board: str | None = None, scope: NoteScope | None = None, after: int = 0
    ) -> AsyncGenerator[Note, None]:
        """Every note after that number, then each new one: once and in order, across outages."""
        which = {"sessionId": ("ID", session_id), "board": ("ID", board), "scope": ("NoteScope", scope)}
        return self._link.follow(Note, "noteWritten", {**which, "after": ("Int", after)}, resume_by="number")


class QuestionCalls(Calls[Mode]):
    @call
    async def ask(self, to: str, question: str) -> Answered | Refusal:
        """Ask a running colleague, by its agent's name or its session's id, and wait for the answer."""
        input = {"to": to, "question": question}
        return await self._link.mutate_for(Answered, "askColleague", input, timeout=_LONGEST_WAIT_SECONDS)

    @call
    async def answer(self, question_id: str, answer: str, usage: Usage | None = None) -> Answered | Refusal:
        input = given(questionId=question_id, answer=answer, usage=usage)
        return await self._link.mutate_for(Answered, "answerQuestion", input, repeatable=True)

    @call
    async def decline(self, question_id: str, reason: str, usage: Usage | None = None) -> QuestionDeclined | Refusal:
        input = given(questionId=question_id, reason=reason, usage=usage)
        return await self._link.mutate_for(QuestionDeclined, "declineQuestion", input, repeatable=True)

    @stream
    def asked(
        self, agents: Sequence[str] | None = None, *, on_outage: Callable[[ClientError], None] | None = None
    ) -> AsyncGenerator[Question, None]:
        """The questions that wait for an answer, then each new one. After an outage, open ones are sent again."""
        return self._link.follow(Question, "questionAsked", {"agents": ("[String!]", agents)}, on_outage)

    @stream
    def of_session(self, session_id: str) -> AsyncGenerator[Question, None]:
        """The questions that a session asked or was asked, oldest first."""
        return self._link.records(Question, "questions", {}, ("session", session_id))
