from wakeboard.models.records.session import Session
from wakeboard.models.storage.changes import Key
from wakeboard.models.storage.query import NamedQuery

SESSION = NamedQuery(Session, "SELECT * FROM sessions WHERE id = wanted.id", id="text")
TREE = NamedQuery(Session, "SELECT * FROM sessions WHERE root_id = wanted.root ORDER BY id", root="text")
# The live sessions that draw on an agent's budget. Each half has an index that leaves out the ended ones.
PAID_BY = NamedQuery(
    Session,
    """SELECT * FROM sessions WHERE status = 'QUEUED' AND organization_id = wanted.organization
                                AND wanted.agent = ANY(ARRAY[agent_id, root_agent_id])
       UNION ALL
       SELECT * FROM sessions WHERE status = 'RUNNING' AND wanted.agent = ANY(ARRAY[agent_id, root_agent_id])""",
    organization="text",
    agent="text",
)
LIVE_SESSIONS_ON = NamedQuery(
    Session, "SELECT * FROM sessions WHERE card_id = wanted.card AND ended_at IS NULL", card="text"
)


# The keys under which `uow.find_by` finds a session, for TREE and for LIVE_SESSIONS_ON.
def by_root(session: Session) -> list[Key]:
    return [(session.root_id,)]


def live_by_card(session: Session) -> list[Key]:
    return [(card_id,) for card_id in {session.card_id, session.later_card_id} if card_id and session.live]
