from wakeboard.models.records.schedule import Schedule
from wakeboard.models.storage.query import NamedQuery

SCHEDULE = NamedQuery(Schedule, "SELECT * FROM schedules WHERE id = wanted.id", id="text")
KEYED = NamedQuery(
    Schedule,
    "SELECT * FROM schedules WHERE organization_id = wanted.organization AND key = wanted.key",
    organization="text",
    key="text",
)
SCHEDULES_OF = NamedQuery(
    Schedule, "SELECT * FROM schedules WHERE agent_id = wanted.agent AND deleted_at IS NULL", agent="text"
)
