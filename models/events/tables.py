from tortoise import Model, fields

from wakeboard.models.storage.columns import json, moment, text, texts


class EventRow(Model):
    id = fields.BigIntField(primary_key=True)
    board_id = text()
    number = fields.BigIntField()
    era = text()
    kind = text()
    reason = text(null=True)
    actor_id = text()
    actor_name = text()
    at = moment()
    card_id = text(null=True)
    comment_id = text(null=True)
    session_id = text(null=True)
    snapshot = json(null=True)
    changes = json()
    attempt = json(null=True)
    affected_ids = texts()
    affects = texts()

    class Meta:
        table = "events"
        unique_together = (("board_id", "number"),)
        indexes = (("card_id", "number"),)
