"""The card itself, and the last run on it."""

from wakeboard.models import text
from wakeboard.models.briefings.context import OnCard, read_call
from wakeboard.models.briefings.layout import Entry, Section
from wakeboard.models.records.session import SessionCause


async def brief(on: OnCard) -> Section:
    card = on.card
    entries = [Entry("Its brief:", card.body) if card.body else Entry("It has no brief beyond its title.")]
    if card.gate and card.gate.criteria:
        entries.append(Entry("The criteria that it must meet:", card.gate.criteria))
    if card.note:
        entries.append(Entry("Its note, from earlier work:", card.note))
    if card.labels:
        entries.append(Entry(f"Labels: {', '.join(map(text.quoted, card.labels))}."))
    return Section("The card", entries, f"Read it whole with {read_call(card.id)}.", weight=8)


async def submission(on: OnCard) -> Section:
    gate, entries = on.card.gate, []
    if gate and gate.artifact:
        entries = [Entry(f"Revision {gate.revision}, with confidence {gate.confidence}. Its artifact:", gate.artifact)]
        entries += (
            [Entry("The paths that it says it changed:", "\n".join(gate.paths))]
            if gate.paths and not on.card.change
            else []
        )
    weight = 6 if on.session.cause is SessionCause.REVIEW else 1
    return Section("What was submitted", entries, f"Read it whole with {read_call(on.card.id)}.", weight)


async def last_run(on: OnCard) -> Section:
    last, entries = on.last_run, []
    if last:
        whose = "Your last run" if last.agent_id == on.session.agent_id else f"The run of {text.quoted(last.agent)}"
        if last.ended_at:
            ending = f"ended at {last.ended_at:%Y-%m-%d %H:%M} UTC with {text.quoted(last.stop_reason or '')}"
        else:
            ending = "has not ended yet"
        words = " Its last words:" if last.result else ""
        entries = [Entry(f"{whose}, session {last.id}, {ending}.{words}", last.result)]
    more = "The rest is that session's result, which a person can read. Its comments are on the card."
    return Section("The last run", entries, more, weight=2)
