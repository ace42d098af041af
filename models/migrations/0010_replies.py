"""Replies from people, and questions for them."""

import functools
from json import dumps, loads

from tortoise import fields, migrations
from tortoise.fields.base import OnDelete
from tortoise.migrations import operations as ops


class Migration(migrations.Migration):
    dependencies = [("wakeboard", "0009_recovery")]

    initial = False

    operations = [
        ops.AddField(
            model_name="CardRow",
            name="question",
            field=fields.JSONField(null=True, encoder=functools.partial(dumps, separators=(",", ":")), decoder=loads),
        ),
        ops.AddField(
            model_name="CardRow",
            name="replies",
            field=fields.JSONField(null=True, encoder=functools.partial(dumps, separators=(",", ":")), decoder=loads),
        ),
        ops.AddField(
            model_name="CommentRow",
            name="delivered_at",
            field=fields.DatetimeField(null=True, auto_now=False, auto_now_add=False),
        ),
        ops.AddField(
            model_name="CommentRow",
            name="is_reply",
            field=fields.BooleanField(db_default=False),
        ),
        ops.AddField(
            model_name="CommentRow",
            name="question",
            field=fields.ForeignKeyField(
                "wakeboard.CommentRow",
                source_field="question_id",
                null=True,
                db_constraint=False,
                to_field="id",
                related_name=False,
                on_delete=OnDelete.NO_ACTION,
            ),
        ),
        ops.RunSQL("CREATE INDEX cards_with_unread_replies ON cards (organization_id) WHERE replies ? 'unread_ids'"),
    ]
