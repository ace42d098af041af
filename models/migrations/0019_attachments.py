from tortoise import fields, migrations
from tortoise.contrib.postgres.fields import ArrayField
from tortoise.fields.base import OnDelete
from tortoise.indexes import Index
from tortoise.migrations import operations as ops

SQL = """
-- Most files are compressed already, and trying again would take longer than the rest of an upload.
ALTER TABLE attachment_chunks ALTER data SET STORAGE EXTERNAL;
CREATE INDEX attachments_unsettled ON attachments (created_at) WHERE state <> 'STORED';
"""


class Migration(migrations.Migration):
    dependencies = [("wakeboard", "0018_archiving_and_note_reads")]

    initial = False

    operations = [
        ops.CreateModel(
            name="AttachmentRow",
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
                (
                    "card",
                    fields.ForeignKeyField(
                        "wakeboard.CardRow",
                        source_field="card_id",
                        db_constraint=False,
                        to_field="id",
                        related_name=False,
                        on_delete=OnDelete.NO_ACTION,
                    ),
                ),
                ("name", fields.TextField(unique=False)),
                ("size", fields.IntField()),
                ("state", fields.TextField(unique=False)),
                ("number", fields.BigIntField()),
                ("kind", fields.TextField(unique=False)),
                ("sha256", fields.TextField(unique=False)),
                ("author_id", fields.TextField(unique=False)),
                ("author_name", fields.TextField(unique=False)),
                (
                    "root",
                    fields.ForeignKeyField(
                        "wakeboard.SessionRow",
                        source_field="root_id",
                        null=True,
                        db_constraint=False,
                        to_field="id",
                        related_name=False,
                        on_delete=OnDelete.NO_ACTION,
                    ),
                ),
                ("labels", ArrayField(element_type="TEXT")),
                ("created_at", fields.DatetimeField(auto_now=False, auto_now_add=False)),
            ],
            options={
                "table": "attachments",
                "app": "wakeboard",
                "indexes": [
                    Index(fields=["card_id"]),
                    Index(fields=["board_id", "id"]),
                    Index(fields=["root_id"]),
                    Index(fields=["organization_id", "created_at"]),
                ],
                "pk_attr": "id",
            },
            bases=["Model"],
        ),
        ops.CreateModel(
            name="AttachmentChunkRow",
            fields=[
                ("id", fields.BigIntField(generated=True, primary_key=True, unique=True, db_index=True)),
                (
                    "attachment",
                    fields.ForeignKeyField(
                        "wakeboard.AttachmentRow",
                        source_field="attachment_id",
                        db_constraint=True,
                        to_field="id",
                        related_name=False,
                        on_delete=OnDelete.CASCADE,
                    ),
                ),
                ("number", fields.IntField()),
                ("data", fields.BinaryField()),
            ],
            options={
                "table": "attachment_chunks",
                "app": "wakeboard",
                "unique_together": (("attachment_id", "number"),),
                "pk_attr": "id",
            },
            bases=["Model"],
        ),
        ops.AddField(
            model_name="CommentRow",
            name="attachment_ids",
            field=ArrayField(null=True, element_type="TEXT"),
        ),
        ops.RunSQL(SQL),
    ]
