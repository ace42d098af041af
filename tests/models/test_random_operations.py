"""Seeded random operations, several at once, with the board's promises checked after every step."""

import asyncio
import os
import random
from collections import Counter
from contextlib import suppress
from datetime import timedelta

import pytest

from tests.support.world import BLOCKED, DOING, DONE, TODO, every
from wakeboard.clock.sweep import sweeps_following
from wakeboard.models.agents.commands import delete_agent, resume_agent, update_agent
from wakeboard.models.board_settings.commands import configure_board
from wakeboard.models.cards import commands as cards
from wakeboard.models.cards.queries import list_cards
from wakeboard.models.cards.waiting import DUE, WaitReason, why_waiting
from wakeboard.models.errors import Forbidden, Unauthenticated
from wakeboard.models.events.recording import differences
from wakeboard.models.history.queries import cards_at
from wakeboard.models.named_queries.events import EVENTS_AFTER
from wakeboard.models.records.card import TRACKED_FIELDS, CardStatus
from wakeboard.models.records.session import SessionCause, SessionStatus
from wakeboard.models.refusals import Refusal
from wakeboard.models.schedules.commands import create_schedule, delete_schedule, fire_schedule
from wakeboard.models.sessions import commands as sessions

AGENTS = ["ann", "bob", "lead"]
STEPS = 120
STOP_REASONS = ["end_turn"] * 3 + ["x", "rate_limited", "not_logged_in", "model_error", "signal_9", "worker_stopped"]
STANDING = "Recurring: Tidy"


class Driver:
    def __init__(self, world, seed):
        self.world, self.store, self.random = world, world.store, random.Random(seed)
        self.cards, self.sessions, self.runs = [], [], []
        self.events = []
        self.operator = None  # A key that starts no session, unlike the world's.
        self.outcomes = Counter()

    def card(self):
        """Mostly one that is still open."""
        still_open = [card for card in self.cards if card.status is not DONE]
        return self.random.choice(still_open if still_open and self.random.random() < 0.9 else self.cards)

    def caller(self):
        """Mostly a running session, sometimes a key or a session that has ended."""
        running = [run for run in self.runs if run.id in self.ids(SessionStatus.RUNNING)]
        return self.random.choice([*running * 4, *self.runs[-1:], self.world.admin, self.operator])

    def ids(self, status):
        return [session.id for session in self.sessions if session.status is status]

    def operations(self):
        world, store, pick, by = self.world, self.store, self.random.choice, self.caller()
        agent, status, title = pick(AGENTS), pick(list(CardStatus)), f"Card {self.random.random()}"
        blockers = [self.card().id for _ in range(pick([0, 0, 1, 2]) if self.cards else 0)]
        yield 5, lambda: world.create(title, by, assignee=pick([agent, agent, None]), blocked_by=blockers)
        yield 1, lambda: world.create(title, by, status=status, body="Brief", priority=pick([0, 1]))
        yield 1, lambda: self.keep(world.run(agent))
        yield 1, lambda: configure_board(store, world.admin, paused=pick([False] * 3 + [True]), max_wakes=pick([2, 5]))
        yield 0.5, lambda: update_agent(store, world.admin, name=agent, budget=pick([None, None, {"tokens": 300}]))
        yield 0.3, lambda: delete_agent(store, world.admin, name="bob")
        yield 1, lambda: world.hire("bob")
        yield 0.6, lambda: update_agent(store, world.admin, name="rival", roster=pick([[], [], ["ann"], ["bob"]]))
        yield 0.5, lambda: self.fire(agent)
        yield 1, lambda: update_agent(store, world.admin, name=agent, retries=pick([0, 2, 2]))
        yield 0.3, lambda: resume_agent(store, world.admin, name=agent)
        if queued := self.ids(SessionStatus.QUEUED):
            yield 10, lambda: self.keep(world.start(pick(queued)))
        if running := self.ids(SessionStatus.RUNNING):
            live = pick(running)
            ending = {"stop_reason": pick(STOP_REASONS), "retry_at": pick([None, world.now + timedelta(seconds=45)])}
            yield 4, lambda: sessions.end_session(store, world.admin, session_id=live, **ending)
            yield 1, lambda: sessions.heartbeat(store, world.admin, session_id=live, usage={"tokens": pick([50, 200])})
            yield 1, lambda: sessions.cancel_session(store, world.admin, session_id=live)
            yield 1, lambda: sessions.create_session(store, by, agent=agent, message="Help")
        if stopping := [session.id for session in self.sessions if session.lease_until and not session.live]:
            yield 3, lambda: sessions.end_session(store, world.admin, session_id=pick(stopping), stop_reason="x")
        if self.cards:
            own = [card for card in self.cards if by.id in card.runs]
            card = pick(own) if own and self.random.random() < 0.7 else self.card()
            yield 7, lambda: world.move(card, DOING, by=by)
            yield 8, lambda: world.move(card, status, pick(["A note", "A note", None]), by)
            yield 4, lambda: world.assign(card, pick([agent, agent, None]), by)
            yield 2, lambda: world.wait_on(card, self.card(), by=by)
            yield 1, lambda: world.cancel(card, by)
            yield 1, lambda: cards.comment_on_card(store, by, card_id=card.id, body="Hello")
            # The operator may give an agent a second doing card, so that one edit is left out.
            edits = {"status": pick([TODO, BLOCKED, DONE]), "assignee": pick([agent, None]), "blocked_by": blockers}
            edits |= {"note": "Edited", "priority": 2}
            chosen = self.random.sample(sorted(edits), pick([1, 2]))
            yield 3, lambda: world.edit(pick(self.cards), **{name: edits[name] for name in chosen})

    async def fire(self, agent):
        settings = {"agent": agent, "cron": "0 0 * * *", "prompt": "Tidy", "key": self.random.choice("ab")}
        schedule = await create_schedule(self.store, self.world.admin, **settings)
        await self.random.choice([fire_schedule] * 4 + [delete_schedule])(
            self.store, self.world.admin, schedule_id=schedule.id
        )

    async def keep(self, starting):
        self.runs.append(await starting)

    async def attempt(self):
        weights, operations = zip(*self.operations(), strict=True)
        try:
            with suppress(Unauthenticated, Forbidden):
                await self.random.choices(operations, weights)[0]()
                self.outcomes["made"] += 1
        except Refusal as refusal:
            self.outcomes[refusal.code] += 1

    async def step(self):
        self.operator = self.operator or await self.world.key("admin")
        await asyncio.gather(*[self.attempt() for _ in range(self.random.choice([1, 1, 2, 5]))])
        await self.world.sweep(seconds=self.random.choice([0, 1, 30, 30, 20_000]))
        self.board = await self.world.board()
        self.cards = await every(lambda **page: list_cards(self.store, self.board, **page))
        self.sessions = await self.world.sessions()
        self.news = await self.store.read.all(EVENTS_AFTER(self.board.id, len(self.events), 10_000))
        self.events += self.news

    def waiting(self, card):
        others = [c for c in self.cards if c.in_flight and c.assignee == card.assignee and c is not card]
        return why_waiting(card, self.board, others)


def one_live_run_a_card(driver):
    live = {session.id: session for session in driver.sessions if session.live}
    woken = Counter((s.card_id, s.agent_id) for s in live.values() if s.cause is SessionCause.WAKE)
    assert max(woken.values(), default=1) == 1
    for card in driver.cards:
        assert card.session_id is None or card.session_id in card.runs
        for session_id, run in card.runs.items():
            assert run.started == (live[session_id].status is SessionStatus.RUNNING)
    # A card waits for exactly those runs that have outlived their sessions, and for live ones that handed it on.
    stopping = [session for session in driver.sessions if session.lease_until and not session.live]
    for card in driver.cards:
        handed_on = {session.id for session in live.values() if session.started_at and session.started_for == card.id}
        assert card.stopping.keys() - handed_on == {session.id for session in stopping if card.id in session.card_ids}
    # A session that has not begun is still wanted by its card.
    wanted = {card.session_id for card in driver.cards if card.status in (TODO, DOING)}
    here = [session for session in live.values() if session.board_id == driver.board.id]
    assert all(s.id in wanted for s in here if s.cause in ("WAKE", "SCHEDULE") and s.status == "QUEUED")
    assert sum(session.cause is SessionCause.DIGEST for session in here) <= 1


def no_run_works_on_after_an_operator_took_its_card(driver):
    running = {session.id: session for session in driver.sessions if session.status is SessionStatus.RUNNING}
    started = {event.session_id: event.number for event in driver.news if event.reason == "started"}
    for event in (event for event in driver.news if event.actor_id == driver.operator.id and event.snapshot):
        was = {change.field: change.before for change in event.changes}
        closed = was.get("status") in (TODO, DOING) and event.snapshot.status in (BLOCKED, DONE)
        if "assignee" in was or (closed and "submittedAt" not in was):
            for session in running.values():
                if session.cause is SessionCause.WAKE and started.get(session.id, 0) < event.number:
                    had_the_card = session.agent == was.get("assignee", event.snapshot.assignee)
                    assert not (had_the_card and session.card_id == event.card_id and not session.later_card_id)


def nothing_starts_during_a_cooldown(driver):
    """Judged from the history alone."""
    agent_of = {session.id: session.agent for session in driver.sessions}
    held_back, probes = set(), {}
    for event in driver.events:
        if (event.reason or "").startswith("cooldown_") and event.affects:
            (name,) = event.affects
            (held_back.add if event.reason in ("cooldown_waiting", "cooldown_probing") else held_back.discard)(name)
            probes[name] = event.reason == "cooldown_probing"
        elif event.reason == "started" and (name := agent_of[event.session_id]) in held_back:
            assert probes.pop(name, False)


async def failing_agents_come_to_rest(driver):
    """From whatever state the walk has left, runs that always fail use a bounded number of starts."""
    world = driver.world
    await configure_board(driver.store, world.admin, paused=False)
    for _ in range(40 * len(driver.cards)):
        await world.sweep(days=2)
        busy = [session for session in await world.sessions() if session.live or session.lease_until]
        if not busy:
            return
        for session in busy:
            with suppress(Refusal):
                await world.start(session.id)
            with suppress(Refusal):
                await world.end(session, driver.random.choice(["rate_limited", "model_error", "signal_9"]))
    raise AssertionError("the agents are started for ever")


def no_agent_holds_two_claims(driver):
    claims = Counter(card.assignee for card in driver.cards if card.status is DOING and card.title != STANDING)
    assert max(claims.values(), default=1) == 1


def no_card_is_silently_stuck(driver):
    by_id = {card.id: card for card in driver.cards}
    running = driver.ids(SessionStatus.RUNNING)
    for card in (card for card in driver.cards if card.status is not DONE):
        waiting = driver.waiting(card)
        assert waiting is not DUE
        assert card.blocked_by == tuple(each for each in card.blockers if by_id[each].status is not DONE)
        if waiting is None:
            assert card.session_id in running
        elif waiting.reason is WaitReason.GATEWAY:
            assert card.session_id in driver.ids(SessionStatus.QUEUED)
        elif waiting.reason is WaitReason.OVER_BUDGET:
            assert driver.board.sweep_at
        elif waiting.until:
            assert driver.world.now < waiting.until >= driver.board.sweep_at
        elif waiting.reason is WaitReason.COOLDOWN:
            assert driver.board.cooldowns[card.assignee].probe_id in running
        assert card.parked == (card.park_reason is not None)
    if any(card.unreported_since for card in driver.cards):
        assert driver.board.digest.due_at
        assert (
            driver.board.paused
            or driver.board.digest.session_id
            or driver.board.sweep_at
            or driver.board.holds_back("lead")
        )


def events_name_every_card_that_changed(driver, before):
    """A dashboard that reloads only what events point at stays right."""
    named = {each for event in driver.news for each in (event.card_id, *event.affected_ids)}
    agents = {agent for event in driver.news for agent in event.affects}
    for card in driver.cards:
        if before.get(card.id, ()) != driver.waiting(card):
            assert card.id in named or card.assignee in agents or "" in agents


async def history_replays(driver):
    assert [event.number for event in driver.events] == list(range(1, driver.board.last_event + 1))
    replayed = {}
    for event in driver.events:
        for change in event.changes if event.card_id else ():
            if change.field != "sessionStatus":
                assert replayed.setdefault(event.card_id, {}).get(change.field) == change.before
                replayed[event.card_id][change.field] = change.after
    for card in driver.cards:
        present = {change.field: to_json(change.after) for change in differences(None, card, TRACKED_FIELDS)}
        assert {field: value for field, value in replayed[card.id].items() if value is not None} == present
    snapshots = await every(lambda **page: cards_at(driver.store, driver.board, driver.board.cursor, **page), 7)
    assert snapshots == [card.snapshot for card in sorted(driver.cards, key=lambda card: card.number)]
    counts = driver.board.counts
    assert [counts.todo, counts.doing, counts.blocked, counts.done] == [
        sum(card.status is status for card in driver.cards) for status in CardStatus
    ]
    assert counts.unassigned == sum(card.assignee is None and card.status is not DONE for card in driver.cards)


def to_json(value):
    return list(value) if isinstance(value, tuple) else value


@pytest.mark.parametrize("seed", range(int(os.environ.get("WAKEBOARD_TEST_SEEDS", 8))))
async def test_the_board_keeps_its_promises(world, seed):
    await world.hire("rival", board=True)
    if seed % 2:  # As on a server, where a sweep shares the commit of the write that asked for it.
        world.store.follow_up_writes.append(sweeps_following)
    driver = Driver(world, seed)
    for _ in range(STEPS):
        before = {card.id: driver.waiting(card) for card in driver.cards}
        await driver.step()
        one_live_run_a_card(driver)
        no_run_works_on_after_an_operator_took_its_card(driver)
        no_agent_holds_two_claims(driver)
        no_card_is_silently_stuck(driver)
        events_name_every_card_that_changed(driver, before)
    await history_replays(driver)
    nothing_starts_during_a_cooldown(driver)
    if seed % 4 == 0:
        await failing_agents_come_to_rest(driver)
    assert driver.outcomes["made"] > STEPS / 2
    assert len(driver.outcomes) > 4
