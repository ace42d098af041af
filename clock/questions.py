"""Closes questions that can no longer be answered. The asker's server does so at once; this is for when it is gone."""

from tortoise.expressions import Q

from wakeboard.clock.failures import log_failure
from wakeboard.models.questions.commands import close_if_lapsed
from wakeboard.models.records.question import Question, QuestionStatus
from wakeboard.models.storage.querysets import fetch
from wakeboard.models.store import Store


async def close_lapsed_questions(store: Store) -> None:
    a_party_ended = Q(from_session__ended_at__isnull=False) | Q(to_session__ended_at__isnull=False)
    lapsed = Question.model.filter(a_party_ended | Q(expires_at__lte=store.now()), status=QuestionStatus.WAITING)
    for question in await fetch(store.read.select, Question, lapsed.limit(1000)):
        close_if_lapsed(store, question).add_done_callback(log_failure)
