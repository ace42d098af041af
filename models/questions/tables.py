from tortoise import Model, fields

from wakeboard.models.storage.columns import moment, primary_id
from wakeboard.models.storage.columns import text as text_column


class QuestionRow(Model):
    id = primary_id()
    organization_id = text_column()
    guard_id = text_column()
    from_session_id = text_column()
    from_root_id = text_column()
    from_agent = text_column()
    to_session_id = text_column()
    to_root_id = text_column()
    to_agent = text_column()
    turn = fields.IntField()
    status = text_column()
    text = text_column()
    answer = text_column(null=True)
    tokens = fields.BigIntField()
    micro_usd = fields.BigIntField()
    created_at = moment()
    expires_at = moment()
    closed_at = moment(null=True)

    class Meta:
        table = "questions"
        indexes = (
            ("from_root_id", "from_session_id"),
            ("to_root_id", "to_session_id"),
            ("organization_id", "created_at"),
        )
