"""The boards' random operations, with gateways that commit, land, crash and get in each other's way."""

import os
from collections import Counter
from contextlib import suppress

import pytest

from tests.models import test_random_operations as ungated
from tests.models.gates import test_random_operations as gated
from tests.support.world import DOING, DONE
from wakeboard.models.board_settings.commands import configure_board
from wakeboard.models.landing import commands, queries
from wakeboard.models.records.card import Outcome
from wakeboard.models.records.change import ChangeState, SendBackCause
from wakeboard.models.records.landing import HoldReason
from wakeboard.models.records.session import SessionStatus
from wakeboard.models.refusals import AlreadyClaimed, Refusal
from wakeboard.models.replies.commands import reply_to_card

# The walk goes on until this many hand-ins have landed.
LANDINGS = 3
MOST_STEPS = 2_000
QUEUE = "main"


class Gateways:
    """`branch` stands for git: each commit on the landing branch, with the card and the head that it holds."""

    def __init__(self, *arguments):
        super().__init__(*arguments)
        self.branch = {}
        self.reserved = []  # Stacks that may yet be swapped in, each with the length of the branch that it expects.

    def call(self, command, **input):
        return command(self.store, self.world.admin, **input)

    def commit_id(self):
        return f"{self.random.getrandbits(160):040x}"

    async def keep(self, starting):
        run = await starting
        self.runs.append(run)
        session = await self.world.session(run.id)
        if session.card_id and not session.reviewer and self.random.random() < 0.9:
            queue = self.random.choice([QUEUE] * 9 + [None])
            about = {"card_id": session.card_id, "session_id": run.id}
            await self.call(commands.open_change, **about, branch=session.card_id, queue=queue, checks=True)

    def operations(self):
        yield from super().operations()
        pick, holder = self.random.choice, self.random.choice("aaab")
        for card in (card for card in self.cards if card.change):
            change = card.change
            about = {"card_id": card.id, "session_id": change.session_id}
            diff = {
                "base": "0" * 40,
                "head": self.commit_id(),
                "patch": "",
                "needs_approval": self.random.random() < 0.2,
            }
            diff["files"] = [{"path": path} for path in pick([["src/a.py"]] * 8 + [["ci.yml"], []])]
            weight = (25 if card.is_submitted else 2) if change.running else 0.2
            yield weight, lambda about=about, diff=diff: self.call(commands.report_change, **about, **diff)
            failure = about | {"problem": "It failed.", "fixable": pick([True, False])}
            yield weight / 12, lambda failure=failure: self.call(commands.report_failed_commit, **failure)
            if card.session_id in self.ids(SessionStatus.RUNNING) and not card.gate:
                run = next((run for run in self.runs if run.id == card.session_id), None)
                yield 15, lambda card=card, run=run: self.world.move(card, DONE, "Finished", run)
            if change.state is ChangeState.APPROVAL:
                verdict = {"card_id": card.id, "head": change.head, "approved": self.random.random() < 0.9}
                yield 8, lambda verdict=verdict: self.call(commands.approve_change, **verdict)
            if card.handed_in:
                yield 1, lambda card=card: self.call(reply_to_card, card_id=card.id, body="Change it.")
                yield 1, lambda card=card: self.world.cancel(card)
        if any(card.handed_in for card in self.cards):
            yield 15, lambda: self.round(holder, pick(["reserving", "swapping", None, None]))
            yield 3, lambda: self.send_back(holder)
            yield 1, lambda: self.call(commands.hold_queue, queue=QUEUE, holder=holder, reason=pick(list(HoldReason)), message="Held.")  # fmt: skip # noqa: E501
        if self.reserved:  # A gateway that was thought dead goes on.
            yield 1, lambda: self.swap(*self.reserved.pop())

    async def in_line(self, holder):
        queue = await self.call(commands.claim_queue, queue=QUEUE, holder=holder)
        cards = await queries.waiting_cards(self.store, self.world.admin, queue, 500)
        return [card for card in cards if card.change.state in (ChangeState.QUEUED, ChangeState.CHECKING)]

    async def round(self, holder, dies_after=None):
        cards, tip = await self.in_line(holder), len(self.branch)
        found = [
            hand_in(card, commit=each) for card in cards for each in card.change.reserved_as if each in self.branch
        ]
        if found:
            return await self.call(commands.land_changes, queue=QUEUE, hand_ins=found)
        turn, stack = {"queue": QUEUE, "holder": holder}, [hand_in(card, commit=self.commit_id()) for card in cards]
        await self.call(commands.check_changes, **turn, hand_ins=[hand_in(card) for card in cards])
        await self.call(commands.reserve_changes, **turn, hand_ins=stack, output="Passed")
        if dies_after == "reserving":
            return self.reserved.append((stack, tip))
        if await self.swap(stack, tip) and dies_after is None:
            await self.call(commands.land_changes, queue=QUEUE, hand_ins=stack)
        return None

    async def swap(self, stack, tip):
        if tip != len(self.branch):
            return False
        self.branch |= {each["commit"]: (each["card_id"], each["head"]) for each in stack}
        return True

    async def send_back(self, holder):
        cards = [card for card in await self.in_line(holder) if not card.change.reserved][:1]
        cause = self.random.choice([SendBackCause.CONFLICT, SendBackCause.CHECK])
        for card in cards:
            # The card can be reserved meanwhile, but only in this turn, and a gateway does one thing at a time.
            with suppress(AlreadyClaimed):
                await self.call(commands.send_back_change, queue=QUEUE, holder=holder, **hand_in(card), cause=cause)
        self.reserved = [(stack, tip) for stack, tip in self.reserved if not cards]


class Driver(Gateways, ungated.Driver):
    pass


class GatedDriver(Gateways, gated.Driver):
    pass


def hand_in(card, **more):
    return {"card_id": card.id, "head": card.change.head, **more}


def done_means_landed(driver):
    by_id = {session.id: session for session in driver.sessions}
    assert max(Counter(driver.branch.values()).values(), default=1) == 1
    for card in (card for card in driver.cards if card.change):
        change = card.change
        if card.outcome is Outcome.COMPLETED:
            assert not (change.running or change.problem or change.has_work_to_land)
        if change.landed_as:
            assert driver.branch[change.landed_as] == (card.id, change.landed_head)
        if (card.id, change.head) in driver.branch.values():
            assert change.landed_head == change.head or change.reserved
        if change.running:  # Something is certain to end the wait.
            assert by_id[change.session_id].lease_until
        assert card.handed_in == (change.state not in (ChangeState.OPEN, ChangeState.LANDED)) or change.running
        assert not card.handed_in or (card.status is DOING and not card.in_flight and not card.session_id)


@pytest.mark.parametrize("kind", [Driver, GatedDriver])
@pytest.mark.parametrize("seed", range(int(os.environ.get("WAKEBOARD_TEST_SEEDS", 2))))
async def test_each_hand_in_lands_at_most_once_and_no_card_is_done_without_landing(world, kind, seed):
    if kind is Driver:
        await configure_board(world.store, world.admin, gates=None)
    driver = kind(world, seed)
    for _ in range(MOST_STEPS):
        waited = {card.id: driver.waiting(card) for card in driver.cards}
        changes = {card.id: card.change for card in driver.cards}
        await driver.step()
        done_means_landed(driver)
        ungated.one_live_run_a_card(driver)
        ungated.events_name_every_card_that_changed(driver, waited)
        gated.nothing_is_stranded(driver) if kind is GatedDriver else ungated.no_card_is_silently_stuck(driver)
        changed = {card.id for card in driver.cards if card.change != changes.get(card.id)}
        assert changed <= {event.card_id for event in driver.news}
        if len(driver.branch) >= LANDINGS:
            break
    assert len(driver.branch) >= LANDINGS

    await world.sweep(minutes=2)
    for _ in "12":  # One round to finish for a gateway that died, and one for the rest.
        with suppress(Refusal):
            await driver.round("last")
    assert await driver.in_line("last") == []
