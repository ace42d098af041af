"""Reading questions. Whoever sees a session sees that it asked or was asked; the words are content."""

import asyncio
from collections.abc import AsyncGenerator, Collection

from wakeboard.models.feed import topics
from wakeboard.models.feed.loading import LOADED_AT_ONCE
from wakeboard.models.named_queries.questions import QUESTION
from wakeboard.models.named_queries.sessions import SESSION
from wakeboard.models.privacy.content import account_for, may_run
from wakeboard.models.records.agent import fold
from wakeboard.models.records.audit import AuditAction
from wakeboard.models.records.caller import Caller, Scope
from wakeboard.models.records.question import ANSWERED_AT_ONCE, Question
from wakeboard.models.records.session import Session
from wakeboard.models.storage.paging import Page, make_cursor, page_of, page_size, read_position
from wakeboard.models.storage.query import NamedQuery
from wakeboard.models.storage.rows import Row
from wakeboard.models.store import Store


class _Due(Row, frozen=True):
    id: str
    to_session_id: str
    to_agent: str


# The || stops the planner from scanning the primary key for this order.
_OF_SESSION = NamedQuery(
    Question,
    """SELECT * FROM questions
       WHERE (from_root_id = wanted.root AND from_session_id = wanted.session
              OR to_root_id = wanted.root AND to_session_id = wanted.session)
       AND id > wanted.after ORDER BY id || '' LIMIT wanted.size""",
    root="text",
    session="text",
    after="text",
    size="int",
)
# Each colleague's first few. The others wait their turn.
_DUE = NamedQuery(
    _Due,
    f"""SELECT id, to_session_id, to_agent FROM (
            SELECT id, to_session_id, to_agent, row_number() OVER (PARTITION BY to_session_id ORDER BY turn) AS place
            FROM questions WHERE organization_id = wanted.organization AND status = 'WAITING') waiting
        WHERE place <= {ANSWERED_AT_ONCE} ORDER BY id""",
    organization="text",
)


async def questions_of(
    store: Store, session: Session, *, first: int | None = None, after: str | None = None
) -> Page[Question]:
    """Those that it asked and those put to it, oldest first."""
    size, scope = page_size(first), f"{session.id}:questions"
    questions = await store.read.all(
        _OF_SESSION(session.root_id, session.id, read_position(after, scope, ""), size + 1)
    )
    return page_of(questions, size, after, lambda question: make_cursor(scope, question.id))


async def text_of(store: Store, caller: Caller, question: Question) -> str | None:
    if _is_party(caller, question):
        return question.text
    if not (caller.has(Scope.CONTENT_READ) or await _must_answer(store, caller, question)):
        return None
    await account_for(store, caller, AuditAction.QUESTION_READ, question.id, ())
    return question.text


async def answer_of(store: Store, caller: Caller, question: Question) -> str | None:
    if question.answer is None or _is_party(caller, question):
        return question.answer
    if not caller.has(Scope.CONTENT_READ):
        return None
    await account_for(store, caller, AuditAction.ANSWER_READ, question.id, ())
    return question.answer


def follow_questions(store: Store, caller: Caller, agents: Collection[str] | None) -> AsyncGenerator[Question, None]:
    """The questions whose turn it is now, then each new one. A session hears its own. Close it with `aclosing`."""
    caller.require_live()
    sees_all = caller.has(Scope.AGENTS_READ) or caller.has(Scope.CONTENT_READ)
    if caller.is_key and not sees_all:
        caller.require(Scope.SESSIONS_WRITE)
    names = None if agents is None else set(map(fold, agents))

    def is_wanted(due: _Due) -> bool:
        in_reach = sees_all or due.to_session_id == caller.session_id or may_run(caller, due.to_agent)
        return in_reach and (names is None or fold(due.to_agent) in names)

    announced: set[str] = set()
    left: set[str] = set()

    async def read_news() -> list[Question]:
        nonlocal announced, left
        due = await store.read.all(_DUE(caller.organization_id))
        fresh = [each.id for each in due if each.id not in announced and is_wanted(each)]
        questions = await asyncio.gather(*[store.read.one(QUESTION(each)) for each in fresh[:LOADED_AT_ONCE]])
        left = set(fresh[LOADED_AT_ONCE:])
        announced = {each.id for each in due} - left
        return [question for question in questions if question and question.waiting]

    return store.bus.poll(topics.questions_of(caller.organization_id), read_news, lambda: bool(left))


def _is_party(caller: Caller, question: Question) -> bool:
    """Whether the caller asked or was asked. Both sessions have already gained each other's labels."""
    return caller.session_id in (question.from_session_id, question.to_session_id)


async def _must_answer(store: Store, caller: Caller, question: Question) -> bool:
    """The gateway that runs the colleague was given its token, so the question tells it nothing it could not read."""
    if not (question.waiting and may_run(caller, question.to_agent)):
        return False
    (colleague,) = await store.read.all(SESSION(question.to_session_id))
    return colleague.started_by == caller.key_id
