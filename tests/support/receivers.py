"""A subscriber's connection whose socket the test fills and empties."""

import asyncio
import json

from wakeboard.schema.context import Receiver


class Client(Receiver):
    knows_when_full = True

    def __init__(self, room=None):
        """It is full once it has taken `room` results."""
        self.results, self.is_waited_for = [], False
        self._room, self._emptied = room, asyncio.Event()

    @property
    def is_full(self):
        return self._room is not None and len(self.results) >= self._room

    async def wait_for_room(self):
        if self.is_full:
            self.is_waited_for = True
            await self._emptied.wait()

    def read_on(self):
        self._room = None
        self._emptied.set()

    async def deliver(self, result):
        assert not self.is_full
        [value] = json.loads(result)["data"].values()
        self.results.append(value)
