"""Questions between running sessions."""

from collections.abc import AsyncGenerator
from datetime import datetime
from typing import Annotated

import strawberry
from strawberry import ID

from wakeboard.models import refusals as no
from wakeboard.models.questions import commands, queries
from wakeboard.models.records.question import Question, QuestionStatus
from wakeboard.schema.connections import connection
from wakeboard.schema.context import Info
from wakeboard.schema.declare import about, field, given, input_type, optional, payload, plain, shows, subscription
from wakeboard.schema.results import mutation
from wakeboard.schema.values import UsageInput, UsageType

strawberry.enum(QuestionStatus, description="Whether a question still waits, and if not, why.")


@shows(Question)
class QuestionType:
    """What one running session asked another."""

    id: ID = plain("A qst_ id.")
    from_session_id: ID = plain("The asker.")
    from_agent: str = plain("The name of the asker's agent.")
    to_session_id: ID = plain("The colleague.")
    to_agent: str = plain("The name of the colleague's agent.")
    status: QuestionStatus = plain("Where it stands.")
    usage: UsageType = plain("What answering used. It is part of the asker's usage.")
    created_at: datetime = plain("When it was asked.")
    expires_at: datetime = plain("When the asker stops waiting.")
    closed_at: datetime | None = plain("When it was answered or given up.")

    @field(str | None)
    @staticmethod
    async def text(root: Question, info: Info) -> str | None:
        """The question. For the two sessions, keys with content:read, and while it waits the colleague's gateway."""
        return await queries.text_of(info.context.store, info.context.caller, root)

    @field(str | None)
    @staticmethod
    async def answer(root: Question, info: Info) -> str | None:
        """The answer, or why it was declined. For the two sessions and keys with content:read."""
        return await queries.answer_of(info.context.store, info.context.caller, root)


QuestionConnection = connection("Question", QuestionType)


@input_type
class AskColleagueInput:
    """A question for a running colleague."""

    to: str = plain("Its agent's name, or its session's id.")
    question: str = plain("What to ask.")


@input_type
class AnswerQuestionInput:
    """A colleague's answer."""

    question_id: ID = plain("The question.")
    answer: str = plain("The answer.")
    usage: UsageInput | None = optional("What answering used in all. The asker is charged, even for a late answer.")


@input_type
class DeclineQuestionInput:
    """A question that the colleague cannot answer."""

    question_id: ID = plain("The question.")
    reason: str = plain("Why not, for the asker.")
    usage: UsageInput | None = optional("What trying used in all. The asker is charged.")


@payload
class Answered:
    """The question has its answer."""

    answer: str = plain("The answer.")
    agent: str = plain("The name of the agent that answered.")
    session_id: ID = plain("The session that answered.")


@payload
class QuestionDeclined:
    """The asker has been told."""

    question_id: ID = plain("The question.")


def _answered(question: Question) -> Answered:
    return Answered(answer=question.answer or "", agent=question.to_agent, session_id=ID(question.to_session_id))


@mutation(
    no.InvalidInput,
    no.NotAllowed,
    no.NoSuchColleague,
    no.MayNotAsk,
    no.AmbiguousColleague,
    no.DoesNotAnswer,
    no.QuestionLimit,
    no.OverBudget,
    no.ColleagueEnded,
    no.NoAnswer,
    no.SessionEnded,
)
async def ask_colleague(info: Info, input: AskColleagueInput) -> Answered:
    """Ask a running parent, sibling, child or crew mate, and wait for the answer. For a session."""
    return _answered(await commands.ask_colleague(info.context.store, info.context.caller, **given(input)))


@mutation(no.InvalidInput)
async def answer_question(info: Info, input: AnswerQuestionInput) -> Answered:
    """For the session that was asked, or its gateway. Repeating the same answer succeeds again."""
    return _answered(await commands.answer_question(info.context.store, info.context.caller, **given(input)))


@mutation(no.InvalidInput)
async def decline_question(info: Info, input: DeclineQuestionInput) -> QuestionDeclined:
    """Say that no answer will come, so that the asker gets DoesNotAnswer at once."""
    question = await commands.decline_question(info.context.store, info.context.caller, **given(input))
    return QuestionDeclined(question_id=ID(question.id))


@subscription(QuestionType)
async def question_asked(
    info: Info, agents: Annotated[list[str] | None, about("Only questions put to these agents.")] = None
) -> AsyncGenerator[Question, None]:
    """The questions that wait for an answer now, then each new one.

    At most four are out for one colleague; the next comes when one closes. A session hears only its own.
    """
    return queries.follow_questions(info.context.store, info.context.caller, agents)
