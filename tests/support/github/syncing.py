"""The worker's own sync, in this process, polled one step at a time by whoever tests or times it."""

import os
from contextlib import AsyncExitStack

from wakeboard.client import accepted
from wakeboard.worker.github.syncing import open_poller
from wakeboard.worker.turns import TurnOver


class Syncing(AsyncExitStack):
    def __init__(self, client):
        super().__init__()
        self.client, self.team, self.holder = client, None, None

    async def restart(self, team=None, repositories=None):
        """As a new worker, which remembers nothing."""
        await self.stop()
        if team:
            self.team, self._repositories = team, repositories
        self.name, self.holder = self.team.github.identity, os.urandom(8).hex()
        accepted(await self.client.syncs.claim(self.name, self.holder))

    async def stop(self):
        if self.holder:
            await self.client.syncs.renew(self.name, self.holder, release=True)
        await self.aclose()
        self.holder = self._poller = None

    async def poll(self):
        """Returns the pause that the worker would make after it."""
        if self._poller is None:
            opening = open_poller(self.client, self.team, self._repositories, self.holder, self._renew)
            self._poller = await self.enter_async_context(opening)
        return await self._poller.poll()

    async def problems(self):
        await self._renew()  # They are listed only while the lease lasts.
        needs = await self.client.needs_you.get()
        return [need.message for need in needs.items if need.kind == "SYNC_PROBLEM"]

    async def _renew(self):
        if not await self.client.syncs.renew(self.name, self.holder):
            raise TurnOver


async def cards_of(client, board=None):
    return sorted([card async for card in client.board.cards(board)], key=lambda card: card.number)


async def said_on(client, card):
    """Its comments, each with whether it is a reply."""
    return [(comment.body, comment.is_reply) async for comment in client.board.comments(card.id)]
