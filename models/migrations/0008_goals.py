"""The card limit with its counts, and the index by which children are found."""

from tortoise import fields, migrations
from tortoise.migrations import operations as ops


class Migration(migrations.Migration):
    dependencies = [("wakeboard", "0007_shared_notes")]

    initial = False

    operations = [
        ops.AddField(
            model_name="BoardRow",
            name="max_cards",
            field=fields.IntField(db_default=500),
        ),
        ops.AddField(
            model_name="CardRow",
            name="cards_below",
            field=fields.IntField(db_default=0),
        ),
        ops.AddField(
            model_name="SessionRow",
            name="cards_created",
            field=fields.IntField(db_default=0),
        ),
        ops.RunSQL("CREATE INDEX cards_children ON cards (parent_id, number) WHERE parent_id IS NOT NULL"),
    ]
