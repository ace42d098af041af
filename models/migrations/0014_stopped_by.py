"""Who stopped a run."""

from tortoise import fields, migrations
from tortoise.migrations import operations as ops


class Migration(migrations.Migration):
    dependencies = [("wakeboard", "0013_needs_you")]

    initial = False

    operations = [
        ops.AddField(
            model_name="SessionRow",
            name="stopped_by",
            field=fields.TextField(null=True, unique=False),
        ),
    ]
