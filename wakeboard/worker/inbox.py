"""Messages for the model of a run that is under way."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field

Claim = Callable[[], Awaitable[bool]]


@dataclass
class Message:
    text: str
    claim: Claim | None = None
    delivered: asyncio.Future[bool] = field(default_factory=asyncio.Future)

    async def may_be_sent(self) -> bool:
        """Ask just before sending it. False if the model has got it in another way meanwhile."""
        if self.claim and not await self.claim():
            self.settle(delivered=False)
            return False
        self.claim = None  # It stays ours if the conversation starts afresh.
        return True

    def settle(self, *, delivered: bool) -> None:
        if not self.delivered.done():
            self.delivered.set_result(delivered)


class Inbox:
    """A coding runner takes messages from it. Other runners do not, so theirs fail when the run ends."""

    def __init__(self) -> None:
        self.arrived = asyncio.Event()  # Set while there is a message to take.
        self._messages: list[Message] = []
        self._taken = 0
        self._closed = False

    def send(self, text: str, claim: Claim | None = None) -> Message:
        """Its `delivered` is True once it is in the model's conversation, and False if the run ends first."""
        message = Message(text, claim)
        if self._closed:
            message.settle(delivered=False)
        else:
            self._messages.append(message)
            self.arrived.set()
        return message

    def take(self) -> Message | None:
        if self._taken == len(self._messages):
            return None
        self._taken += 1
        if self._taken == len(self._messages):
            self.arrived.clear()
        return self._messages[self._taken - 1]

    def rewind(self) -> None:
        """Offer every message again, to a conversation that starts afresh."""
        self._taken = 0
        if self._messages:
            self.arrived.set()

    def close(self) -> None:
        self._closed = True
        for message in self._messages:
            message.settle(delivered=False)
