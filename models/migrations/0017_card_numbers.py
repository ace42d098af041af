"""A board counts its cards. Those that it has keep their numbers, and the next follows the highest."""

from tortoise import fields, migrations
from tortoise.migrations import operations as ops

START_COUNTING = """
UPDATE boards SET last_card = (SELECT coalesce(max(number), 0) FROM cards WHERE board_id = boards.id)
"""


class Migration(migrations.Migration):
    dependencies = [("wakeboard", "0016_change_text_age")]

    initial = False

    operations = [
        ops.AddField(
            model_name="BoardRow",
            name="last_card",
            field=fields.BigIntField(db_default=0),
        ),
        ops.RunSQL(START_COUNTING),
    ]
