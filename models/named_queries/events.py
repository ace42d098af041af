from wakeboard.models.records.event import Event
from wakeboard.models.storage.query import NamedQuery

# A trigger stores a long note only in the event that brought it. In the snapshots that follow, `note_in` has that
# event's number. Read events from this, in place of the table, to have the note put back.
_SNAPSHOT = """CASE WHEN snapshot ? 'note_in' THEN snapshot || jsonb_build_object('note', (
                   SELECT earlier.snapshot->'note' FROM events earlier
                   WHERE card_id = stored.card_id AND number = (stored.snapshot->'note_in')::bigint))
               ELSE snapshot END"""
_OTHER_COLUMNS = ", ".join(field for field in Event.__struct_fields__ if field != "snapshot")
WHOLE_EVENTS = f"(SELECT {_OTHER_COLUMNS}, {_SNAPSHOT} AS snapshot FROM events stored) events"

EVENTS_AFTER = NamedQuery(
    Event,
    f"SELECT * FROM {WHOLE_EVENTS} WHERE board_id = wanted.board AND number > wanted.after"
    " ORDER BY number LIMIT wanted.size",
    board="text",
    after="bigint",
    size="int",
)
CARD_EVENTS_AFTER = NamedQuery(
    Event,
    f"SELECT * FROM {WHOLE_EVENTS} WHERE card_id = wanted.card AND number > wanted.after"
    " ORDER BY number LIMIT wanted.size",
    card="text",
    after="bigint",
    size="int",
)
CARD_EVENTS_BEFORE = NamedQuery(
    Event,
    f"SELECT * FROM {WHOLE_EVENTS} WHERE card_id = wanted.card AND number > wanted.after AND number < wanted.before"
    " ORDER BY number DESC LIMIT wanted.size",
    card="text",
    after="bigint",
    before="bigint",
    size="int",
)
