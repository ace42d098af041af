"""A team in memory to which random things happen, and which can then be left to work by itself."""

import random
from contextlib import suppress
from datetime import timedelta

from msgspec.structs import replace

from wakeboard.clock import digest
from wakeboard.models.agents import cooldowns
from wakeboard.models.agents import rules as agents
from wakeboard.models.agents.budgets import Spent
from wakeboard.models.agents.members import find_member
from wakeboard.models.boards.rules import configure
from wakeboard.models.cards import assigning, blockers, cancelling, displacing, editing, moving
from wakeboard.models.cards.gated_moves import through_gate
from wakeboard.models.gates import forcing, planning, reviewing, submitting
from wakeboard.models.gates.configuring import policy_from, set_policy
from wakeboard.models.landing import landing, queues, reporting
from wakeboard.models.landing.inputs import Bounded, Diff, HandIn
from wakeboard.models.named_queries.cards import CARD
from wakeboard.models.named_queries.sessions import SESSION
from wakeboard.models.needs_you.items import NeedAction
from wakeboard.models.needs_you.rule import needs_you
from wakeboard.models.records.agent import Agent, BudgetPeriod
from wakeboard.models.records.card import Card, CardStatus
from wakeboard.models.records.change import ChangeState, FileChange, SendBackCause
from wakeboard.models.records.gate import Risk, Stage, Verdict
from wakeboard.models.records.landing import HoldReason
from wakeboard.models.records.session import Session, SessionStatus
from wakeboard.models.refusals import Refusal
from wakeboard.models.replies import asking, sending
from wakeboard.models.sessions import ending

TODO, DOING, BLOCKED, DONE = CardStatus
WORKERS, REVIEWERS = ("ann", "bob"), ("rex", "ria")
QUEUE = "shop"
STOP_REASONS = ["end_turn", "exit_1", "rate_limited", "not_logged_in", "stalled", "model_error", "worker_stopped"]
NO_TEXT = Bounded("", False)


class RandomTeam:
    def __init__(self, board, seed, *, gated, lands):
        self.board, self.uow, self.random = board, board.uow, random.Random(seed)
        self.gated, self.lands = gated, lands
        self.person = replace(board.key, id="usr_1")
        self.runs = {}
        # The causes that lie outside the board: agents that no worker runs or that are logged out, and a broken queue.
        self.unserved, self.logged_out, self.queue_is_broken = set(), set(), False
        self._note_spending()
        self.uow.add(digest._BACKLOG.row(id=board.id, count=0))  # A digest only quotes this count.
        self.apply(agents.update, "ann", {"retries": 2})
        self.apply(configure, board.id, None, self.random.choice([1, 3]))
        if gated:
            self.set_gates()

    def apply(self, rule, *arguments, by=None):
        return self.board.apply(rule, *arguments, by=by or self.person)

    def on_card(self, card, rule, *arguments, by=None, status=None):
        """As `write_card` does."""

        def write(uow):
            before = self.board[card]

            def bound(uow, card):
                return rule(uow, card, *arguments)

            result = through_gate(uow, before, bound, status) if before.gate else bound(uow, before)
            return displacing.after_write(uow, before, result)

        return self.apply(write, by=by)

    def move(self, card, status, by=None):
        return self.on_card(card, moving.move, status, "A note", by=by, status=status)

    def assign(self, card, name):
        return self.on_card(
            card, editing.take_over if editing.needs_taking_over(card, name) else assigning.assign, name
        )

    def plan(self, card, name, **more):
        plan = planning.Plan(criteria="It works", assignee=name, **more)
        plan.check()
        return self.apply(planning.plan_card, card, plan)

    def set_gates(self, **more):
        values = {"reviewers": REVIEWERS, "wip_in_progress": 2, "wip_in_review": 1, "retry_ceiling": 1}
        self.apply(set_policy, self.board.id, policy_from(values | more))

    def records(self, kind):
        return sorted((each for each in self.uow.changed() if type(each) is kind), key=lambda each: each.id)

    def open_cards(self):
        return [card for card in self.records(Card) if card.status is not DONE]

    def member(self, name):
        return find_member(self.uow, self.person.organization_id, name)

    def session(self, run):
        return self.uow.require(SESSION(run.session_id))

    def needs(self):
        return needs_you(self.uow, self.person.organization_id).items

    def hire(self, name):
        self.apply(agents.hire, name, {})
        self._note_spending()

    def _note_spending(self):
        for agent in self.records(Agent):
            self.uow.add(Spent(id=agent.id, tokens=0, micro_usd=0))

    # What can go wrong

    def random_step(self):
        kinds = [self._person_writes] * 4 + [self._run_acts] * 8 + [self._team_changes, self._queue_acts]
        with suppress(Refusal):
            self.random.choice(kinds)()
        self.uow.now += timedelta(seconds=self.random.choice([0, 1, 20, 400]))
        self.sweep()
        for session in self._queued():
            if self.random.random() < 0.7:
                self._start(session)

    def _person_writes(self):
        pick, cards = self.random.choice, self.open_cards()
        if len(cards) < 3 or (len(cards) < 7 and self.random.random() < 0.4):
            waits_on = [pick(cards).id] if cards and self.random.random() < 0.35 else []
            card = self.board.create(assignee=pick([*WORKERS, *WORKERS, None]), blocked_by=waits_on, labels=())
            if card.gate and self.random.random() < 0.8:
                limits = pick([{}, {}, {"risk": Risk.CRITICAL}, {"deadline_seconds": 600}, {"eval_threshold": 0.5}])
                self.plan(card, pick(WORKERS), scope=["src/**"], **limits)
            return
        card = pick(cards)
        pick(
            [
                lambda: self.move(card, pick([TODO, DOING, BLOCKED])),
                lambda: self.assign(card, pick([*WORKERS, None])),
                lambda: self.on_card(card, blockers.add_blockers, [pick(cards).id]),
                lambda: self.on_card(card, cancelling.cancel, "Not needed"),
                lambda: self.apply(sending.send_reply, card, "Try another way"),
                lambda: card.gate and self.apply(forcing.force, card, pick(list(Stage)), "Because"),
            ]
        )()

    def _team_changes(self):
        pick = self.random.choice
        name = pick([*WORKERS, *REVIEWERS])
        if self.member(name) is None:
            return self.hire(name)
        live = [session for session in self.records(Session) if session.live]
        return pick(
            [
                lambda: self.apply(agents.delete, name),
                lambda: self.apply(
                    agents.update, name, {"budget": pick([{"tokens": 0, "period": BudgetPeriod.MONTH}, None])}
                ),
                lambda: self.apply(agents.update, name, {"board": self.random.random() < 0.6}),
                lambda: self.apply(configure, self.board.id, self.random.random() < 0.5, None),
                lambda: self.unserved.add(name),
                lambda: self.logged_out.add(name),
                lambda: live and self.apply(ending.cancel_with_descendants, pick(live), "cancelled"),
                lambda: self.gated and self.set_gates(ceiling=pick([["**"], ["src/a.py"]])),
            ]
        )()

    def _run_acts(self):
        if not self.runs:
            return None
        pick = self.random.choice
        run = pick(list(self.runs.values()))
        session = self.session(run)
        card = session.card_id and self.uow.require(CARD(session.card_id))
        try:
            if not (card and session.live):
                return None
            if session.reviewer:
                verdict = pick([Verdict.PASS] * 5 + [Verdict.FAIL, Verdict.BLOCK])
                return self.random.random() < 0.85 and self._judge(run, card, verdict, checks=False)
            return pick(
                [lambda: self._do(run, card)] * 6
                + [
                    lambda: None,
                    lambda: self.move(card, pick([DOING, BLOCKED, TODO]), run),
                    lambda: self.on_card(card, asking.ask, "Which?", (), by=run),
                    lambda: self.on_card(card, assigning.assign, pick(WORKERS), by=run),
                    lambda: self.on_card(card, assigning.assign, pick(WORKERS), by=run),
                ]
            )()
        finally:
            self._end(run, pick(["end_turn"] * 5 + STOP_REASONS), commits=self.random.random() < 0.9)

    def _queue_acts(self):
        if not (self.lands and (waiting := self._in_line())):
            return
        queue, card = self.apply(queues.claim, QUEUE, "turn"), self.random.choice(waiting)
        if self.random.random() < 0.5:
            self.queue_is_broken = True
            self.apply(queues.hold, queue, self.random.choice(list(HoldReason)), "It is broken.", None)
        else:
            cause = self.random.choice([SendBackCause.CONFLICT, SendBackCause.CHECK])
            self.apply(landing.refuse, queue, HandIn(card.id, card.change.head), cause, (), NO_TEXT)

    # What workers and agents do when nothing goes wrong

    def sweep(self):
        for _ in range(50):
            due = self.uow.board(self.board.id).sweep_at
            if due is None or due > self.uow.now:
                return
            self.board.sweep()
        raise AssertionError("the sweep never settles")

    def come_to_rest(self):
        """With no person's help. It waits out each back-off, but not a budget's period or eight days of cooldowns."""
        quiet = 0
        for _ in range(300):
            self.sweep()
            for session in self._queued():
                self._start(session)
            worked = any(run.name not in self.logged_out for run in self.runs.values())
            for run in list(self.runs.values()):
                self._work_well(run)
            quiet = 0 if self._land() or worked else quiet + 1
            if quiet > 3:
                return self.sweep()
            self.uow.now += timedelta(minutes=16 if quiet else 0)
        raise AssertionError("the team never comes to rest")

    def _queued(self):
        return [each for each in self.records(Session) if each.status is SessionStatus.QUEUED]

    def _start(self, session):
        if session.agent in self.unserved:
            return
        with suppress(Refusal):
            run = self.runs[session.id] = self.board.start(session)
            if self.lands and session.card_id and not session.reviewer:
                card = self.uow.require(CARD(session.card_id))
                self.apply(reporting.open_change, self.session(run), card, "branch", QUEUE, False)

    def _work_well(self, run):
        session = self.session(run)
        if run.name in self.logged_out:
            return self._end(run, "not_logged_in")
        with suppress(Refusal):
            if session.live and session.card_id:
                card = self.uow.require(CARD(session.card_id))
                if session.reviewer:
                    self._judge(run, card, Verdict.PASS, checks=self.random.random() < 0.5)
                else:
                    self._do(run, card)
        return self._end(run, "end_turn")

    def _do(self, run, card):
        self.move(card, DOING, run)
        for _ in range(2):  # The first try is refused if a reply is unread.
            with suppress(Refusal):
                if card.gate:
                    self.apply(submitting.submit, self.board[card], "A patch", ("src/a.py",), 1.0, by=run)
                else:
                    self.move(card, DONE, run)
            if self.board[card].is_submitted or self.board[card].status is DONE:
                return

    def _judge(self, run, card, verdict, *, checks):
        if checks:
            self.apply(reviewing.record_check, card, card.gate.revision, True, 1.0, None, by=run)
        self.apply(reviewing.review, self.board[card], card.gate.revision, verdict, None, by=run)

    def _end(self, run, stop_reason, commits=True):
        session = self.session(run)
        card = session.card_id and self.uow.require(CARD(session.card_id))
        if commits and card and card.change and card.change.running and card.change.session_id == session.id:
            files = (FileChange("src/a.py", 1, 0),)
            diff = Diff("base", session.id, files, 1, NO_TEXT, (), needs_approval=self.random.random() < 0.3)
            self.apply(reporting.report_change, session, card, diff)
        del self.runs[run.session_id]
        with suppress(Refusal):
            self.board.end(run, stop_reason)

    def _in_line(self):
        return [card for card in self.open_cards() if card.change and card.change.state is ChangeState.QUEUED]

    def _land(self):
        if self.queue_is_broken or "queue" in self.unserved or not (waiting := self._in_line()):
            return False
        hand_ins = [HandIn(card.id, card.change.head, f"as-{card.change.head}") for card in waiting]
        queue = self.apply(queues.claim, QUEUE, "turn")
        self.apply(landing.reserve, queue, hand_ins, None)
        self.apply(landing.land, queue, hand_ins)
        return True

    # What a person does about an item

    def act(self, need, action):
        card = need.card_id and self.uow.require(CARD(need.card_id))
        match action:
            case NeedAction.REPLY:
                self.apply(sending.send_reply, card, "Go on")
            case NeedAction.RETRY:
                self.assign(card, card.assignee)
            case NeedAction.RELEASE:
                self.move(card, BLOCKED if card.blocked_by else TODO)
            case NeedAction.ASSIGN:
                self.assign(card, self._seated(self.random.choice(WORKERS)))
            case NeedAction.PLAN:
                self.plan(card, self._seated(self.random.choice(WORKERS)))
            case NeedAction.REPLAN:
                self.apply(forcing.force, card, Stage.BACKLOG, "It needs a new plan")
            case NeedAction.REVIEW_AGAIN:
                self.apply(forcing.force, card, Stage.IN_REVIEW, "Its reviewers can start")
            case NeedAction.SET_REVIEWERS:
                for name in REVIEWERS:
                    self.apply(agents.update, self._seated(name), {"budget": None})
                self.set_gates()
            case NeedAction.RECORD_CHECK:
                self.apply(reviewing.record_check, card, card.gate.revision, True, 1.0, None)
            case NeedAction.APPROVE:
                self.apply(reviewing.approve, card, card.gate.revision, True, None)
            case NeedAction.APPROVE_CHANGE:
                self.apply(landing.approve, card, card.change.head, True, None)
            case NeedAction.RAISE_BUDGET:
                self.apply(agents.update, need.agent, {"budget": None})
            case NeedAction.RESUME_AGENT:
                self.logged_out.discard(need.agent)
                self.apply(cooldowns.resume, self.member(need.agent))
            case NeedAction.RESUME_BOARD:
                self.apply(configure, need.board_id, False, None)
            case NeedAction.START_WORKER:
                self.unserved.remove(need.agent or "queue")
            case NeedAction.MEND_LANDING:
                self.queue_is_broken = False
                self.apply(queues.resume, self.apply(queues.claim, QUEUE, "turn"))
            case _:
                raise AssertionError(action)

    def _seated(self, name):
        if self.member(name) is None:
            self.hire(name)
        self.apply(agents.update, name, {"board": False})
        return name
