"""Syncs, and the source of each card that one has made."""

import functools
from json import dumps, loads

from tortoise import fields, migrations
from tortoise.fields.base import OnDelete
from tortoise.indexes import Index
from tortoise.migrations import operations as ops

INDEXES = """
CREATE INDEX cards_by_source ON cards (organization_id, (source->>'key')) WHERE source IS NOT NULL;
CREATE INDEX cards_result_unsent ON cards (organization_id, (source->>'sync'), completed_at)
    WHERE source IS NOT NULL AND status = 'DONE' AND source->>'reported' IS NULL;
"""


class Migration(migrations.Migration):
    dependencies = [("wakeboard", "0019_attachments")]

    initial = False

    operations = [
        ops.CreateModel(
            name="SyncRow",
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
                ("problems", fields.JSONField(encoder=functools.partial(dumps, separators=(",", ":")), decoder=loads)),
            ],
            options={
                "table": "syncs",
                "app": "wakeboard",
                "indexes": [Index(fields=["organization_id", "id"])],
                "pk_attr": "id",
            },
            bases=["Model"],
        ),
        ops.AddField(
            model_name="CardRow",
            name="source",
            field=fields.JSONField(null=True, encoder=functools.partial(dumps, separators=(",", ":")), decoder=loads),
        ),
        ops.RunSQL(INDEXES),
    ]
