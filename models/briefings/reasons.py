"""Why a run was started."""

from wakeboard.models import text
from wakeboard.models.briefings.context import ESSENTIAL, OnCard
from wakeboard.models.briefings.instructions import QUOTING
from wakeboard.models.briefings.layout import Entry, Section
from wakeboard.models.briefings.relatives import blockers_of
from wakeboard.models.records.session import SessionCause, SessionStatus

_ASSIGNED = "It has been assigned to you, and this is the first run on it."
_HANDED_OVER = "It has been handed to you after another agent's run. Build on what that run left."
_RETRY = "This is a retry: the last run on it did not finish. Check what that run left, and carry on from there."
_SENT_BACK = "It was sent back: its last revision did not get through review. Fix what the comments below name."
_BLOCKERS_DONE = (
    "The cards that it waited on are finished. Their results are below: build on them, and do not redo them."
)
_RETURNED = "It was put back in todo after the last run. Look below for what has changed since."


async def opening(on: OnCard) -> Section:
    card = f"card {on.card.id}, titled {text.quoted(on.card.title)}"
    if on.session.cause is SessionCause.REVIEW:
        line = f"You are to review revision {on.card.gate.revision if on.card.gate else 0} of {card}."
    elif on.session.cause is SessionCause.SCHEDULE:
        line = f"Your schedule fired. Its standing card is {card}."
    else:
        line = f"You are to work on {card}. {await _why_woken(on)}"
    return Section("Why you were started", [Entry(line), QUOTING], weight=ESSENTIAL)


async def _why_woken(on: OnCard) -> str:
    last, gate = on.last_run, on.card.gate
    finished = [blocker.completed_at for blocker in await blockers_of(on) if blocker.completed_at]
    if last is None:
        return f"{_ASSIGNED} {_BLOCKERS_DONE}" if finished else _ASSIGNED
    if finished and max(finished) >= (last.started_at or last.created_at):
        return _BLOCKERS_DONE
    if last.agent_id != on.session.agent_id:
        return _HANDED_OVER
    if last.status is SessionStatus.FAILED:
        return _RETRY
    return _SENT_BACK if gate and gate.revision else _RETURNED
