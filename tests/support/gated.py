"""A world whose company board is gated, with short ways to take a card to each stage."""

import copy
from contextlib import asynccontextmanager

import pytest

from tests.support.world import DOING, World
from wakeboard.models.board_settings.commands import configure_board
from wakeboard.models.gates import commands
from wakeboard.models.records.gate import Stage, Verdict
from wakeboard.models.records.session import SessionCause, SessionStatus
from wakeboard.models.refusals import Refusal
from wakeboard.models.sessions.commands import heartbeat
from wakeboard.models.wiring import open_store

BACKLOG, PLANNED, IN_PROGRESS, IN_REVIEW, BLOCKED, DONE = Stage
PASS, FAIL, BLOCK = Verdict


class GatedWorld(World):
    """`ann`, `bob`, `cy` and `di` work, and `rex` and `rae` review. `ci` and `person` are keys."""

    async def set_up(self):
        for name in ("cy", "di", "rex", "rae"):
            await self.hire(name)
        self.ci = await self.key("agents:read", "checks:write")
        self.person = await self.key("agents:read", "agents:write", person="Operator")
        await self.policy()
        return self

    @asynccontextmanager
    async def second_server(self, database_url, redis_url):
        other = copy.copy(self)
        async with open_store(database_url, redis_url, now=lambda: self.now) as other.store:
            yield other

    async def spend(self, run, tokens):
        """Report the run's total so far."""
        return await heartbeat(self.store, self.admin, session_id=run.id, usage={"tokens": tokens})

    async def policy(self, **fields):
        return await configure_board(self.store, self.admin, gates={"reviewers": ["rex", "rae"]} | fields)

    async def plan(self, card, assignee="ann", by=None, **fields):
        fields = {"criteria": "It works", "assignee": assignee} | fields
        return await commands.plan_card(self.store, by or self.admin, card_id=card.id, **fields)

    async def submit(self, card, by=None, **fields):
        fields = {"artifact": "The patch", "paths": ["src/a.py"], "confidence": 1} | fields
        return await commands.submit_card(self.store, by or self.admin, card_id=card.id, **fields)

    async def review(self, card, by, verdict=PASS, **fields):
        return await self._on_revision(commands.review_card, card, by, verdict=verdict, **fields)

    async def check(self, card, by=None, **fields):
        return await self._on_revision(commands.record_check, card, by or self.ci, **fields or {"tests_passed": True})

    async def approve(self, card, by=None, approved=True, **fields):
        return await self._on_revision(commands.approve_card, card, by or self.person, approved=approved, **fields)

    async def force(self, card, stage, by=None):
        return await commands.force_card(self.store, by or self.admin, card_id=card.id, stage=stage, reason="Urgent")

    async def _on_revision(self, command, card, by, **fields):
        if "revision" not in fields:
            fields["revision"] = (await self.gate(card)).revision
        return await command(self.store, by, card_id=card.id, **fields)

    async def planned(self, assignee="ann", **plan):
        return await self.plan(await self.create(), assignee, **plan)

    async def claimed(self, assignee="ann", **plan):
        """Returns the card and its worker's session."""
        card = await self.planned(assignee, **plan)
        run = await self.wake(card)
        return await self.move(card, DOING, by=run), run

    async def submitted(self, assignee="ann", **plan):
        card, run = await self.claimed(assignee, **plan)
        card = await self.submit(card, run)
        await self.end(run)
        return card

    async def reviewers(self, card):
        """Sweep, and start the reviews that are queued on the card."""
        await self.sweep()
        queued = await self.sessions(status=[SessionStatus.QUEUED])
        wanted = [each for each in queued if each.cause is SessionCause.REVIEW and each.card_id == card.id]
        return [await self.start(each.id) for each in sorted(wanted, key=lambda each: each.agent, reverse=True)]

    async def passed_by_both(self, card):
        for run in await self.reviewers(card):
            await self.review(card, run)
            await self.end(run)
        return await self.card(card)

    async def gate(self, card):
        return (await self.card(card)).gate

    async def stage(self, card):
        return (await self.card(card)).stage

    async def attempts(self, card):
        return [event.attempt for event in await self.events() if event.attempt and event.card_id == card.id]


async def refusal(write):
    """The refusal that a write meets."""
    with pytest.raises(Refusal) as raised:
        await write
    return raised.value
