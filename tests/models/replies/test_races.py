"""Replies race against finishing, parking, questions, reviews, landing, cooldowns and crashes, on two servers.

Each round makes several writes at once. The gateway here follows docs/replies.md, and notes what each model is told.
"""

import asyncio
import random
import re
from collections import Counter, defaultdict
from contextlib import aclosing, suppress
from dataclasses import dataclass

import pytest

from tests.support.world import BLOCKED, DOING, DONE
from wakeboard.models.agents.commands import update_agent
from wakeboard.models.board_settings.commands import configure_board
from wakeboard.models.briefings.queries import briefing_of
from wakeboard.models.errors import Unauthenticated
from wakeboard.models.landing import commands as landing
from wakeboard.models.records.change import ChangeState, SendBackCause
from wakeboard.models.records.session import SessionCause, SessionStatus
from wakeboard.models.refusals import AlreadyDelivered, Refusal, StaleChange, UnreadReply
from wakeboard.models.replies.commands import ask_person, claim_reply, mark_replies_delivered, reply_to_card
from wakeboard.models.replies.queries import briefed_reply_ids, follow_replies
from wakeboard.models.stages.refusals import WipLimit

WORD = re.compile(r"reply-\d+")
IN_A_BRIEFING = re.compile(r"(?s)## Replies for you.*?\n\n")
MOST_CRASHES = 3


@dataclass
class Run:
    caller: object
    card: object
    has_put_down: bool = False


class Race:
    def __init__(self, world, elsewhere, rng):
        self.world, self.elsewhere, self.rng = world, elsewhere, rng
        self.cards, self.runs, self.sent = [], {}, []
        self.announced = defaultdict(list)
        self.times_heard, self.met_a_crash, self.happened = Counter(), set(), Counter()

    async def listen(self):
        async with aclosing(follow_replies(self.world.store, self.world.admin, None)) as pending:
            async for each in pending:
                self.announced[each.session_id].append(each)

    async def reply(self, card):
        self.sent.append(word := f"reply-{len(self.sent)}")
        await reply_to_card(self.elsewhere.store, self.world.person, card_id=card.id, body=word)

    def hear(self, text, way):
        words = WORD.findall(text)
        self.times_heard.update(words)
        self.happened[way] += len(words)

    async def mark(self, run, reply_ids):
        await mark_replies_delivered(self.world.store, self.world.admin, session_id=run.caller.id, reply_ids=reply_ids)

    async def end(self, run, stop_reason="end_turn"):
        del self.runs[run.caller.id]
        await self.commit(run)
        await self.world.end(run.caller, stop_reason)

    async def start(self, session, *, unlucky):
        try:
            caller = await self.world.start(session.id)
        except Refusal:  # Its card has changed, or its agent cools down.
            return
        card = next(card for card in self.cards if card.id == session.card_id)
        if session.cause is SessionCause.REVIEW:
            with suppress(Refusal, Unauthenticated):  # A reply has taken the card out of review.
                await self.world.check(card)
                await self.world.review(card, caller)
            with suppress(Refusal):
                await self.world.end(caller)
            return
        run = self.runs[caller.id] = Run(caller, card)
        await self.open_branch(run)
        session = await self.world.session(caller.id)
        briefing = await briefing_of(self.world.store, caller, session)
        await self.mark(run, await briefed_reply_ids(self.world.store, session))
        if unlucky:  # The provider refuses the first request, so no model reads the briefing.
            await self.end(run, "rate_limited")
            return
        self.hear("".join(IN_A_BRIEFING.findall(briefing)), "briefing")
        await self.world.spend(caller, 1)
        await self.world.move(run.card, DOING, by=run.caller)

    async def claimed(self, run):
        """The gateway does not see the run's tool calls, so it cannot know what a refusal has held."""
        for each in self.announced.pop(run.caller.id, ()):
            with suppress(AlreadyDelivered):
                ids = {"session_id": run.caller.id, "reply_id": each.comment.id}
                await claim_reply(self.elsewhere.store, self.world.admin, **ids)
                yield each

    async def pass_on_while_finishing(self, run):
        await asyncio.gather(*self.rng.sample([self.pass_on(run), self.finish(run)], 2))

    async def pass_on(self, run):
        async for each in self.claimed(run):
            self.hear(each.text, "live")
            await self.mark(run, [each.comment.id])

    async def crash(self, run):
        """Between telling the model and telling the server."""
        if self.happened["crash"] < MOST_CRASHES:
            self.happened["crash"] += 1
            async for each in self.claimed(run):
                self.hear(each.text, "live")
                self.met_a_crash.add(each.comment.body)
            await self.end(run, "worker_error")

    async def put_down(self, run, write):
        try:
            await write
            run.has_put_down = True
        except WipLimit:  # The submission is kept, and waits for room.
            run.has_put_down = True
        except UnreadReply as refusal:
            self.hear(refusal.message, "refusal")

    async def finish(self, run):
        if run.card.gate:
            await self.put_down(run, self.world.submit(run.card, run.caller))
        else:
            await self.put_down(run, self.world.move(run.card, DONE, "Finished", by=run.caller))

    async def park(self, run):
        await self.put_down(run, self.world.move(run.card, BLOCKED, "Stuck", by=run.caller))

    async def ask(self, run):
        await self.put_down(run, ask_person(self.world.store, run.caller, card_id=run.card.id, question="Which?"))

    async def meet_a_limit(self, run):
        await self.end(run, "rate_limited")

    async def open_branch(self, run):
        """Cards have no branch on this board."""

    async def commit(self, run):
        """What a gateway does between a run and the end of its session."""

    async def land(self, *, is_calm):
        """Nothing lands on this board."""

    async def round(self, *, is_calm):
        """One step of each run and of the queue, and the start of each session. When it is calm, all goes well."""
        rng, steps = self.rng, [self.land(is_calm=is_calm)]
        for run in list(self.runs.values()):
            if run.has_put_down:
                choices = [self.end] if is_calm else [self.end, self.end, self.pass_on, self.crash]
            else:
                troubles = [self.park, self.ask, self.end, self.meet_a_limit, self.crash]
                work = [self.finish, self.pass_on_while_finishing] * 3 + [self.pass_on] * 10
                choices = [self.finish] if is_calm else work + troubles
            steps.append(rng.choice(choices)(run))
        for session in await self.world.sessions(status=[SessionStatus.QUEUED]):
            if session.card_id:
                steps.append(self.start(session, unlucky=not is_calm and rng.random() < 0.15))
        in_hand = {run.card.id for run in self.runs.values()}
        for card in () if is_calm else self.cards:
            if rng.random() < (0.5 if card.id in in_hand else 0.25):
                steps.append(self.reply(card))
        rng.shuffle(steps)
        await asyncio.gather(*steps)
        await self.world.sweep(minutes=20 if is_calm or rng.random() < 0.5 else 0)

        cards = [await self.world.card(card) for card in self.cards]
        for card in cards:
            is_left_alone = card.status is DONE or (card.parked and not card.runs)
            assert not (is_left_alone and card.unread_reply_ids), "Nothing will deliver this reply."
        return cards

    async def settle(self):
        for _ in range(60):
            cards = await self.round(is_calm=True)
            if not self.runs and all(card.status is DONE for card in cards):
                return
            for card in cards:
                if card.parked:
                    await self.reply(card)
        raise AssertionError(f"It never settles: {[await self.world.waiting(card) for card in self.cards]}")


class LandingRace(Race):
    def call(self, command, **fields):
        return command(self.world.store, self.world.admin, **fields)

    async def open_branch(self, run):
        await self.call(landing.open_change, card_id=run.card.id, session_id=run.caller.id, branch="work", queue="q")

    async def commit(self, run):
        self.happened["commit"] += 1
        diff = {"base": "0" * 40, "head": f"{self.happened['commit']:040x}", "files": [{"path": "a.py"}], "patch": "+"}
        await self.call(landing.report_change, card_id=run.card.id, session_id=run.caller.id, **diff)

    async def land(self, *, is_calm):
        """Each hand-in takes one step, so that replies meet it queued, and reserved too."""
        turn = {"queue": "q", "holder": "the queue"}
        await self.call(landing.claim_queue, **turn)
        for card in [await self.world.card(card) for card in self.cards]:
            if not card.handed_in or card.change.state is ChangeState.OPEN:
                continue
            hand_in = {"card_id": card.id, "head": card.change.head}
            hand_ins = [hand_in | {"commit": card.change.head}]
            if card.change.reserved:
                await self.call(landing.land_changes, queue="q", hand_ins=hand_ins)
                continue
            with suppress(StaleChange):  # A reply has withdrawn it.
                if is_calm or self.rng.random() < 0.8:
                    await self.call(landing.reserve_changes, **turn, hand_ins=hand_ins)
                else:
                    await self.call(landing.send_back_change, **turn, **hand_in, cause=SendBackCause.CONFLICT)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("board", ["plain", "gated", "landing"])
async def test_no_reply_is_lost_or_repeated_except_after_a_crash(gated, world_database_url, redis_url, board, seed):
    world = gated
    if board != "gated":
        await configure_board(world.store, world.admin, gates=None)
    async with world.second_server(world_database_url, redis_url) as elsewhere:
        race = (LandingRace if board == "landing" else Race)(world, elsewhere, random.Random(f"{board} {seed}"))
        for agent in ("ann", "ann", "bob", "cy"):
            await update_agent(world.store, world.admin, name=agent, retries=MOST_CRASHES)
            race.cards.append(await (world.planned(agent) if board == "gated" else world.create(assignee=agent)))
        listening = asyncio.create_task(race.listen())
        try:
            for _ in range(40):
                await race.round(is_calm=False)
            await race.settle()
        finally:
            listening.cancel()
            await asyncio.wait([listening])

    assert set(race.times_heard) == set(race.sent)
    assert {word for word, times in race.times_heard.items() if times > 1} <= race.met_a_crash
    replies = [comment for card in race.cards for comment in await world.comments(card) if comment.is_reply]
    assert len(replies) == len(race.sent) and all(each.delivered_at for each in replies)
    assert race.happened["briefing"] and race.happened["live"] + race.happened["refusal"]
