"""The ungated board's random operations and every gate's on top, with the gates' promises checked after each step."""

import os
from collections import Counter, defaultdict

import pytest

from tests.models import test_random_operations as ungated
from tests.models.gates.test_whole_boards import Crew
from tests.support.gated import BACKLOG, BLOCK, BLOCKED, DONE, FAIL, IN_PROGRESS, IN_REVIEW, PASS, PLANNED
from tests.support.world import DOING, every
from wakeboard.clock.sweep import sweeps_following
from wakeboard.models.agents.commands import delete_agent, resume_agent, update_agent
from wakeboard.models.board_settings.commands import configure_board
from wakeboard.models.cards.waiting import DUE
from wakeboard.models.history.queries import cards_at
from wakeboard.models.records.gate import VISIBLE_FIELDS, Risk, Stage
from wakeboard.models.records.session import SessionStatus
from wakeboard.models.sessions.commands import cancel_session

# The walk goes on until this many cards have got through review, so that it always has something to audit.
COMPLETIONS = 4
MOST_STEPS = 3_000
REVIEWERS = ["rex", "rae", "di"]
MOVES = {
    (None, BACKLOG),
    (BACKLOG, PLANNED),
    (PLANNED, IN_PROGRESS),
    (IN_PROGRESS, IN_REVIEW),
    (IN_PROGRESS, PLANNED),
    (IN_REVIEW, DONE),
    (IN_REVIEW, PLANNED),
    (BLOCKED, PLANNED),
    (BLOCKED, BACKLOG),
    *((stage, BLOCKED) for stage in (BACKLOG, PLANNED, IN_PROGRESS, IN_REVIEW)),
}


class Driver(ungated.Driver):
    def operations(self):
        # The ordinary operations are mostly refused here, so they must not crowd out the work.
        yield from ((weight / 3, operation) for weight, operation in super().operations())
        world, pick, anyone = self.world, self.random.choice, self.caller()
        yield 0.5, lambda: world.policy(reviewers=self.random.sample(REVIEWERS, 3), ceiling=pick([["**"], ["src"]]))
        yield 0.1, lambda: configure_board(self.store, world.admin, gates=None)
        yield 0.1, lambda: delete_agent(self.store, world.admin, name="di")
        yield 0.5, lambda: world.hire("di")
        yield 0.3, lambda: update_agent(self.store, world.admin, name=pick(REVIEWERS), retries=1)
        yield 0.5, lambda: update_agent(self.store, world.admin, name="ann", roster=["bob", "rex"])
        yield 0.2, lambda: self.keep(world.run("ann", parent_id=anyone.session_id))
        yield 0.2, lambda: self.keep(world.run("rex", parent_id=anyone.session_id))
        for session_id in self.ids(SessionStatus.QUEUED):
            yield 8, lambda session_id=session_id: self.keep(world.start(session_id))
        for run in (run for run in self.runs if run.id in self.ids(SessionStatus.RUNNING)):
            yield from self.next_step(run)
        if self.cards:
            card = self.card()
            revision = pick([0, 1, 1, 2])
            plan = {"risk": pick(list(Risk)), "eval_threshold": pick([None, None, 0.5])}
            plan |= pick([{}, {}, {}, {"budget_tokens": 100}, {"deadline_seconds": 40_000}, {"scope": ["docs"]}])
            idea = pick([each for each in self.cards if each.stage is BACKLOG] or [card])
            yield 8, lambda: world.plan(idea, pick(["ann", "bob", "cy"] * 3 + ["rex"]), pick([anyone, None]), **plan)
            yield 1, lambda: world.submit(card, anyone, confidence=pick([0.7, 1]))
            yield 1, lambda: world.review(card, anyone, revision=revision)
            yield 1, lambda: world.check(card, anyone, revision=revision, tests_passed=True)
            yield 1, lambda: world.approve(card, anyone, revision=revision)
            yield 1, lambda: world.force(card, pick(list(Stage)), pick([anyone, world.person]))
        for card in (card for card in self.cards if card.stage is IN_REVIEW):
            passing = {"tests_passed": True, "eval_score": 0.5}
            check = pick([passing] * 8 + [{"tests_passed": False}, {"eval_score": 0.4}])
            yield 4, lambda card=card, check=check: world.check(card, **check)
            yield 2, lambda card=card: world.approve(card, approved=self.random.random() < 0.9)
            yield 1, lambda card=card: world.review(card, anyone)
            yield 1, lambda card=card: world.edit(card, status=ungated.DONE, note="Trust me")

    def next_step(self, run):
        """What a well-behaved agent would do now."""
        world = self.world
        card_id = next(session.card_id for session in self.sessions if session.id == run.id)
        card = next((card for card in self.cards if card.id == card_id and card.gate), None)
        if card and card.session_id == run.id:
            yield 15, lambda: world.move(card, DOING, by=run) if card.stage is PLANNED else world.submit(card, run)
        elif card and card.stage is IN_REVIEW and run.name in REVIEWERS and not card.gate.verdict_of(run.name):
            yield 15, lambda: world.review(card, run, self.random.choice([PASS] * 15 + [FAIL] * 4 + [BLOCK]))
        else:
            yield 4, lambda: world.end(run)

    @property
    def gated(self):
        return [card for card in self.cards if card.gate]


class Auditor:
    """Judges the board from its history and its sessions alone, without the gates' own bookkeeping."""

    def __init__(self):
        self.stages = {}
        self.assignees, self.working = defaultdict(set), defaultdict(set)
        self.said = defaultdict(dict)
        self.seen_sessions = set()
        self.moves = Counter()

    def read(self, driver):
        sessions = {session.id: session for session in driver.sessions}
        for event in driver.news:
            self.seen_sessions.add(event.session_id)
            if event.snapshot is None or event.snapshot.stage is None:
                continue
            card_id, changes = event.card_id, {change.field: change.after for change in event.changes}
            self.assignees[card_id].add(event.snapshot.assignee)
            if "revision" in changes:
                self.said[card_id].clear()
            if event.kind == "WOKEN" or (changes.get("status") == "DOING" and event.actor_id in sessions):
                self.working[card_id].add(sessions[event.session_id or event.actor_id].root_id)
            if event.reason == "reviewed" and "reviews" in changes:
                self.said[card_id]["verdict", event.actor_name] = changes["reviews"][-1]["verdict"]
            self.said[card_id] |= {name: changes[name] for name in changes.keys() & {"testsPassed", "evalScore"}}
            if event.reason == "approved":
                self.said[card_id]["person"] = event.actor_id.startswith("usr_")
            if event.attempt and event.attempt.outcome != "REFUSED":
                self.follow(driver, event)
            assert self.stages[card_id] is event.snapshot.stage

    def follow(self, driver, event):
        move = event.attempt.from_stage, event.attempt.to_stage
        assert self.stages.get(event.card_id) is move[0]
        self.stages[event.card_id] = move[1]
        if event.attempt.outcome == "FORCED":
            assert event.actor_id in (driver.world.admin.id, driver.world.person.id, driver.operator.id)
        elif event.snapshot.outcome != "CANCELLED":
            self.moves[move] += 1
            assert move in MOVES
            assert list(self.stages.values()).count(move[1]) <= {IN_PROGRESS: 3, IN_REVIEW: 2}.get(move[1], 10**6)
            if move[1] is DONE:
                self.was_proven(driver, next(card for card in driver.cards if card.id == event.card_id))

    def was_proven(self, driver, card):
        said, trees = self.said[card.id], self.working[card.id]
        helpers = {s.agent for s in driver.sessions if s.root_id in trees and s.id in self.seen_sessions}
        passed = {name for name in REVIEWERS if said.get(("verdict", name)) == "PASS"}
        assert len(passed - helpers - self.assignees[card.id]) >= 2
        assert said["testsPassed"] if card.gate.eval_threshold is None else said["evalScore"] >= 0.5
        assert card.gate.risk is not Risk.CRITICAL or said["person"]


def nothing_is_stranded(driver):
    board, counts = driver.board, driver.board.gating.counts
    reviewing = Counter(session.agent for session in driver.sessions if session.live and session.cause == "REVIEW")
    assert reviewing == Counter(board.gating.open_reviews.keys())
    for card in driver.gated:
        gate = card.gate
        assert driver.waiting(card) is not DUE
        assert (gate.blocked_reason is not None) == (gate.stage is BLOCKED)
        assert card.expires_at is None or driver.world.now < card.expires_at >= board.sweep_at
        assert not gate.awaits_room or counts.in_review >= 2
        if gate.stage is IN_REVIEW and not (card.change and (card.handed_in or card.change.running)):
            held_back = card.retry_at or any(map(board.holds_back, REVIEWERS))
            assert gate.awaiting and (reviewing or board.paused or held_back if gate.awaits_verdict else gate.reported)
    assert [getattr(counts, stage.lower()) for stage in Stage] == [
        sum(card.stage is stage for card in driver.cards) for stage in Stage
    ]
    assert counts.woken == sum(card.stage is PLANNED and card.in_flight for card in driver.cards)


def visible(driver):
    return {card.id: [getattr(card.gate, name) for name in VISIBLE_FIELDS] for card in driver.gated}


async def good_agents_finish_what_is_left(world, driver):
    """Whatever state the disorder left, every card that has a plan and a worker can still reach an end."""
    for session in driver.sessions:
        if (await world.session(session.id)).live:
            await cancel_session(world.store, world.admin, session_id=session.id)
    for session in driver.sessions:
        await world.acknowledge(session)
    await configure_board(world.store, world.admin, paused=False)
    await world.policy()
    for name in (await world.board()).cooldowns:
        await resume_agent(world.store, world.admin, name=name)
    await world.sweep(minutes=15)
    for card in driver.cards:
        card = await world.card(card)
        if card.status != "DONE" and (card.gate is None or card.in_flight or card.assignee == "rex"):
            await world.cancel(card)
    for _ in driver.cards:
        cards = await Crew(world, 0).work()
        in_review = [card for card in cards if card.stage is IN_REVIEW]
        if not in_review:
            break
        for card in in_review:
            assert not card.gate.awaits_verdict
            if (await world.check(card, tests_passed=True, eval_score=1)).stage is IN_REVIEW:
                await world.approve(card)
    for card in (card for card in cards if card.stage in (PLANNED, IN_PROGRESS, IN_REVIEW)):
        assert (await world.waiting(card)).reason in ("UNASSIGNED", "BLOCKERS", "OVER_BUDGET")


@pytest.mark.parametrize("seed", range(int(os.environ.get("WAKEBOARD_TEST_SEEDS", 4))))
async def test_no_card_is_completed_without_review_or_a_force(world, seed):
    if seed % 2:  # As on a server, where a sweep shares the commit of the write that asked for it.
        world.store.follow_up_writes.append(sweeps_following)
    driver, auditor = Driver(world, seed), Auditor()
    for _ in range(MOST_STEPS):
        waited, gates = {card.id: driver.waiting(card) for card in driver.cards}, visible(driver)
        await driver.step()
        auditor.read(driver)
        assert auditor.stages == {card.id: card.stage for card in driver.gated}
        nothing_is_stranded(driver)
        ungated.one_live_run_a_card(driver)
        ungated.no_run_works_on_after_an_operator_took_its_card(driver)
        ungated.events_name_every_card_that_changed(driver, waited)
        changed = {card_id for card_id, gate in visible(driver).items() if gates.get(card_id) != gate}
        assert changed <= {event.card_id for event in driver.news}
        if auditor.moves[IN_REVIEW, DONE] >= COMPLETIONS:
            break
    snapshots = await every(lambda **page: cards_at(driver.store, driver.board, driver.board.cursor, **page))
    assert {each.card_id: each.stage for each in snapshots if each.stage} == auditor.stages
    assert auditor.moves[IN_REVIEW, DONE] >= COMPLETIONS and driver.outcomes["illegal_move"]
    ungated.nothing_starts_during_a_cooldown(driver)
    await good_agents_finish_what_is_left(world, driver)
