"""Hand-ins, send-backs and the queue, as pure rules."""

from datetime import timedelta

import pytest

from wakeboard.models.cards import assigning, cancelling, editing
from wakeboard.models.cards.gated_moves import attempt
from wakeboard.models.cards.waiting import WaitReason
from wakeboard.models.gates import configuring, forcing, planning, reviewing, submitting
from wakeboard.models.landing import inputs, landing, queues, reporting, sending_back
from wakeboard.models.landing.inputs import Bounded, HandIn
from wakeboard.models.named_queries.cards import CARD
from wakeboard.models.named_queries.sessions import SESSION
from wakeboard.models.records.card import CardStatus, ParkReason
from wakeboard.models.records.change import ChangeState, SendBackCause
from wakeboard.models.records.gate import Stage, Stop, Verdict
from wakeboard.models.records.landing import HoldReason
from wakeboard.models.refusals import (
    AlreadyClaimed,
    AlreadyWorking,
    BeingLanded,
    StaleChange,
    StillStopping,
    UncommittedWork,
)
from wakeboard.models.replies.sending import send_reply
from wakeboard.models.schedules import firing
from wakeboard.models.schedules import rules as schedules
from wakeboard.models.stages.refusals import StaleRevision

TODO, DOING, BLOCKED, DONE = CardStatus
BASE, HEAD, OTHER_HEAD, COMMIT = (letter * 40 for letter in "abcd")


class Gateway:
    """Acts on a `MemoryBoard` as a worker with git would."""

    def __init__(self, board):
        self.board = board

    def about(self, rule, run, card, *arguments):
        return self.board.apply(rule, self.board.uow.require(SESSION(run.session_id)), self.board[card], *arguments)

    def start(self, card, queue="main", checks=True):
        (session,) = [each for each in self.board.sweep() if each.card_id == card.id]
        return self.open(self.board.start(session), card, queue, checks)

    def open(self, run, card, queue="main", checks=True):
        self.about(reporting.open_change, run, card, f"wakeboard/{card.id}", queue, checks)
        self.board.move(card, DOING, by=run)
        return run

    def report(self, run, card, head=HEAD, paths=("a.py",), **more):
        diff = inputs.diff_from(base=BASE, head=head, files=[{"path": path} for path in paths], patch="+1", **more)
        return self.about(reporting.report_change, run, card, diff)

    def hand_in(self, card, head=HEAD, **more):
        run = self.start(card)
        self.board.move(card, DONE, "Finished", by=run)
        self.report(run, card, head, **more)
        self.board.end(run)
        return self.board[card]

    def on_queue(self, rule, *arguments):
        return self.board.apply(lambda uow: rule(uow, queues.claim(uow, "main", "turn"), *arguments))

    def reserve(self, card, head=HEAD):
        self.on_queue(landing.reserve, [HandIn(card.id, head, COMMIT)], Bounded("ok", False))

    def land(self, card, head=HEAD):
        self.reserve(card, head)
        self.on_queue(landing.land, [HandIn(card.id, head, COMMIT)])
        return self.board[card]

    def refuse(self, card, cause):
        self.on_queue(landing.refuse, HandIn(card.id, HEAD), cause, ("a.py",), Bounded("1 failed", False))
        return self.board[card]


@pytest.fixture
def gateway(board):
    return Gateway(board)


@pytest.fixture
def card(board):
    return board.create(assignee="ann")


def test_done_hands_in_frees_the_agent_and_starts_dependents_only_after_landing(board, gateway, card):
    dependent, following = board.create(assignee="bob", blocked_by=[card.id]), board.create(assignee="ann")
    run = gateway.start(card)
    assert board.move(card, DONE, "Finished", by=run).status is DOING
    assert (board.waiting(card), board[card].change.state) == (WaitReason.LANDING, ChangeState.OPEN)
    assert [session.card_id for session in board.sweep()] == [following.id]

    assert gateway.report(run, card).change.state is ChangeState.QUEUED
    board.end(run)
    assert (board[card].status, board[dependent].status) == (DOING, BLOCKED)
    landed = gateway.land(card)
    assert (landed.status, landed.change.state, landed.change.landed_as) == (DONE, ChangeState.LANDED, COMMIT)
    assert (landed.note, landed.change.check.passed, board[dependent].status) == ("Finished", True, TODO)
    gateway.on_queue(landing.land, [HandIn(card.id, HEAD, COMMIT)])
    assert board[card] == landed


@pytest.mark.parametrize(("queue", "paths"), [(None, ["a.py"]), ("main", [])])
def test_with_nothing_to_land_a_card_is_done_once_its_work_is_reported(board, gateway, card, queue, paths):
    dependent = board.create(assignee="bob", blocked_by=[card.id])
    run = gateway.start(card, queue)
    board.move(card, DONE, "Finished", by=run)
    assert (board[card].status, board[dependent].status) == (DOING, BLOCKED)
    gateway.report(run, card, paths=paths)
    assert (board[card].status, board[dependent].status) == (DONE, TODO)


def test_an_owner_is_not_told_that_its_own_card_has_landed(board, gateway, card):
    own = board.create(assignee="lead")
    runs = {session.card_id: board.start(session) for session in board.sweep()}
    for each in (card, own):
        gateway.open(runs[each.id], each)
        board.move(each, DONE, "Finished", by=runs[each.id])
        gateway.report(runs[each.id], each)
    assert [bool(gateway.land(each).unreported_since) for each in (card, own)] == [True, False]


@pytest.mark.parametrize("finish", ["move", "edit"])
def test_a_person_who_finishes_a_parked_card_hands_it_in(board, gateway, card, finish):
    run = gateway.start(card)
    gateway.report(run, card)
    board.end(run, "exit_1")
    if finish == "move":
        board.move(card, DONE, "Good enough")
    else:
        board.apply(editing.edit_card, board[card], {"status": DONE, "note": "Good enough"}, None)
    assert (board[card].status, board[card].parked, board[card].change.state) == (DOING, False, ChangeState.QUEUED)


@pytest.mark.parametrize("queue", [None, "main"])
def test_a_run_that_ends_unreported_leaves_its_card_unfinished(board, gateway, card, queue):
    run = gateway.start(card, queue)
    board.move(card, DONE, "Finished", by=run)
    board.end(run, "lease_expired")
    assert (board[card].parked, board[card].handed_in) == (True, False)
    with pytest.raises(UncommittedWork, match="ended before its work was committed"):
        board.move(card, DONE)
    gateway.report(run, card)  # As a worker that has restarted may.
    assert board.move(card, DONE).status is (DOING if queue else DONE)


def test_a_run_that_a_person_has_stopped_must_still_be_reported(board, gateway, card):
    run = gateway.start(card, None)
    board.apply(editing.edit_card, board[card], {"status": DONE, "note": "Enough"}, None)
    assert not board.uow.require(SESSION(run.session_id)).live
    assert board[card].handed_in
    with pytest.raises(Exception, match="has ended"):
        board.end(run)
    assert board[card].park_reason is ParkReason.UNCOMMITTED


@pytest.mark.parametrize(("fixable", "status"), [(True, TODO), (False, BLOCKED)])
def test_a_failed_commit_takes_the_hand_in_back(board, gateway, card, fixable, status):
    run = gateway.start(card)
    board.move(card, DONE, "Finished", by=run)
    after = gateway.about(reporting.report_failed_commit, run, card, "Markers are left.", fixable)
    assert (after.status, after.change.problem) == (status, "Markers are left.")


def test_one_run_at_a_time_has_the_branch(board, gateway, card):
    first = gateway.start(card)
    board.move(card, TODO, by=first)
    board.apply(assigning.assign, board[card], "bob", by=first)
    assert (board.sweep(), board.waiting(card)) == ([], WaitReason.EARLIER_SESSION)
    gateway.report(first, card)
    second = gateway.start(card)
    with pytest.raises(StaleChange):
        gateway.report(first, card, OTHER_HEAD)
    with pytest.raises(StillStopping):
        gateway.open(first, card)
    assert gateway.report(second, card, OTHER_HEAD).change.head == OTHER_HEAD


@pytest.mark.parametrize("status", [DOING, DONE])
def test_a_run_cannot_do_another_card_on_this_cards_branch(board, gateway, card, status):
    other = board.create(assignee="ann")
    run = gateway.start(card)
    board.move(card, DONE, "Finished", by=run)
    with pytest.raises(AlreadyWorking, match="branch of its own"):
        board.move(other, status, "Also finished", by=run)


def test_a_cancelled_card_does_not_land_and_a_reserved_one_cannot_be_cancelled(board, gateway, card):
    gateway.hand_in(card)
    board.apply(cancelling.cancel, board[card], "Not needed")
    with pytest.raises(StaleChange):
        gateway.reserve(card)

    other = gateway.hand_in(board.create(assignee="bob"))
    gateway.reserve(other)
    with pytest.raises(BeingLanded):
        board.apply(cancelling.cancel, board[other], "Not needed")
    assert sending_back.withdraw(board[other]) is None
    gateway.on_queue(landing.release)
    assert not sending_back.withdraw(board[other]).handed_in


def test_a_reply_withdraws_a_hand_in_or_reopens_a_reserved_one_once_it_has_landed(board, gateway, card):
    gateway.hand_in(card)
    board.apply(send_reply, board[card], "Use tabs.")
    assert (board[card].status, board[card].handed_in) == (TODO, False)

    board.apply(cancelling.cancel, board[card], "Not needed")
    other = gateway.hand_in(board.create(assignee="bob"))
    gateway.reserve(other)
    board.apply(send_reply, board[other], "Use tabs.")
    assert board[other].handed_in
    landed = gateway.land(other)
    assert (landed.status, landed.change.landed_as) == (TODO, COMMIT)


def test_a_hand_in_is_known_by_its_head(board, gateway, card):
    gateway.hand_in(card)
    board.move(card, TODO)
    gateway.hand_in(card, OTHER_HEAD)
    with pytest.raises(StaleChange):
        gateway.reserve(card, HEAD)
    with pytest.raises(StaleChange):
        gateway.refuse(card, SendBackCause.CHECK)
    assert gateway.land(card, OTHER_HEAD).status is DONE


def test_a_card_is_not_done_unless_it_was_reserved(gateway, card):
    gateway.hand_in(card)
    with pytest.raises(StaleChange, match="not reserved"):
        gateway.on_queue(landing.land, [HandIn(card.id, HEAD, COMMIT)])


def test_the_clock_does_not_park_a_reserved_card(board, gateway):
    blocker = board.create(status=DONE, body="Done")
    card = gateway.hand_in(board.create(assignee="ann", blocked_by=[blocker.id]))
    gateway.reserve(card)
    board.apply(editing.edit_card, board[blocker], {"status": TODO}, None)
    board.apply(cancelling.cancel, board[blocker], "Not needed")
    gateway.on_queue(landing.land, [HandIn(card.id, HEAD, COMMIT)])
    assert board[card].status is DONE


@pytest.mark.parametrize(
    ("cause", "runs", "reason"),
    [(SendBackCause.CHECK, 5, ParkReason.WAKE_LIMIT), (SendBackCause.CONFLICT, 10, ParkReason.CONFLICTS)],
)
def test_failed_checks_meet_the_wake_limit_and_conflicts_their_own(board, gateway, card, cause, runs, reason):
    for _ in range(runs):
        gateway.hand_in(card)
        assert gateway.refuse(card, cause).change.sent_back.cause is cause
    board.sweep()
    assert (board[card].park_reason, board[card].wake_count) == (reason, runs)


def test_an_approval_holds_for_one_head(board, gateway, card):
    gateway.hand_in(card, needs_approval=True)
    assert board.waiting(card) is WaitReason.APPROVAL
    with pytest.raises(StaleChange):
        gateway.reserve(card)
    with pytest.raises(StaleChange):
        board.apply(landing.approve, board[card], OTHER_HEAD, True, None)
    assert board.apply(landing.approve, board[card], HEAD, True, None).change.state is ChangeState.QUEUED
    gateway.refuse(card, SendBackCause.CONFLICT)
    assert gateway.hand_in(card, OTHER_HEAD, needs_approval=True).change.state is ChangeState.APPROVAL
    assert board.apply(landing.approve, board[card], OTHER_HEAD, False, "No").park_reason is ParkReason.REJECTED


def test_one_gateway_at_a_time_runs_a_queue(board):
    board.apply(queues.claim, "main", "first")
    with pytest.raises(AlreadyClaimed):
        board.apply(queues.claim, "main", "second")
    board.uow.now += board.uow.tuning.lease
    board.apply(queues.claim, "main", "second")
    with pytest.raises(AlreadyClaimed):
        board.apply(queues.renew, "main", "first")


def test_a_hold_makes_one_mending_card_which_is_cancelled_if_not_needed(board, gateway, card):
    gateway.hand_in(card)
    first = gateway.on_queue(queues.hold, HoldReason.CHECK_FAILS, "It is red.", "1 failed")
    board.uow.now += timedelta(minutes=1)
    again = gateway.on_queue(queues.hold, HoldReason.CHECK_FAILS, "It is red.", "1 failed")
    mending = board.uow.require(CARD(first.mending_card_id))
    assert (again.mending_card_id, again.held.since) == (mending.id, first.held.since)
    assert (mending.assignee, bool(mending.unreported_since), board[card].handed_in) == (None, True, True)
    resumed = gateway.on_queue(queues.resume)
    assert (resumed.held, resumed.mending_card_id, board[mending].outcome) == (None, None, "CANCELLED")


def test_a_schedule_waits_for_its_cards_work_to_land(board, gateway):
    schedule = board.apply(schedules.create, "ann", None, {"cron": "0 * * * *", "timezone": "UTC", "prompt": "Tidy"})
    card = board.uow.require(CARD(schedule.card_id))

    def work(session_id):
        run = gateway.open(board.start(board.uow.require(SESSION(session_id))), card)
        board.move(card, DONE, "Tidied", by=run)
        gateway.report(run, card)
        board.end(run)

    work(board.apply(firing.fire, schedule).last_session_id)
    assert "yet to land" in board.apply(firing.fire, schedule).skipped_because
    gateway.refuse(card, SendBackCause.CHECK)
    assert "yet to land" in board.apply(firing.fire, schedule).skipped_because
    (again,) = board.sweep()
    assert board[card].wakes_spent == 1
    work(again.id)
    gateway.land(card)
    assert board.apply(firing.fire, schedule).skipped_because is None


class TestGated:
    @pytest.fixture
    def card(self, board):
        policy = configuring.policy_from({"reviewers": ["rex", "ria"], "reviews": 1, "retry_ceiling": 1})
        board.apply(configuring.set_policy, board.id, policy)
        plan = planning.Plan(criteria="It works", assignee="ann", scope=("src/**",), deadline_seconds=600)
        return board.apply(planning.plan_card, board.create(), plan)

    def submit(self, board, gateway, card, paths=("src/a.py",), **opening):
        run = gateway.start(card, **opening)
        board.apply(submitting.submit, board[card], "A change", ("src/claimed.py",), 1.0, by=run)
        assert board.sweep() == [], "Reviewers wait for the commit."
        gateway.report(run, card, paths=paths)
        board.end(run)
        return run

    def pass_review(self, board, card):
        reviewer = board.run()
        board.apply(reviewing.review, board[card], board[card].gate.revision, Verdict.PASS, None, by=reviewer)
        board.end(reviewer)
        return reviewer

    def test_it_lands_after_the_last_verdict_and_the_check_supplies_its_tests(self, board, gateway, card):
        self.submit(board, gateway, card)
        assert (board[card].gate.paths, board[card].change.state) == (("src/a.py",), ChangeState.OPEN)
        reviewer = self.pass_review(board, card)
        assert (board[card].stage, board[card].gate.awaiting) == (Stage.IN_REVIEW, ("landing",))
        with pytest.raises(StaleRevision):
            board.apply(reviewing.review, board[card], 1, Verdict.FAIL, None, by=reviewer)
        board.uow.now += timedelta(days=1)
        assert (board.sweep(), board.waiting(card)) == ([], WaitReason.LANDING)
        landed = gateway.land(card)
        assert (landed.stage, landed.gate.tests_passed, landed.note) == (Stage.DONE, True, "A change")

    def test_scope_is_judged_by_the_real_diff(self, board, gateway, card):
        self.submit(board, gateway, card, paths=("src/a.py", "ci.yml"))
        sent_back = board[card].change.sent_back
        assert (board[card].stage, sent_back.cause, sent_back.paths) == (Stage.PLANNED, "SCOPE", ("ci.yml",))

    def test_files_that_are_not_listed_are_out_of_scope(self, board, gateway, card):
        self.submit(board, gateway, card, paths=[f"src/{n}.py" for n in range(inputs.MOST_FILES + 1)])
        assert board[card].change.sent_back.cause is SendBackCause.SCOPE

    def test_only_failed_checks_count_toward_the_retry_ceiling_and_the_deadline_stands(self, board, gateway, card):
        for revision, cause in enumerate([SendBackCause.CONFLICT] * 2 + [SendBackCause.CHECK] * 2, 1):
            self.submit(board, gateway, card)
            self.pass_review(board, card)
            board.uow.now += timedelta(hours=1)
            assert gateway.refuse(card, cause).gate.revision == revision
        assert board[card].gate.blocked_reason == Stop.RETRY_CEILING

    @pytest.mark.parametrize(("passed", "stage"), [(True, Stage.DONE), (False, Stage.PLANNED)])
    def test_without_a_queue_a_reported_check_supplies_its_tests(self, board, gateway, card, passed, stage):
        run = self.submit(board, gateway, card, queue=None)
        self.pass_review(board, card)
        assert board[card].gate.awaiting == ("tests",)
        gateway.about(reporting.report_check, run, card, HEAD, passed, Bounded("", False))
        board.sweep()
        assert board[card].stage is stage

    def test_forcing_it_to_done_hands_it_in(self, board, gateway, card):
        run = gateway.start(card)
        gateway.report(run, card, paths=["elsewhere"])
        board.apply(attempt, board[card], Stage.DONE, lambda uow, it: forcing.force(uow, it, Stage.DONE, "Urgent"))
        assert (board[card].status, board[card].change.state) == (DOING, ChangeState.QUEUED)
        assert gateway.land(card).stage is Stage.DONE

    def test_a_submission_that_was_never_committed_is_not_reviewed(self, board, gateway, card):
        run = gateway.start(card)
        board.apply(submitting.submit, board[card], "A change", (), 1.0, by=run)
        board.end(run, "lease_expired")
        assert (board[card].stage, board.sweep()) == (Stage.BLOCKED, [])
