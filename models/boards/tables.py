from tortoise import Model, fields

from wakeboard.models.storage.columns import json, moment, primary_id, text


class BoardRow(Model):
    id = primary_id()
    organization_id = text()
    owner_id = text()
    opened = fields.BooleanField()
    paused = fields.BooleanField()
    max_wakes = fields.IntField()
    counts = json()
    last_event = fields.BigIntField()
    last_event_at = moment(null=True)
    era = text()
    out_of_budget = json()
    digest = json()
    gating = json(null=True)
    sweep_at = moment(null=True)
    created_at = moment()

    class Meta:
        table = "boards"
        indexes = (("organization_id", "id"),)
