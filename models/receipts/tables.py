from tortoise import Model

from wakeboard.models.storage.columns import json, moment, primary_id, text


class ReceiptRow(Model):
    id = primary_id()
    fingerprint = text()
    outcome = json(null=True)
    created_at = moment()

    class Meta:
        table = "receipts"
        indexes = (("created_at",),)
