"""`client.notifiers`: what each receiver of notifications has been told, and whose turn it is to tell it more."""

from datetime import datetime

from wakeboard.client.link import given
from wakeboard.client.modes import Calls, Mode, call
from wakeboard.client.types import Record, Refusal


class BoardCursor(Record, frozen=True):
    board_id: str
    cursor: str


class Announced(Record, frozen=True):
    need_ids: list[str]
    done_since: datetime | None
    done_cursors: list[BoardCursor]
    reported_until: datetime | None


class NotifierHeld(Record, frozen=True):
    announced: Announced
    lease_seconds: float


class NotifierCalls(Calls[Mode]):
    @call
    async def claim(self, name: str, holder: str) -> NotifierHeld | Refusal:
        input = {"name": name, "holder": holder}
        return await self._link.mutate_for(NotifierHeld, "claimNotifier", input, repeatable=True)

    @call
    async def advance(
        self, name: str, holder: str, announced: Announced | None = None, *, release: bool = False
    ) -> Refusal | None:
        """Renew the lease, and store what has been announced. A refusal means: stop sending."""
        input = given(name=name, holder=holder, announced=announced, release=release)
        answer = await self._link.mutate("advanceNotifier", input, "NotifierHeld { __typename }", repeatable=True)
        return answer if isinstance(answer, Refusal) else None
