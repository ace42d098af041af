"""Closes questions that can no longer be answered. The asker's server does so at once; this is for when it is gone."""

from tortoise.expressions import Q

from wakeboard.clock.failures import log_failure
from wakeboard.models.questions.commands import close_if_lapsed
from wakeboard.models.records.question import Question, QuestionStatus
from wakeboard.models.storage.querysets import compiled_once
from wakeboard.models.store import Store

_A_PARTY_ENDED = Q(from_session__ended_at__isnull=False) | Q(to_session__ended_at__isnull=False)
_lapsed = compiled_once(
    Question,
    lambda now: Question.model.filter(_A_PARTY_ENDED | Q(expires_at__lte=now), status=QuestionStatus.WAITING).limit(
        1000
    ),
)


async def close_lapsed_questions(store: Store) -> None:
    for question in await _lapsed(store.read.select, store.now()):
        close_if_lapsed(store, question).add_done_callback(log_failure)
