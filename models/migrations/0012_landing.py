import functools
from json import dumps, loads

from tortoise import fields, migrations
from tortoise.fields.base import OnDelete
from tortoise.indexes import Index
from tortoise.migrations import operations as ops

SQL = """
CREATE INDEX cards_handed_in ON cards (organization_id, (change->>'queue')) WHERE change->>'handed_in_at' IS NOT NULL;
ALTER TABLE cards ADD CONSTRAINT cards_handed_in_is_doing CHECK (change->>'handed_in_at' IS NULL OR status = 'DOING');
"""


class Migration(migrations.Migration):
    dependencies = [("wakeboard", "0011_output")]

    initial = False

    operations = [
        ops.CreateModel(
            name="ChangeTextRow",
            fields=[
                ("id", fields.CharField(primary_key=True, unique=True, db_index=True, max_length=64)),
                (
                    "organization",
                    fields.ForeignKeyField(
                        "wakeboard.OrganizationRow",
                        source_field="organization_id",
                        db_constraint=False,
                        to_field="id",
                        related_name=False,
                        on_delete=OnDelete.NO_ACTION,
                    ),
                ),
                (
                    "board",
                    fields.ForeignKeyField(
                        "wakeboard.BoardRow",
                        source_field="board_id",
                        db_constraint=True,
                        to_field="id",
                        related_name=False,
                        on_delete=OnDelete.NO_ACTION,
                    ),
                ),
                ("text", fields.TextField(unique=False)),
            ],
            options={"table": "change_texts", "app": "wakeboard", "pk_attr": "id"},
            bases=["Model"],
        ),
        ops.CreateModel(
            name="LandingQueueRow",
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
                (
                    "held",
                    fields.JSONField(null=True, encoder=functools.partial(dumps, separators=(",", ":")), decoder=loads),
                ),
                (
                    "mending_card",
                    fields.ForeignKeyField(
                        "wakeboard.CardRow",
                        source_field="mending_card_id",
                        null=True,
                        db_constraint=False,
                        to_field="id",
                        related_name=False,
                        on_delete=OnDelete.NO_ACTION,
                    ),
                ),
            ],
            options={
                "table": "landing_queues",
                "app": "wakeboard",
                "indexes": [Index(fields=["organization_id", "id"])],
                "pk_attr": "id",
            },
            bases=["Model"],
        ),
        ops.AddField(
            model_name="CardRow",
            name="change",
            field=fields.JSONField(null=True, encoder=functools.partial(dumps, separators=(",", ":")), decoder=loads),
        ),
        ops.RunSQL(SQL),
    ]
