from tortoise import fields, migrations
from tortoise.fields.base import OnDelete
from tortoise.indexes import Index
from tortoise.migrations import operations as ops


class Migration(migrations.Migration):
    dependencies = [("wakeboard", "0010_replies")]

    initial = False

    operations = [
        ops.CreateModel(
            name="OutputEntryRow",
            fields=[
                ("id", fields.BigIntField(generated=True, primary_key=True, unique=True, db_index=True)),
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
                    "session",
                    fields.ForeignKeyField(
                        "wakeboard.SessionRow",
                        source_field="session_id",
                        db_constraint=False,
                        to_field="id",
                        related_name=False,
                        on_delete=OnDelete.NO_ACTION,
                    ),
                ),
                ("number", fields.BigIntField()),
                ("kind", fields.TextField(unique=False)),
                ("text", fields.TextField(unique=False)),
                ("tool", fields.TextField(null=True, unique=False)),
                ("size_so_far", fields.BigIntField()),
                ("at", fields.DatetimeField(auto_now=False, auto_now_add=False)),
            ],
            options={
                "table": "output_entries",
                "app": "wakeboard",
                "unique_together": (("session_id", "number"),),
                "pk_attr": "id",
            },
            bases=["Model"],
        ),
        ops.CreateModel(
            name="OutputRow",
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
                ("version", fields.BigIntField()),
                ("last_number", fields.BigIntField()),
                ("size", fields.BigIntField()),
                ("sent_by_gateway", fields.BigIntField()),
                ("sent_by_session", fields.BigIntField()),
                ("written_hour", fields.DatetimeField(null=True, auto_now=False, auto_now_add=False)),
                ("erased", fields.BooleanField()),
            ],
            options={
                "table": "outputs",
                "app": "wakeboard",
                "indexes": [Index(fields=["organization_id", "written_hour"])],
                "pk_attr": "id",
            },
            bases=["Model"],
        ),
        ops.AddField(
            model_name="PolicyRow",
            name="output_days",
            field=fields.IntField(null=True),
        ),
    ]
