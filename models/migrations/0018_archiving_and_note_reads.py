"""Archived cards leave the indexes that lists read, and get their own. Sessions keep when they read notes."""

import functools
from json import dumps, loads

from tortoise import fields, migrations
from tortoise.migrations import operations as ops

# A query for open cards need not mention the archive: PostgreSQL sees that its status or stage implies the condition.
INDEXES = """
ALTER TABLE cards ADD CONSTRAINT cards_archived_is_done CHECK (archived_at IS NULL OR status = 'DONE');
DROP INDEX cards_assigned, cards_staged;
CREATE INDEX cards_listed ON cards (board_id, status, number) WHERE status <> 'DONE' OR archived_at IS NULL;
CREATE INDEX cards_assigned ON cards (board_id, assignee, status, number)
    WHERE assignee IS NOT NULL AND (status <> 'DONE' OR archived_at IS NULL);
CREATE INDEX cards_staged ON cards (board_id, (gate->>'stage'), number)
    WHERE gate IS NOT NULL AND (gate->>'stage' <> 'DONE' OR archived_at IS NULL);
CREATE INDEX cards_archived ON cards (board_id, status, number) WHERE archived_at IS NOT NULL;
CREATE INDEX cards_archived_assigned ON cards (board_id, assignee, status, number)
    WHERE assignee IS NOT NULL AND archived_at IS NOT NULL;
"""


class Migration(migrations.Migration):
    dependencies = [("wakeboard", "0017_card_numbers")]

    initial = False

    operations = [
        ops.AddField(
            model_name="BoardRow",
            name="archived_at",
            field=fields.DatetimeField(null=True, auto_now=False, auto_now_add=False),
        ),
        ops.RemoveIndex(
            model_name="CardRow",
            name=None,
            fields=["board_id", "status", "number"],
        ),
        ops.AddField(
            model_name="CardRow",
            name="archived_at",
            field=fields.DatetimeField(null=True, auto_now=False, auto_now_add=False),
        ),
        ops.AddField(
            model_name="SessionRow",
            name="note_reads",
            field=fields.JSONField(null=True, encoder=functools.partial(dumps, separators=(",", ":")), decoder=loads),
        ),
        ops.RunSQL(INDEXES),
    ]
