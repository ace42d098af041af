"""What cooldowns and retries keep, and why a card is parked or woken."""

import functools
from json import dumps, loads

from tortoise import fields, migrations
from tortoise.migrations import operations as ops


class Migration(migrations.Migration):
    dependencies = [("wakeboard", "0008_goals")]

    initial = False

    operations = [
        ops.AddField(
            model_name="AgentRow",
            name="retries",
            field=fields.IntField(db_default=0),
        ),
        ops.AddField(
            model_name="BoardRow",
            name="cooldowns",
            field=fields.JSONField(
                db_default={}, encoder=functools.partial(dumps, separators=(",", ":")), decoder=loads
            ),
        ),
        ops.AddField(
            model_name="BoardRow",
            name="failed_cards",
            field=fields.JSONField(
                db_default={}, encoder=functools.partial(dumps, separators=(",", ":")), decoder=loads
            ),
        ),
        ops.AddField(
            model_name="BoardRow",
            name="next_retry_at",
            field=fields.DatetimeField(null=True, auto_now=False, auto_now_add=False),
        ),
        ops.AddField(
            model_name="CardRow",
            name="park_reason",
            field=fields.TextField(null=True, unique=False),
        ),
        ops.AddField(
            model_name="CardRow",
            name="progress_wakes",
            field=fields.IntField(db_default=0),
        ),
        ops.AddField(
            model_name="CardRow",
            name="recovery",
            field=fields.JSONField(null=True, encoder=functools.partial(dumps, separators=(",", ":")), decoder=loads),
        ),
        ops.AddField(
            model_name="CardRow",
            name="retry_at",
            field=fields.DatetimeField(null=True, auto_now=False, auto_now_add=False),
        ),
        ops.AddField(
            model_name="CardRow",
            name="wake_reason",
            field=fields.TextField(null=True, unique=False),
        ),
        ops.AddField(
            model_name="SessionRow",
            name="wake_reason",
            field=fields.TextField(null=True, unique=False),
        ),
        ops.RunSQL("CREATE INDEX cards_retrying ON cards (board_id, retry_at) WHERE retry_at IS NOT NULL"),
    ]
