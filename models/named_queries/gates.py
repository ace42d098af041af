from wakeboard.models.named_queries.cards import best_cards
from wakeboard.models.records.card import Card
from wakeboard.models.storage.query import NamedQuery

# Those in review, and those that wait for room there.
SUBMITTED = NamedQuery(
    Card,
    """SELECT * FROM cards WHERE board_id = wanted.board AND gate IS NOT NULL
       AND gate->>'stage' IN ('IN_PROGRESS', 'IN_REVIEW') AND gate->>'submitted_at' IS NOT NULL""",
    board="text",
)
EXPIRING = NamedQuery(
    Card,
    """SELECT * FROM cards WHERE board_id = wanted.board AND expires_at IS NOT NULL
       ORDER BY expires_at LIMIT wanted.size""",
    board="text",
    size="int",
)
# Each agent's best ready card among those from before the board was gated.
NEXT_UNGATED = best_cards("ready AND gate IS NULL")
# The cards whose deadline an agent's cooldown may stop: its own that wait to start again, and those in review.
WITH_DEADLINE = NamedQuery(
    Card,
    """SELECT * FROM cards WHERE board_id = wanted.board AND gate IS NOT NULL AND gate->>'deadline' IS NOT NULL
       AND (gate->>'stage' = 'IN_REVIEW' OR (gate->>'stage' = 'PLANNED' AND assignee = wanted.agent))""",
    board="text",
    agent="text",
)
