from tortoise import Model, fields

from wakeboard.models.storage.columns import json, moment, primary_id, text, texts


class SessionRow(Model):
    id = primary_id()
    organization_id = text()
    agent_id = text()
    agent = text()
    status = text()
    cause = text()
    message = text(null=True)
    metadata = json()
    board_id = text(null=True)
    card_id = text(null=True)
    later_card_id = text(null=True)
    held_cards = texts()
    parent_id = text(null=True)
    root_id = text()
    root_agent_id = text()
    depth = fields.IntField()
    tree_size = fields.IntField()
    has_children = fields.BooleanField()
    labels = texts()
    shadow = fields.BooleanField()
    subject = text(null=True)
    started_by = text(null=True)
    attempt = text(null=True)
    token_hash = text(null=True)
    lease_until = moment(null=True)
    stop_reason = text(null=True)
    result = text(null=True)
    tokens = fields.BigIntField()
    micro_usd = fields.BigIntField()
    answer_tokens = fields.BigIntField()
    answer_micro_usd = fields.BigIntField()
    questions_asked = fields.IntField()
    questions_received = fields.IntField()
    created_at = moment()
    started_at = moment(null=True)
    ended_at = moment(null=True)

    class Meta:
        table = "sessions"
        indexes = (("organization_id", "id"), ("agent_id", "id"), ("card_id", "id"), ("root_id", "id"))
