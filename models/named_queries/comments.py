from wakeboard.models.records.comment import Comment
from wakeboard.models.storage.query import NamedQuery

COMMENT = NamedQuery(Comment, "SELECT * FROM comments WHERE id = wanted.id", id="text")
