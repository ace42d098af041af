from wakeboard.models.records.agent import Agent
from wakeboard.models.storage.query import NamedQuery

AGENT = NamedQuery(Agent, "SELECT * FROM agents WHERE id = wanted.id", id="text")
NAMED = NamedQuery(
    Agent,
    "SELECT * FROM agents WHERE organization_id = wanted.organization AND folded_name = wanted.name",
    organization="text",
    name="text",
)
CEO = NamedQuery(Agent, "SELECT * FROM agents WHERE organization_id = wanted.organization AND ceo", organization="text")
ROSTERS_NAMING = NamedQuery(
    Agent,
    """SELECT * FROM agents
       WHERE organization_id = wanted.organization AND roster <> '{}' AND roster @> ARRAY[wanted.name]""",
    organization="text",
    name="text",
)
# Deleted agents too, since their boards stay.
EVERY_AGENT = NamedQuery(Agent, "SELECT * FROM agents WHERE organization_id = wanted.organization", organization="text")
