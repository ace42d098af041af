from datetime import datetime

from wakeboard.models.records.question import Question, QuestionStatus
from wakeboard.models.records.session import Session
from wakeboard.models.storage.query import NamedQuery
from wakeboard.models.storage.rows import Row


class Standing(Row, frozen=True):
    """The little that someone who waits on a question needs to read again and again."""

    id: str
    guard_id: str
    status: QuestionStatus
    expires_at: datetime
    # Whether the asker or the colleague has ended.
    deserted: bool


QUESTION = NamedQuery(Question, "SELECT * FROM questions WHERE id = wanted.id", id="text")
STANDING_SQL = """SELECT q.id, q.guard_id, q.status, q.expires_at,
    coalesce((SELECT ended_at FROM sessions WHERE id = q.from_session_id),
             (SELECT ended_at FROM sessions WHERE id = q.to_session_id)) IS NOT NULL AS deserted
    FROM questions q"""
STANDING = NamedQuery(Standing, f"{STANDING_SQL} WHERE q.id = wanted.id", id="text")
RUNNING_IN_TREE = NamedQuery(
    Session, "SELECT * FROM sessions WHERE root_id = wanted.root AND status = 'RUNNING'", root="text"
)
RUNNING_CREW = NamedQuery(
    Session,
    """SELECT s.* FROM agents a JOIN sessions s ON s.agent_id = a.id AND s.status = 'RUNNING'
       WHERE a.organization_id = wanted.organization AND a.colleagues -> 'crew' = 'true'
       AND s.board_id = wanted.board""",
    organization="text",
    board="text",
)
