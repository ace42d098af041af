from wakeboard.models.records.card import Card
from wakeboard.models.storage.query import NamedQuery

CARD = NamedQuery(Card, "SELECT * FROM cards WHERE id = wanted.id", id="text")
IN_FLIGHT = NamedQuery(
    Card,
    "SELECT * FROM cards WHERE board_id = wanted.board AND assignee = wanted.agent AND in_flight",
    board="text",
    agent="text",
)
DEPENDENTS = NamedQuery(
    Card,
    "SELECT * FROM cards WHERE blockers <> '{}' AND blockers @> ARRAY[wanted.card] AND status <> 'DONE'",
    card="text",
)
OPEN_CARDS_OF = NamedQuery(
    Card,
    """SELECT * FROM cards
       WHERE board_id = wanted.board AND assignee = wanted.agent AND status IN ('TODO', 'DOING', 'BLOCKED')""",
    board="text",
    agent="text",
)


def best_cards(ready: str) -> NamedQuery[Card]:
    """The best card that meets the condition, of each agent that has nothing in flight.

    It hops from agent to agent along an index, so its cost does not grow with the number of cards that wait.
    """
    return NamedQuery(
        Card,
        f"""WITH RECURSIVE best AS (
               (SELECT id, assignee FROM cards WHERE board_id = wanted.board AND {ready}
                ORDER BY assignee, priority DESC, number LIMIT 1)
               UNION ALL
               SELECT next.* FROM best, LATERAL (
                   SELECT id, assignee FROM cards WHERE board_id = wanted.board AND {ready} AND assignee > best.assignee
                   ORDER BY assignee, priority DESC, number LIMIT 1) next
           ) SELECT card.* FROM best, LATERAL (SELECT * FROM cards WHERE id = best.id OFFSET 0) card
           WHERE NOT EXISTS (
               SELECT FROM cards WHERE board_id = wanted.board AND assignee = best.assignee AND in_flight OFFSET 0)""",
        board="text",
    )


NEXT_CARDS = best_cards("ready")
NEXT_CARDS_OF = NamedQuery(
    Card,
    """SELECT * FROM cards WHERE board_id = wanted.board AND assignee = wanted.agent AND ready
       ORDER BY priority DESC, number LIMIT wanted.size""",
    board="text",
    agent="text",
    size="int",
)
UNREPORTED = NamedQuery(
    Card,
    """SELECT * FROM cards WHERE board_id = wanted.board AND unreported_since IS NOT NULL
       ORDER BY unreported_since LIMIT wanted.size""",
    board="text",
    size="int",
)
RETRYING = NamedQuery(
    Card,
    "SELECT * FROM cards WHERE board_id = wanted.board AND retry_at IS NOT NULL ORDER BY retry_at LIMIT wanted.size",
    board="text",
    size="int",
)
PARKED_FOR_BUDGET = NamedQuery(
    Card,
    """SELECT * FROM cards WHERE board_id = wanted.board AND retry_at IS NOT NULL
       AND assignee = wanted.agent AND park_reason = 'OVER_BUDGET' """,
    board="text",
    agent="text",
)
# The card on which an agent tries again after a cooldown: the best of those that have not failed, or not lately.
CARD_TO_PROBE = NamedQuery(
    Card,
    """SELECT * FROM cards WHERE board_id = wanted.board AND assignee = wanted.agent AND ready
       ORDER BY (recovery->>'failed_at')::timestamptz NULLS FIRST, priority DESC, number LIMIT 1""",
    board="text",
    agent="text",
)
