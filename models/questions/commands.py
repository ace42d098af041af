import asyncio
from contextlib import ExitStack, suppress
from typing import Any

from wakeboard.models import text
from wakeboard.models.errors import Forbidden, Unavailable
from wakeboard.models.feed import topics
from wakeboard.models.named_queries.agents import AGENT
from wakeboard.models.named_queries.questions import QUESTION, QUESTION_STATE, RUNNING_IN_TREE
from wakeboard.models.named_queries.sessions import SESSION
from wakeboard.models.privacy.content import may_run
from wakeboard.models.questions import rules
from wakeboard.models.records.caller import SYSTEM, Caller, Scope, Tool
from wakeboard.models.records.question import Question, QuestionStatus
from wakeboard.models.refusals import (
    ColleagueEnded,
    DoesNotAnswer,
    InvalidInput,
    NoAnswer,
    NotAllowed,
    Refusal,
    SessionEnded,
)
from wakeboard.models.sessions.commands import Totals, totals_from
from wakeboard.models.storage.query import Query
from wakeboard.models.store import Store
from wakeboard.models.unit_of_work import UnitOfWork

_LONGEST_REASON = 2_000


async def ask_colleague(store: Store, caller: Caller, *, to: str, question: str) -> Question:
    """Returns the question once it is answered. The wait holds no connection and no lock."""
    session_id = caller.session_id
    if session_id is None:
        raise NotAllowed("Only a running session has colleagues. Use its token.")
    caller.require(Scope.SESSIONS_WRITE, Tool.ASK_COLLEAGUE)
    text.check_filled("to", to, text.PROSE)
    text.check_filled("question", question, text.PROSE)

    def rule(uow: UnitOfWork) -> Question:
        return rules.ask(uow, uow.require(SESSION(session_id)), to, question)

    (asker,) = await store.read.all(SESSION(session_id))
    expects: list[Query[Any]] = [AGENT(asker.agent_id), AGENT(asker.root_agent_id), RUNNING_IN_TREE(asker.root_id)]
    asked = await store.write(caller, asker.lock_id, rule, expects=expects)
    closed = await _until_closed(store, asked)
    if closed and closed.status is QuestionStatus.ANSWERED:
        return closed
    raise _why_unanswered(asked, closed)


async def answer_question(
    store: Store, caller: Caller, *, question_id: str, answer: str, usage: Totals = None
) -> Question:
    text.check_filled("answer", answer, text.PROSE)
    return await _reply(store, caller, question_id, QuestionStatus.ANSWERED, answer, usage)


async def decline_question(
    store: Store, caller: Caller, *, question_id: str, reason: str, usage: Totals = None
) -> Question:
    """For a colleague that cannot answer, so that the asker need not wait out its timeout."""
    text.check_filled("reason", reason, _LONGEST_REASON)
    return await _reply(store, caller, question_id, QuestionStatus.DECLINED, reason, usage)


def close_if_lapsed(store: Store, asked: Question) -> asyncio.Future[Question | None]:
    query = QUESTION(asked.id)

    def rule(uow: UnitOfWork) -> Question | None:
        question = uow.get(query)
        return question and rules.close_if_lapsed(uow, question)

    return store.write(SYSTEM, asked.lock_id, rule, expects=[query])


async def _reply(
    store: Store, caller: Caller, question_id: str, status: QuestionStatus, words: str, usage: Totals
) -> Question:
    if caller.is_key:
        caller.require(Scope.SESSIONS_WRITE)
    caller.require_live()
    query = QUESTION(question_id)
    unknown = InvalidInput(f"No question {text.quoted(question_id)} was put to you.", "question_id")
    found = await store.read.one(query)
    if not found or found.organization_id != caller.organization_id:
        raise unknown
    if caller.session_id not in (None, found.to_session_id):
        raise unknown
    if caller.is_key and not may_run(caller, found.to_agent):
        raise Forbidden(f"This key may not run the sessions of {found.to_agent}.")

    def rule(uow: UnitOfWork) -> Question | Refusal:
        question = uow.get(query)
        return rules.reply(uow, question, status, words, totals_from(usage)) if question else unknown

    expects: list[Query[Any]] = [query, SESSION(found.from_session_id), SESSION(found.to_session_id)]
    return await store.write(caller, found.lock_id, rule, expects=expects)


async def _until_closed(store: Store, asked: Question) -> Question | None:
    """None if it was erased, or if the database is away when its time is up."""
    signalled = asyncio.Event()
    with ExitStack() as listening:
        for watched in (asked.id, asked.from_session_id, asked.to_session_id):
            listening.enter_context(store.bus.listening(topics.end_of(watched), lambda _: signalled.set()))
        while True:
            signalled.clear()
            seconds_left = (asked.expires_at - store.now()).total_seconds()
            try:
                state = await store.read.one(QUESTION_STATE(asked.id))
                if state is None or state.status is not QuestionStatus.WAITING:
                    return await store.read.one(QUESTION(asked.id))
                if state.a_party_ended or seconds_left <= 0:
                    return await close_if_lapsed(store, asked)
            except Unavailable:
                if seconds_left <= 0:
                    return None
            with suppress(TimeoutError):
                async with asyncio.timeout(seconds_left):
                    await signalled.wait()


def _why_unanswered(asked: Question, closed: Question | None) -> Refusal:
    match closed:
        case Question(status=QuestionStatus.DECLINED, answer=str(reason)):
            return DoesNotAnswer(f"{asked.to_agent} could not answer: {text.quoted(reason)}. Go on without it.")
        case Question(status=QuestionStatus.COLLEAGUE_ENDED):
            return ColleagueEnded(f"{asked.to_agent} ended before it answered. Go on without it.")
        case Question(status=QuestionStatus.ASKER_ENDED):
            return SessionEnded(f"Session {asked.from_session_id} has ended. Stop its run.")
    return NoAnswer(f"No answer came from {asked.to_agent} within {asked.expires_at - asked.created_at}. Go on.")
