from tortoise import Model, fields

from wakeboard.models.storage.columns import moment, primary_id, text


class WebhookRow(Model):
    id = primary_id()
    organization_id = text()
    board_id = text()
    name = text()
    cursor = text()
    number = fields.BigIntField()
    holder = text(null=True)
    held_until = moment(null=True)
    problem = text(null=True)
    deleted = fields.BooleanField()

    class Meta:
        table = "webhooks"
        indexes = (("organization_id", "id"),)
