from wakeboard.models.records.question import Question, QuestionStatus
from wakeboard.models.records.session import Session
from wakeboard.models.storage.query import NamedQuery
from wakeboard.models.storage.rows import Row


class QuestionState(Row, frozen=True):
    """What an asker polls while it waits. It leaves out the question's text, which may be long."""

    status: QuestionStatus
    # Whether the asker or the colleague has ended.
    a_party_ended: bool


QUESTION = NamedQuery(Question, "SELECT * FROM questions WHERE id = wanted.id", id="text")
QUESTION_STATE = NamedQuery(
    QuestionState,
    """SELECT status, coalesce((SELECT ended_at FROM sessions WHERE id = q.from_session_id),
                               (SELECT ended_at FROM sessions WHERE id = q.to_session_id)) IS NOT NULL AS a_party_ended
       FROM questions q WHERE id = wanted.id""",
    id="text",
)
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
