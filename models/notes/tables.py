from tortoise import Model, fields

from wakeboard.models.storage.columns import moment, primary_id, texts
from wakeboard.models.storage.columns import text as text_column


class NotebookRow(Model):
    id = primary_id()
    guard_id = text_column()
    last_number = fields.IntField()
    held = fields.IntField()

    class Meta:
        table = "notebooks"


class NoteRow(Model):
    id = primary_id()
    organization_id = text_column()
    notebook_id = text_column()
    guard_id = text_column()
    number = fields.IntField()
    session_id = text_column()
    root_id = text_column()
    agent = text_column()
    kind = text_column()
    text = text_column()
    tags = texts()
    labels = texts()
    digest = text_column()
    gist = text_column()
    weight = fields.IntField()
    supersedes = fields.IntField(null=True)
    superseded_by = fields.IntField(null=True)
    created_at = moment()

    class Meta:
        table = "notes"
        unique_together = (("notebook_id", "number"), ("notebook_id", "supersedes"))
        indexes = (("notebook_id", "digest"), ("root_id",), ("organization_id", "created_at"))
