"""Finding the cards that have been completed since a receiver was last told of any."""

from datetime import UTC, datetime

from wakeboard.client import ApiError, AsyncClient
from wakeboard.client.notifiers import BoardCursor
from wakeboard.worker.notifications.messages import Finished

# More than fit in a message. The rest are only counted.
_MOST_KEPT = 50


class FinishedCards:
    """It follows each board's events by cursor, since the order of commits is not that of the clocks."""

    def __init__(self, client: AsyncClient, since: datetime, cursors: list[BoardCursor]) -> None:
        self._client, self.since = client, since
        self._cursors = {each.board_id: each.cursor for each in cursors}
        self._versions: dict[str, str] = {}
        self.cards: list[Finished] = []
        self.count = 0

    async def catch_up(self) -> None:
        async for board in self._client.board.all(archived="INCLUDE"):
            if self._versions.get(board.id) != board.cursor:
                await self._read(board.id)
                self._versions[board.id] = board.cursor

    def take_cursors(self) -> list[BoardCursor]:
        """Forget the cards, which have been announced. Returns the places from which to go on."""
        self.cards, self.count = [], 0
        return [BoardCursor(*pair) for pair in self._cursors.items()]

    async def _read(self, board_id: str) -> None:
        after = self._cursors.get(board_id)
        try:
            async for event in self._client.board.events(
                board_id, after=after, kinds=["MOVED"], since=None if after else self.since
            ):
                self._cursors[board_id] = event.cursor
                if (card := event.snapshot) and card.outcome == "COMPLETED":
                    self.count += 1
                    if len(self.cards) < _MOST_KEPT:
                        self.cards.append(Finished(board_id, card.card_id, card.title, card.note))
        except ApiError as error:
            if error.code != "BAD_USER_INPUT" or after is None:
                raise
            # A restored backup has replaced the history that it points into.
            del self._cursors[board_id]
            self.since = datetime.now(UTC)
