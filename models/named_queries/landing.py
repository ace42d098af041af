from wakeboard.models.records.card import Card
from wakeboard.models.records.landing import ChangeText, LandingQueue
from wakeboard.models.storage.query import NamedQuery

QUEUE = NamedQuery(LandingQueue, "SELECT * FROM landing_queues WHERE id = wanted.id", id="text")
CHANGE_TEXT = NamedQuery(ChangeText, "SELECT * FROM change_texts WHERE id = wanted.id", id="text")

IN_QUEUE = """organization_id = wanted.organization AND change->>'queue' = wanted.queue
              AND change->>'handed_in_at' IS NOT NULL"""
# In the order in which they land. Those that are not ready to come last.
HANDED_IN = NamedQuery(
    Card,
    f"""SELECT * FROM cards WHERE {IN_QUEUE}
        ORDER BY change ? 'reserved_as' DESC, change->>'state' IN ('QUEUED', 'CHECKING') DESC, change ? 'mends' DESC,
                 change ? 'conflicts' DESC, priority DESC, (change->>'handed_in_at')::timestamptz, number
        LIMIT wanted.size""",
    organization="text",
    queue="text",
    size="int",
)
