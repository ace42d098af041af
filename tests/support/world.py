"""The models on a real database, in this process, with time that the test moves and sweeps that it asks for."""

import asyncio
from contextlib import asynccontextmanager
from datetime import UTC, datetime, timedelta

import pytest

from wakeboard.clock.sweep import sweep_board
from wakeboard.models.access.authentication import authenticate
from wakeboard.models.agents.commands import create_agent
from wakeboard.models.boards.queries import find_board
from wakeboard.models.cards import commands as cards
from wakeboard.models.cards.explaining import explain
from wakeboard.models.cards.queries import find_card
from wakeboard.models.comments.queries import list_comments
from wakeboard.models.history.queries import list_events
from wakeboard.models.organizations.commands import create_organization, issue_key
from wakeboard.models.records.card import CardStatus
from wakeboard.models.refusals import SessionEnded
from wakeboard.models.sessions import commands as sessions
from wakeboard.models.sessions.queries import find_session, list_sessions
from wakeboard.models.wiring import open_store

TODO, DOING, BLOCKED, DONE = CardStatus


class World:
    """An organization with a CEO, `lead`, whose roster is `ann` and `bob`. `admin` is its key's caller."""

    def __init__(self):
        self.now = datetime(2030, 1, 15, 12, tzinfo=UTC)

    @classmethod
    @asynccontextmanager
    async def open(cls, database_url, redis_url):
        world = cls()
        async with open_store(database_url, redis_url, now=lambda: world.now) as world.store:
            world.token = (await create_organization(world.store, "Test")).token
            world.admin = await authenticate(world.store, world.token)
            await world.hire("ann")
            await world.hire("bob")
            await world.hire("lead", ceo=True, roster=["ann", "bob"])
            yield world

    async def hire(self, name, **fields):
        agent = await create_agent(self.store, self.admin, name=name, **fields)
        self.admin = await authenticate(self.store, self.token)
        return agent

    async def key(self, *scopes, **more):
        key = await issue_key(self.store, self.admin.organization_id, "key", scopes, **more)
        return await authenticate(self.store, key.token)

    async def sweep(self, **later):
        """Move time on by `timedelta(**later)`, then sweep the boards that ask for it until none does."""
        self.now += timedelta(**later)
        due = "SELECT id FROM boards WHERE organization_id = $1 AND sweep_at <= $2"
        for _ in range(100):
            boards = await self.store.database.pool.fetch(due, self.admin.organization_id, self.now)
            if not boards:
                return
            await asyncio.gather(*[sweep_board(self.store, board["id"]) for board in boards])
        raise AssertionError("the sweep never settles")

    # Writes. Each is made by the admin key unless `by` names another caller.

    async def create(self, title="A card", by=None, **fields):
        card, _ = await cards.create_card(self.store, by or self.admin, title=title, **fields)
        return card

    async def move(self, card, status, note=None, by=None):
        return await cards.update_card(self.store, by or self.admin, card_id=card.id, status=status, note=note)

    async def assign(self, card, assignee, by=None):
        return await cards.assign_card(self.store, by or self.admin, card_id=card.id, assignee=assignee)

    async def edit(self, card, **fields):
        return await cards.edit_card(self.store, self.admin, card_id=card.id, **fields)

    async def wait_on(self, card, *blockers, by=None):
        ids = [blocker.id for blocker in blockers]
        return await cards.add_blockers(self.store, by or self.admin, card_id=card.id, blocked_by=ids)

    async def cancel(self, card, by=None):
        return await cards.cancel_card(self.store, by or self.admin, card_id=card.id, reason="Not needed")

    async def start(self, session_id):
        """Start a queued session. Returns its caller."""
        started = await sessions.start_session(self.store, self.admin, session_id=session_id, attempt="1")
        return await authenticate(self.store, started.token)

    async def run(self, agent, **fields):
        """Start a session by hand. Returns its caller."""
        session = await sessions.create_session(self.store, self.admin, agent=agent, message="Go", **fields)
        return await self.start(session.id)

    async def wake(self, card):
        """Sweep, and start the session that this queues on the card. Returns its caller."""
        await self.sweep()
        return await self.start((await self.card(card)).woken_session_id)

    async def end(self, run, stop_reason="end_turn", **fields):
        return await sessions.end_session(self.store, self.admin, session_id=run.id, stop_reason=stop_reason, **fields)

    async def acknowledge(self, run):
        """As a gateway does once it has stopped the run of a session that the server ended."""
        with pytest.raises(SessionEnded):
            await self.end(run, "session_ended")

    # Reads

    async def board(self, ref=None):
        return await find_board(self.store, self.admin, ref)

    async def card(self, card):
        return await find_card(self.store, self.admin, card.id)

    async def waiting(self, card):
        answer = explain(self.store, [await self.card(card)])
        return (await answer if asyncio.isfuture(answer) else answer)[0]

    async def comments(self, card):
        return (await list_comments(self.store, self.admin, card)).nodes

    async def session(self, session_id):
        return await find_session(self.store, self.admin, session_id)

    async def sessions(self, agent=None, **filters):
        return await every(lambda **page: list_sessions(self.store, self.admin, agent=agent, **filters, **page))

    async def events(self, ref=None, **filters):
        board = await self.board(ref)
        return await every(lambda **page: list_events(self.store, board, **filters, **page))


async def every(fetch, first=500):
    """The entries of all the pages of `fetch(first=, after=)`."""
    page = await fetch(first=first, after=None)
    entries = list(page.nodes)
    while page.has_next_page:
        page = await fetch(first=first, after=page.end_cursor)
        entries += page.nodes
    return entries
