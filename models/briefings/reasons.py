"""Why a run was started."""

from wakeboard.models import text
from wakeboard.models.briefings.context import ESSENTIAL, OnCard
from wakeboard.models.briefings.instructions import QUOTING
from wakeboard.models.briefings.layout import Entry, Section
from wakeboard.models.records.session import SessionCause, WakeReason

_CARRY_ON = "Check what that run left, and carry on from there."
SENTENCES = {
    WakeReason.ASSIGNED: "It has been assigned to you.",
    WakeReason.RETURNED: "It was put back in todo. Look below for what has changed.",
    WakeReason.BLOCKERS_DONE: "The cards that it waited on are finished. Build on their results, which are below.",
    WakeReason.SENT_BACK: "It was sent back, as its last revision did not get through. Fix what is named below.",
    WakeReason.BUDGET_RESTORED: "It was held for your budget, which now has room again.",
    WakeReason.REPLY: "A person has replied on it. Carry on from where the last run stopped, as the reply says.",
    WakeReason.ANSWER: "A person has answered the question on it. Carry on from where the last run stopped.",
    WakeReason.CHANGES_REQUESTED: "It was finished, and a person has asked for changes. Their reply says which.",
    WakeReason.RETRY: f"This is a retry, as the last run was interrupted. {_CARRY_ON}",
    WakeReason.COOLDOWN: f"This is a retry, as the last run met a usage limit or an outage. {_CARRY_ON}",
}


async def opening(on: OnCard) -> Section:
    session, card = on.session, f"card {on.card.id}, titled {text.quoted(on.card.title)}"
    if session.cause is SessionCause.REVIEW:
        said = [f"You are to review revision {on.card.gate.revision if on.card.gate else 0} of {card}."]
    elif session.cause is SessionCause.SCHEDULE:
        said = [f"Your schedule fired. Its standing card is {card}."]
    else:
        said = [f"You are to work on {card}."]
    if session.wake_reason:
        said.append(SENTENCES[session.wake_reason])
    if session.cause is SessionCause.WAKE and on.last_run is None:
        said.append("This is the first run on it.")
    elif on.last_run and on.last_run.agent_id != session.agent_id:
        said.append("Another agent worked on it before you, so build on what it left.")
    return Section("Why you were started", [Entry(" ".join(said)), QUOTING], weight=ESSENTIAL)
