"""`client.archive`: putting done cards and idle boards out of the way, and bringing them back. For keys."""

from datetime import datetime

from wakeboard.client.link import Variables, given
from wakeboard.client.modes import Calls, Mode, call
from wakeboard.client.types import BoardState, Card, Record, Refusal


class CardsChanged(Record, frozen=True):
    count: int
    has_more: bool


class ArchiveCalls(Calls[Mode]):
    @call
    async def card(self, card_id: str) -> Card | Refusal:
        return await self._link.change(Card, "archiveCard", {"cardId": card_id}, repeatable=True)

    @call
    async def restore_card(self, card_id: str) -> Card | Refusal:
        return await self._link.change(Card, "unarchiveCard", {"cardId": card_id}, repeatable=True)

    @call
    async def cards(self, done_before: datetime, board: str | None = None) -> int | Refusal:
        """Archive every card that became done before that time. Returns how many there were."""
        return await self._in_batches("archiveCards", given(board=board, doneBefore=done_before))

    @call
    async def restore_cards(self, archived_since: datetime, board: str | None = None) -> int | Refusal:
        """Bring back every card that was archived since that time. Returns how many there were."""
        return await self._in_batches("unarchiveCards", given(board=board, archivedSince=archived_since))

    @call
    async def board(self, board: str | None = None) -> BoardState | Refusal:
        return await self._change_board("archiveBoard", board)

    @call
    async def restore_board(self, board: str | None = None) -> BoardState | Refusal:
        return await self._change_board("unarchiveBoard", board)

    async def _change_board(self, name: str, board: str | None) -> BoardState | Refusal:
        input = given(board=board)
        return await self._link.mutate_for(BoardState, name, input, "BoardConfigured.board", repeatable=True)

    async def _in_batches(self, name: str, input: Variables) -> int | Refusal:
        count = 0
        while True:
            batch = await self._link.mutate_for(CardsChanged, name, input)
            if isinstance(batch, Refusal):
                return batch
            count += batch.count
            if not batch.has_more:
                return count
