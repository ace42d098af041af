"""Messages for the model of a run that is under way."""

import asyncio
from dataclasses import dataclass, field


@dataclass
class Message:
    text: str
    # Set once the CLI holds it, or it is settled.
    left_inbox: asyncio.Event = field(default_factory=asyncio.Event)
    delivered: asyncio.Future[bool] = field(default_factory=asyncio.Future)

    def settle(self, *, delivered: bool) -> None:
        self.left_inbox.set()
        if not self.delivered.done():
            self.delivered.set_result(delivered)


class Inbox:
    """A coding runner takes messages from it. Other runners do not, so theirs fail when the run ends."""

    def __init__(self) -> None:
        self.arrived = asyncio.Event()  # Set while there is a message to take.
        self._messages: list[Message] = []
        self._taken = 0
        self._closed = False

    def send(self, text: str) -> Message:
        """Its `delivered` is True once it is in the model's conversation, and False if the run ends first."""
        message = Message(text)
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
