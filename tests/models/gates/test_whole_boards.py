"""Many cards, worked by well-behaved agents whose steps interleave at random, until nothing is left to do."""

import asyncio
import random
from collections import Counter

import pytest

from tests.support.gated import BLOCKED, DONE, FAIL, PASS
from tests.support.world import DOING, every
from wakeboard.models.cards.queries import list_cards
from wakeboard.models.errors import Unauthenticated
from wakeboard.models.named_queries.cards import CARD
from wakeboard.models.refusals import SessionEnded, StillStopping
from wakeboard.models.stages.refusals import StaleRevision, WipLimit

WORKERS = ["ann", "bob", "cy", "di"]


class Crew:
    """A card's title says how it goes: good, slow, greedy, bad (always fails review) or shaky (one verdict in five)."""

    def __init__(self, world, seed):
        self.world, self.random = world, random.Random(seed)
        self.scripts = {}
        self.refusals = Counter()

    async def script(self, session):
        """Yields between its steps, so that others get their turn."""
        world = self.world
        run = await world.start(session.id)
        yield
        card = session.card_id and await world.store.read.one(CARD(session.card_id))
        try:
            if session.cause == "REVIEW":
                await world.check(card, run, tests_passed=True, revision=card.gate.revision)
                yield
                fails = card.title == "bad" or (card.title == "shaky" and self.random.random() < 0.2)
                await world.review(card, run, FAIL if fails else PASS, revision=card.gate.revision)
            elif session.cause == "WAKE":
                await world.move(card, DOING, by=run)
                yield
                while card.title == "slow":
                    await world.spend(run, 1)
                    yield
                await world.spend(run, 1000 if card.title == "greedy" else 10)
                yield
                await world.submit(card, run, paths=[])
        except (WipLimit, StaleRevision) as refused:
            self.refusals[refused.code] += 1
        yield
        await world.end(run)

    async def step(self, session_id):
        try:
            await anext(self.scripts[session_id])
            return
        except (Unauthenticated, SessionEnded):
            await self.world.acknowledge(await self.world.session(session_id))
        except (StopAsyncIteration, StillStopping):
            pass  # One that is still queued gets a new script.
        del self.scripts[session_id]

    async def work(self):
        """Returns the cards, once no session is queued or running."""
        for _ in range(5000):
            await self.world.sweep(seconds=1)
            board = await self.world.board()
            assert board.gating.counts.in_progress <= 3 and board.gating.counts.in_review <= 2
            for session in await self.world.sessions(status=["QUEUED"]):
                self.scripts.setdefault(session.id, self.script(session))
            if not self.scripts:
                return await every(lambda **page: list_cards(self.world.store, board, **page))  # noqa: B023
            await asyncio.gather(*[self.step(each) for each in list(self.scripts) if self.random.random() < 0.8])
        raise AssertionError("the work never ends")


async def test_a_hundred_cards_end_done_or_blocked_with_the_right_reason(world):
    await world.policy(budget_tokens=1000)
    titles = ["good"] * 60 + ["slow"] * 20 + ["greedy"] * 10 + ["bad"] * 10
    random.Random(0).shuffle(titles)
    for number, title in enumerate(titles):
        seconds = 10 if title == "slow" else None
        await world.plan(await world.create(title), WORKERS[number % 4], deadline_seconds=seconds)
    cards = await Crew(world, 0).work()
    assert Counter((card.title, card.stage, card.gate.blocked_reason) for card in cards) == {
        ("good", DONE, None): 60,
        ("slow", BLOCKED, "timeout"): 20,
        ("greedy", BLOCKED, "budget"): 10,
        ("bad", BLOCKED, "retry_ceiling"): 10,
    }
    assert {card.gate.revision for card in cards if card.title == "bad"} == {4}


@pytest.mark.parametrize("seed", range(3))
async def test_three_workers_share_two_review_slots_and_only_the_retry_ceiling_blocks(world, seed):
    for number in range(15):
        await world.plan(await world.create("shaky"), WORKERS[number % 3])
    crew = Crew(world, seed)
    cards = await crew.work()
    assert {(card.stage, card.gate.blocked_reason) for card in cards} <= {(DONE, None), (BLOCKED, "retry_ceiling")}
    assert all((card.stage is BLOCKED) == (card.gate.retries == 4) for card in cards)
    assert crew.refusals["wip_limit"] and any(card.gate.retries for card in cards)
