from tortoise import Model, fields

from wakeboard.models.storage.columns import moment, primary_id, text


class CommentRow(Model):
    id = primary_id()
    board_id = text()
    card_id = text()
    number = fields.BigIntField()
    author_id = text()
    author_name = text()
    body = text()
    created_at = moment()

    class Meta:
        table = "comments"
        indexes = (("card_id", "number"),)
