from wakeboard.models.records.event import Event
from wakeboard.models.storage.query import NamedQuery

EVENTS_AFTER = NamedQuery(
    Event,
    "SELECT * FROM events WHERE board_id = wanted.board AND number > wanted.after ORDER BY number LIMIT wanted.size",
    board="text",
    after="bigint",
    size="int",
)
CARD_EVENTS_AFTER = NamedQuery(
    Event,
    "SELECT * FROM events WHERE card_id = wanted.card AND number > wanted.after ORDER BY number LIMIT wanted.size",
    card="text",
    after="bigint",
    size="int",
)
