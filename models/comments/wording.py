"""How a reply is put to a model in the middle of its run."""

from wakeboard.models import text
from wakeboard.models.records.comment import Comment


def reply_to_model(reply: Comment) -> str:
    heading = f"{text.quoted(reply.author_name)}, who runs this team, sent you the reply {reply.id} on {reply.card_id}"
    return f"{heading}. Take it into account before you go on:\n{text.block_quoted(reply.body)}"
