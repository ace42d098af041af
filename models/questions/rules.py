from datetime import timedelta

from msgspec.structs import replace

from wakeboard.models.agents.budgets import over_budget, payers
from wakeboard.models.feed import topics
from wakeboard.models.ids import new_id
from wakeboard.models.named_queries.sessions import SESSION
from wakeboard.models.questions.colleagues import choose_colleague, settings_of
from wakeboard.models.records.question import Question, QuestionStatus
from wakeboard.models.records.session import MOST_USAGE, Session, Usage
from wakeboard.models.refusals import InvalidInput, QuestionLimit, Refusal
from wakeboard.models.sessions.labels import join_labels
from wakeboard.models.sessions.running import report_usage
from wakeboard.models.unit_of_work import UnitOfWork


def ask(uow: UnitOfWork, asker: Session, to: str, text: str) -> Question:
    settings = settings_of(uow, asker)
    colleague = choose_colleague(uow, asker, to)
    if asker.questions_asked >= settings.max_questions:
        raise QuestionLimit(
            f"{asker.agent} has asked all the questions it may ({settings.max_questions}). Go on with what you have."
        )
    if refusal := over_budget(uow, *payers(uow, asker.agent_id, asker.root_agent_id)):
        raise refusal

    uow.put(replace(asker, questions_asked=asker.questions_asked + 1))
    colleague = join_labels(uow, colleague.id, asker.labels)
    colleague = uow.put(replace(colleague, questions_received=colleague.questions_received + 1))
    uow.signal(topics.questions_of(asker.organization_id))
    question = Question(
        id=new_id("qst"),
        organization_id=asker.organization_id,
        guard_id=colleague.lock_id,
        from_session_id=asker.id,
        from_root_id=asker.root_id,
        from_agent=asker.agent,
        to_session_id=colleague.id,
        to_root_id=colleague.root_id,
        to_agent=colleague.agent,
        turn=colleague.questions_received,
        text=text,
        created_at=uow.now,
        expires_at=uow.now + timedelta(seconds=settings.timeout_seconds),
    )
    return uow.put(question)


def reply(uow: UnitOfWork, question: Question, status: QuestionStatus, text: str, totals: Usage) -> Question | Refusal:
    """Answer or decline. A reply that comes too late is refused, but what it used still counts."""
    question = _charge_asker(uow, close_if_lapsed(uow, question), totals)
    if question.waiting:
        join_labels(uow, question.from_session_id, uow.require(SESSION(question.to_session_id)).labels)
        return _close(uow, replace(question, answer=text), status)
    if (question.status, question.answer) == (status, text):
        return question
    return InvalidInput(f"Question {question.id} waits no longer ({question.status.lower()}).", "question_id")


def close_if_lapsed(uow: UnitOfWork, question: Question) -> Question:
    if not question.waiting:
        return question
    parties = [SESSION(question.from_session_id), SESSION(question.to_session_id)]
    uow.expect(parties)
    asker, colleague = map(uow.require, parties)
    if not asker.live:
        return _close(uow, question, QuestionStatus.ASKER_ENDED)
    if not colleague.live:
        return _close(uow, question, QuestionStatus.COLLEAGUE_ENDED)
    return _close(uow, question, QuestionStatus.TIMED_OUT) if question.expires_at <= uow.now else question


def _close(uow: UnitOfWork, question: Question, status: QuestionStatus) -> Question:
    uow.signal(topics.end_of(question.id))
    uow.signal(topics.questions_of(question.organization_id))  # It may be another question's turn now.
    return uow.put(replace(question, status=status, closed_at=uow.now))


def _charge_asker(uow: UnitOfWork, question: Question, totals: Usage) -> Question:
    """Like a session's, a question's usage is reported as totals, so that a repeat counts once."""
    asker = uow.require(SESSION(question.from_session_id))
    tokens = max(min(totals.tokens - question.tokens, MOST_USAGE - asker.tokens), 0)
    micro_usd = max(min(totals.micro_usd - question.micro_usd, MOST_USAGE - asker.micro_usd), 0)
    if not (tokens or micro_usd):
        return question
    own = Usage(asker.tokens - asker.answer_tokens, asker.micro_usd - asker.answer_micro_usd)
    owing = replace(
        asker, answer_tokens=asker.answer_tokens + tokens, answer_micro_usd=asker.answer_micro_usd + micro_usd
    )
    report_usage(uow, owing, own)
    return uow.put(replace(question, tokens=question.tokens + tokens, micro_usd=question.micro_usd + micro_usd))
