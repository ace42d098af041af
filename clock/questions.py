"""Closes questions that can no longer be answered. The asker's server does so at once; this is for when it is gone."""

from wakeboard.clock.failures import log_failure
from wakeboard.models.named_queries.questions import STANDING_SQL, Standing
from wakeboard.models.questions.commands import close_if_lapsed
from wakeboard.models.store import Store

_LAPSED = f"SELECT * FROM ({STANDING_SQL} WHERE q.status = 'WAITING') q WHERE deserted OR expires_at <= $1 LIMIT 1000"


async def close_lapsed_questions(store: Store) -> None:
    for question in await store.read.select(Standing, _LAPSED, store.now()):
        close_if_lapsed(store, question).add_done_callback(log_failure)
