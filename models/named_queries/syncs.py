from wakeboard.models.records.card import Card
from wakeboard.models.records.sync import Sync
from wakeboard.models.storage.query import NamedQuery

SYNC = NamedQuery(Sync, "SELECT * FROM syncs WHERE id = wanted.id", id="text")
SYNCS = NamedQuery(Sync, "SELECT * FROM syncs WHERE organization_id = wanted.id", id="text")
CARD_FOR_SOURCE = NamedQuery(
    Card,
    """SELECT * FROM cards WHERE source IS NOT NULL AND organization_id = wanted.organization
        AND source->>'key' = wanted.key ORDER BY id LIMIT 1""",
    organization="text",
    key="text",
)
