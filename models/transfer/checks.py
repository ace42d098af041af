"""The checks that need only one line, so that most mistakes are refused while the file is still being sent."""

import re
from datetime import datetime
from typing import Any

import msgspec

from wakeboard.models import text
from wakeboard.models.agents.rules import budget_from, colleagues_from, retries_from
from wakeboard.models.attachments.rules import MOST_BYTES, check_name, check_size
from wakeboard.models.boards.rules import MOST_CARDS, MOST_WAKES
from wakeboard.models.cards.creating import Draft
from wakeboard.models.comments.comment import MOST_ATTACHMENTS
from wakeboard.models.gates.configuring import policy_from
from wakeboard.models.landing.inputs import MOST_FILES, is_commit_id
from wakeboard.models.notes.draft import Draft as NoteDraft
from wakeboard.models.records.agent import Agent
from wakeboard.models.records.attachment import CHUNK_BYTES, Attachment, AttachmentChunk
from wakeboard.models.records.board import Board
from wakeboard.models.records.card import Card, CardStatus
from wakeboard.models.records.change import Change, ChangeState
from wakeboard.models.records.charge import Charge
from wakeboard.models.records.comment import Comment
from wakeboard.models.records.event import Event
from wakeboard.models.records.note import Note
from wakeboard.models.records.schedule import Schedule
from wakeboard.models.records.session import MOST_USAGE, Session, SessionStatus
from wakeboard.models.refusals import InvalidInput, Refusal
from wakeboard.models.replies.asking import LONGEST_QUESTION, clean_options
from wakeboard.models.replies.sending import MOST_UNREAD
from wakeboard.models.schedules import timing
from wakeboard.models.stages.ranges import check_allowances, check_range
from wakeboard.models.syncs.commands import check_source
from wakeboard.models.transfer.format import EXPORTED, FORMAT
from wakeboard.models.transfer.lines import FileLine, Header, NewCard, bad_line, session_without_run_state

ID = re.compile(r"(agt|brd|crd|bcm|ses|dep|att)_[0-9a-z]{26}")
_PREFIXES = {
    "agent": "agt",
    "board": "brd",
    "card": "crd",
    "comment": "bcm",
    "session": "ses",
    "schedule": "dep",
    "attachment": "att",
}
_NUL = re.compile(r"(?<!\\)(?:\\\\)*\\u0000")
_decode = msgspec.json.Decoder(FileLine).decode


def read_line(number: int, source: str, now: datetime) -> tuple[str, Any, str]:
    """Returns the line's kind, its record, and that record encoded again as JSON."""
    try:
        line = _decode(source)
        kinds = [kind for kind in FileLine.__struct_fields__ if getattr(line, kind) is not None]
        if len(kinds) != 1:
            raise bad_line(number, "A line holds exactly one record.")
        record = getattr(line, kinds[0])
        if kinds[0] in EXPORTED:
            record = msgspec.convert(record, EXPORTED[kinds[0]][0], from_attributes=True)
        encoded = msgspec.json.encode(record).decode()
    except (ValueError, RecursionError) as error:
        raise bad_line(number, f"This is not a record: {text.make_storable(str(error), 300)}.") from None
    if "\\u0000" in encoded and _NUL.search(encoded):
        raise bad_line(number, "It holds a NUL. Remove it.")
    try:
        if kinds[0] in _PREFIXES:
            _check_id(record.id, _PREFIXES[kinds[0]])
        _check(record, now)
    except Refusal as refusal:
        raise bad_line(number, refusal) from None
    return kinds[0], record, encoded


def _check(record: object, now: datetime) -> None:
    match record:
        case Event():
            _check_id(record.board_id, "brd")
            _check_times(record.at)
            _require(0 < record.number < 2**53, "Events are numbered from 1.")
            _require((record.card_id is None) == (record.snapshot is None), "A card's event has its snapshot.")
            for change in record.changes:
                for value in change.before, change.after:
                    if value and not isinstance(value, str):  # `read_line` has checked the line's strings as a whole.
                        text.check_json("change", value, text.METADATA_DEPTH)
            if record.snapshot:
                _check_counts(record.snapshot.number, record.snapshot.version)
                check_range("priority", record.snapshot.priority, -(2**31), 2**31 - 1)
        case Card():
            _check_card(record)
            _check_times(record.updated_at, record.expires_at, record.retry_at)
            _check_state(record)
        case NewCard():
            _check_card(record)
            text.check_filled("key", record.key, text.PROSE)
            for comment in record.comments:
                text.check_filled("comment", comment, text.PROSE)
        case Comment():
            text.check_filled("body", record.body, text.PROSE)
            _check_times(record.created_at, record.delivered_at)
            text.check_count("attachment_ids", record.attachment_ids or (), MOST_ATTACHMENTS)
            for attachment_id in record.attachment_ids or ():
                _check_id(attachment_id, "att")
        case Attachment():
            check_name(record.name)
            check_size(record.size)
            _require(record.is_stored, "An exported attachment has the state STORED.")
            _check_counts(record.size)
            _check_times(record.created_at)
            if record.root_id is not None:
                _check_id(record.root_id, "ses")
        case AttachmentChunk():
            _check_id(record.attachment_id, "att")
            check_range("number", record.number, 0, MOST_BYTES // CHUNK_BYTES - 1)
            _require(0 < len(record.data) <= CHUNK_BYTES, f"A chunk has 1 to {CHUNK_BYTES:,} bytes.")
        case Board():
            check_range("max_wakes", record.max_wakes, 1, MOST_WAKES)
            check_range("max_cards", record.max_cards, 1, MOST_CARDS)
            _check_times(record.created_at, record.digest.due_at, *record.out_of_budget.values())
            if record.gating:
                policy = record.gating.policy
                policy_from(msgspec.structs.asdict(policy) | {"thresholds": msgspec.to_builtins(policy.thresholds)})
                _check_times(record.gating.next_expiry)
        case Agent():
            text.check_filled("name", record.name, text.NAME)
            _require(record.name.isprintable(), "A name is one line, with no control or invisible characters.")
            text.check_text("description", record.description, text.PROSE)
            _check_times(record.created_at, record.deleted_at)
            retries_from(record.retries)
            colleagues_from(msgspec.structs.asdict(record.colleagues))
            budget_from(msgspec.structs.asdict(record.budget) if record.budget else {})
        case Note():
            _check_id(record.notebook_id, "brd")
            _check_id(record.session_id, "ses")
            _check_id(record.root_id, "ses")
            _require(0 < record.number < 2**31, "Notes are numbered from 1.")
            NoteDraft.checked(record.text, record.kind, record.tags)
            _check_times(record.created_at)
        case Charge():
            _check_id(record.session_id, "ses")
            _require(min(record.tokens, record.micro_usd) >= 0, "Usage cannot be negative.")
        case Session():
            _check_session(record, now)
        case Schedule():
            timing.clean_cron(record.cron, now)
            _require(timing.clean_timezone(record.timezone) == record.timezone, "Its time zone is misspelled.")
            text.check_filled("prompt", record.prompt, text.PROSE)
            _check_times(record.created_at, record.last_fired_at, record.next_fire_at)
        case Header():
            _require(record.format == FORMAT, f"The file has format {record.format}, and this server reads {FORMAT}.")


def _check_card(card: Card | NewCard) -> None:
    blockers = card.blockers if isinstance(card, Card) else card.blocked_by
    Draft(title=card.title, body=card.body, blocked_by=blockers, labels=card.labels).check()
    if isinstance(card, NewCard):
        text.check_metadata(card.metadata)
        _require(not card.cancelled or card.status is CardStatus.DONE, "A cancelled card has the status DONE.")
        if card.parked_because is not None:
            _require(card.status is CardStatus.BLOCKED, "Only a blocked card can be parked.")
            text.check_filled("parked_because", card.parked_because, text.PROSE)
    else:  # Stored metadata can read back longer than it was written, such as with 1e308 spelled out.
        text.check_json("metadata", card.metadata, text.METADATA_DEPTH)
    text.check_text("note", card.note, text.PROSE)
    _check_times(card.created_at, card.started_at, card.completed_at)


def _check_state(card: Card) -> None:
    done, blocked = card.status is CardStatus.DONE, card.status is CardStatus.BLOCKED
    _require(done == (card.outcome is not None), "A card has an outcome exactly when it is done.")
    _require(not done or card.note is not None, "A done card needs a note.")
    _require(bool(card.parked or card.blocked_by) or not blocked, "A blocked card is parked or has an open blocker.")
    _require(blocked or not card.parked, "Only a blocked card can be parked.")
    _require(card.parked or not card.question, "Only a parked card can have a question.")
    if card.question:
        text.check_filled("question", card.question.text, LONGEST_QUESTION)
        clean_options(card.question.options)
        _check_id(card.question.comment_id, "bcm")
        _check_times(card.question.asked_at)
    if card.replies:
        for reply_ids in (card.replies.unread_ids, card.replies.briefed_ids):
            text.check_count("replies", reply_ids, 2 * MOST_UNREAD)  # A failed run can give some back.
            for reply_id in reply_ids:
                _check_id(reply_id, "bcm")
    _check_counts(card.version, card.wake_count, card.cards_below, card.progress_wakes)
    if card.recovery:
        _check_counts(card.recovery.free_restarts, *card.recovery.retries_used.values())
        _check_times(card.recovery.cooling_since, card.recovery.failed_at)
    if card.source:
        check_source(card.source)
    if card.change:
        _check_change(card, card.change)
    for blocker in card.blockers:
        _check_id(blocker, "crd")
    if card.gate:
        _check_counts(card.gate.revision, card.gate.retries, *(review.revision for review in card.gate.reviews))
        check_allowances(card.gate.budget_tokens, card.gate.deadline_seconds)
        for root_id in card.gate.trees:
            _check_id(root_id, "ses")
        _check_times(card.gate.deadline, card.gate.deadline_stopped_at, card.gate.submitted_at)


def _check_change(card: Card, change: Change) -> None:
    """Its commits reach git's command line on a gateway, so they must be nothing but ids."""
    for commit in (change.base, change.head, change.landed_head, change.landed_as, *change.reserved_as):
        _require(commit is None or is_commit_id(commit), "A change names a commit by something other than its id.")
    _require(not card.handed_in or card.status is CardStatus.DOING, "A card that is handed in is in doing.")
    is_queued = change.state not in (ChangeState.OPEN, ChangeState.LANDED)
    _require(is_queued == (card.handed_in and not change.running), "A change is queued exactly when it is handed in.")
    _require(not is_queued or None not in (change.queue, change.base, change.head), "A queued change has its commits.")
    _require(is_queued or not change.reserved, "Only a queued change can be reserved.")
    _check_counts(change.conflicts, change.file_count)
    _check_counts(*(lines or 0 for file in change.files for lines in (file.added, file.removed)))
    text.check_count("files", change.files, MOST_FILES)
    _check_times(change.handed_in_at)


def _check_session(session: Session, now: datetime) -> None:
    ended = not session.live and session.status not in (SessionStatus.QUEUED, SessionStatus.RUNNING)
    _require(ended, "An exported session has ended.")
    _require(
        session == session_without_run_state(session, now),
        "An exported session has no token, lease, message or result.",
    )
    for relative in (session.root_id, session.parent_id or session.root_id):
        _check_id(relative, "ses")
    check_range("tokens", session.tokens, 0, MOST_USAGE)
    check_range("micro_usd", session.micro_usd, 0, MOST_USAGE)
    text.check_metadata(session.metadata)
    text.check_text("subject", session.subject, text.KEY)
    _check_times(session.created_at, session.started_at, session.ended_at)


def _check_id(value: str, prefix: str) -> None:
    if not (value.startswith(prefix) and ID.fullmatch(value)):
        raise InvalidInput(f"{text.quoted(value)} is not a {prefix}_ id.", "records")


def _check_counts(*counts: int) -> None:
    """The limit leaves room for a count to grow before it passes the API's largest integer."""
    _require(all(0 <= count < 2**30 for count in counts), "A count is negative, or too large to be true.")


def _check_times(*moments: datetime | None) -> None:
    for moment in moments:
        if moment and not (moment.tzinfo and 1900 < moment.year < 9000):
            raise InvalidInput(f"{moment.isoformat()} needs a time zone, and a year from 1901 to 8999.", "records")


def _require(sound: bool, rule: str) -> None:
    if not sound:
        raise InvalidInput(rule, "records")
