"""The card's change: why it was sent back, or for a reviewer, its diff."""

from wakeboard.models import text
from wakeboard.models.briefings.context import OnCard
from wakeboard.models.briefings.layout import Entry, Section
from wakeboard.models.landing.sending_back import EXPLANATIONS
from wakeboard.models.named_queries.landing import CHANGE_TEXT
from wakeboard.models.records.card import Card
from wakeboard.models.records.change import FileChange, SendBackCause
from wakeboard.models.records.session import Session
from wakeboard.models.store import Store

# Little enough to fit whole. A section is cut at its end, which is where test runners say what failed.
_OUTPUT_CHARACTERS = 5_000
_ADVICE = {
    SendBackCause.CONFLICT: "The newest work is being merged into your branch. Keep what both sides meant to do.",
    SendBackCause.CHECK: "It may fail only together with work that has landed since, which your branch now has.",
    SendBackCause.COMMIT: "Your files are as you left them.",
    SendBackCause.SCOPE: "Undo your changes to them, or block the card and say why it needs them.",
    SendBackCause.MISSING: "See whether your work is still there, and do again what is not.",
    SendBackCause.REQUEST: "Your work so far is on your branch, and has not landed.",
}


async def text_for(store: Store, session: Session, card: Card) -> str | None:
    """The content that this session's briefing quotes: a patch for a reviewer, or a failed check's output."""
    change, text_id = card.change, None
    if change and session.reviewer:
        text_id = change.patch_id
    elif change and change.check and change.sent_back and change.sent_back.cause is SendBackCause.CHECK:
        text_id = change.check.output_id
    found = await store.read.one(CHANGE_TEXT(text_id)) if text_id else None
    return found.text if found and found.board_id == card.board_id else None


async def sent_back(on: OnCard) -> Section:
    change, entries = on.card.change, []
    if change and change.sent_back and not on.session.reviewer:
        cause, paths = change.sent_back.cause, change.sent_back.paths
        entries.append(Entry(f"{EXPLANATIONS[cause]} {_ADVICE[cause]} Then finish the card again.", change.problem))
        entries += [Entry("The files:", "\n".join(paths))] if paths else []
        if output := on.change_text:
            part = "The end of what" if len(output) > _OUTPUT_CHARACTERS else "What"
            entries.append(Entry(f"{part} the check printed:", output[-_OUTPUT_CHARACTERS:]))
        if change.left_out:
            entries.append(Entry("These were not committed, so no check has them:", "\n".join(change.left_out)))
    return Section("Why it was sent back", entries, "Run the check yourself to see the rest.", weight=12)


async def diff(on: OnCard) -> Section:
    change, entries = on.card.change, []
    if not (change and change.head and on.session.reviewer):
        return Section("", [])
    where = f"Its branch, {text.quoted(change.branch)}, changes {change.file_count:,} file(s)."
    entries.append(Entry(where, "\n".join(map(_file_line, change.files))))
    if change.check and change.check.head == change.head:
        entries.append(Entry(f"The check {'passed' if change.check.passed else 'failed'} on this commit."))
    if on.change_text:
        entries.append(Entry("The patch:", on.change_text, is_partial=change.patch_cut))
    return Section("The diff", entries, f"Read it whole with `git diff {change.base} {change.head}`.", weight=12)


def _file_line(file: FileChange) -> str:
    return f"{file.path} (binary)" if file.added is None else f"{file.path} (+{file.added} -{file.removed or 0})"
