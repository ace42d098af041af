from tortoise import Model, fields

from wakeboard.models.storage.columns import json, moment, primary_id, text


class ImportRow(Model):
    id = primary_id()
    applied = fields.IntField()
    result = json(null=True)
    created_at = moment()

    class Meta:
        table = "imports"


class StagedRecordRow(Model):
    # Its import, its kind and its key, so that the one index both finds a record and lists those of a kind.
    id = fields.CharField(max_length=200, primary_key=True)
    line = fields.IntField()
    data = text()

    class Meta:
        table = "staged_records"
