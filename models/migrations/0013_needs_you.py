"""The indexes behind Needs you and the report, and what each receiver of notifications has been told."""

import functools
from json import dumps, loads

from tortoise import fields, migrations
from tortoise.fields.base import OnDelete
from tortoise.indexes import Index
from tortoise.migrations import operations as ops

SQL = """
CREATE INDEX cards_stopped ON cards (organization_id, (parked_because IS NULL OR question IS NOT NULL), id)
    WHERE status <> 'DONE' AND (parked_because IS NOT NULL OR deleted_assignee IS NOT NULL
        OR (status = 'DOING' AND in_flight AND session_id IS NULL)
        OR (gate->>'stage' = 'BACKLOG' AND assignee IS NOT NULL));
CREATE INDEX cards_unassigned ON cards (board_id) WHERE assignee IS NULL AND status <> 'DONE';
CREATE INDEX sessions_ended ON sessions (organization_id, ended_at) WHERE ended_at IS NOT NULL;
"""


class Migration(migrations.Migration):
    dependencies = [("wakeboard", "0012_landing")]

    initial = False

    operations = [
        ops.CreateModel(
            name="NotifierRow",
            fields=[
                ("id", fields.CharField(primary_key=True, unique=True, db_index=True, max_length=64)),
                ("holder", fields.TextField(null=True, unique=False)),
                ("held_until", fields.DatetimeField(null=True, auto_now=False, auto_now_add=False)),
                (
                    "organization",
                    fields.ForeignKeyField(
                        "wakeboard.OrganizationRow",
                        source_field="organization_id",
                        db_constraint=True,
                        to_field="id",
                        related_name=False,
                        on_delete=OnDelete.NO_ACTION,
                    ),
                ),
                ("name", fields.TextField(unique=False)),
                ("announced", fields.JSONField(encoder=functools.partial(dumps, separators=(",", ":")), decoder=loads)),
            ],
            options={
                "table": "notifiers",
                "app": "wakeboard",
                "indexes": [Index(fields=["organization_id", "id"])],
                "pk_attr": "id",
            },
            bases=["Model"],
        ),
        ops.RunSQL(SQL),
    ]
