from datetime import datetime
from typing import Annotated

from wakeboard.models.records.caller import Actor
from wakeboard.models.storage.columns import BigInt, Column, References, table
from wakeboard.models.storage.rows import Record


@table("comments", indexes=[("card_id", "number")])
class Comment(Record, frozen=True, kw_only=True):
    board_id: Annotated[str, References("Board")]
    card_id: Annotated[str, References("Card", db_constraint=False)]
    # Its event's number, which orders a card's comments.
    number: BigInt
    author_id: str
    author_name: str
    body: str
    created_at: datetime
    # Attachments of its card that go with it. Some may have been deleted since.
    attachment_ids: tuple[str, ...] | None = None
    # A reply is a comment that the card's assignee is certain to get. The fields below are for replies only.
    is_reply: Annotated[bool, Column(db_default=False)] = False
    delivered_at: datetime | None = None
    # The comment with the question that it answers.
    question_id: Annotated[str | None, References("Comment", db_constraint=False)] = None

    @property
    def lock_id(self) -> str:
        return self.board_id

    @property
    def author(self) -> Actor:
        return Actor(self.author_id, self.author_name)
