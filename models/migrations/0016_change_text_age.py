from tortoise import fields, migrations
from tortoise.fields.db_defaults import Now
from tortoise.indexes import Index
from tortoise.migrations import operations as ops


class Migration(migrations.Migration):
    dependencies = [("wakeboard", "0015_park_reasons")]

    initial = False

    operations = [
        ops.AddField(
            model_name="ChangeTextRow",
            name="created_at",
            field=fields.DatetimeField(db_default=Now(), auto_now=False, auto_now_add=False),
        ),
        ops.AddIndex(
            model_name="ChangeTextRow",
            index=Index(fields=["organization_id", "created_at"]),
        ),
    ]
