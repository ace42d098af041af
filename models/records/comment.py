from datetime import datetime
from typing import Annotated

from wakeboard.models.records.caller import Actor
from wakeboard.models.storage.columns import BigInt, References, table
from wakeboard.models.storage.rows import Row


@table("comments", indexes=[("card_id", "number")])
class Comment(Row, frozen=True, kw_only=True):
    id: str
    board_id: Annotated[str, References("Board")]
    card_id: Annotated[str, References("Card", db_constraint=False)]
    # Its event's number, which orders a card's comments.
    number: BigInt
    author_id: str
    author_name: str
    body: str
    created_at: datetime

    @property
    def author(self) -> Actor:
        return Actor(self.author_id, self.author_name)
