"""Cards that were parked before the reason was kept get it, where it lets them come back by themselves."""

from tortoise import migrations
from tortoise.migrations import operations as ops

# A card's last move says why it is parked. If a blocker was cancelled while it was parked already, that was no move.
# `retry_at` has the clock look at the budget at once. A standing card needs neither, as its schedule restarts it.
NAME_THE_REASONS = """
WITH parked AS (
    SELECT id, CASE
        WHEN parked_because LIKE 'It waited on %, which was cancelled.%' AND last_move.reason = 'blocker_cancelled'
            THEN 'BLOCKER_CANCELLED'
        WHEN parked_because LIKE 'It cannot start, as its assignee is over budget.%'
            OR parked_because LIKE 'Session % ended (over_budget) with this card still %' THEN 'OVER_BUDGET'
        END AS reason
    FROM cards, LATERAL (
        SELECT reason FROM events WHERE card_id = cards.id AND kind = 'MOVED' ORDER BY number DESC LIMIT 1
    ) last_move
    WHERE parked_because IS NOT NULL AND park_reason IS NULL AND schedule_id IS NULL AND NOT at_wake_limit
), named AS (
    UPDATE cards SET park_reason = reason, retry_at = CASE reason WHEN 'OVER_BUDGET' THEN now() END
    FROM parked WHERE cards.id = parked.id AND reason IS NOT NULL RETURNING board_id, reason
)
UPDATE boards SET next_retry_at = least(next_retry_at, now()), sweep_at = least(sweep_at, now())
WHERE id IN (SELECT board_id FROM named WHERE reason = 'OVER_BUDGET')
"""


class Migration(migrations.Migration):
    dependencies = [("wakeboard", "0014_stopped_by")]

    initial = False

    operations = [ops.RunSQL(NAME_THE_REASONS)]
