import pytest

from wakeboard.models.gates import planning, reviewing, submitting
from wakeboard.models.gates.configuring import policy_from, set_policy
from wakeboard.models.records.card import CardStatus
from wakeboard.models.records.gate import Stage, Verdict
from wakeboard.models.stages.refusals import GateFailed, IllegalMove, NotIndependent


@pytest.fixture
def card(board):
    """In progress, on a board that allows one retry."""
    board.apply(set_policy, board.id, policy_from({"reviewers": ["rex", "ria"], "retry_ceiling": 1}))
    plan = planning.Plan(criteria="It works", assignee="ann", scope=["src/**"])
    card = board.apply(planning.plan_card, board.create(), plan)
    board.worker = board.run()
    return board.move(card, CardStatus.DOING, by=board.worker)


def submit(board, card, paths=("src/a.py",), confidence=1.0):
    return board.apply(submitting.submit, board[card], "The artifact", paths, confidence, by=board.worker)


def review(board, card, verdict, by):
    return board.apply(reviewing.review, board[card], board[card].gate.revision, verdict, None, by=by)


def test_a_worker_cannot_finish_its_own_card(board, card):
    with pytest.raises(IllegalMove):
        board.move(card, CardStatus.DONE, "Done", by=board.worker)
    submit(board, card)
    with pytest.raises(NotIndependent):
        review(board, card, Verdict.PASS, board.worker)


def test_a_submission_names_each_clause_that_fails(board, card):
    with pytest.raises(GateFailed) as refused:
        submit(board, card, paths=("secrets/key",), confidence=0.1)
    assert (refused.value.clauses, board[card].stage) == (["scope", "conf"], Stage.IN_PROGRESS)


def test_two_passes_and_a_check_finish_the_card(board, card):
    submit(board, card)
    for reviewer in map(board.start, board.sweep()):
        review(board, card, Verdict.PASS, reviewer)
    assert board.waiting(card) == "CHECK"
    board.apply(reviewing.record_check, board[card], 1, True, None, None)
    assert (board[card].stage, board[card].note) == (Stage.DONE, "The artifact")


def test_failed_checks_send_the_card_back_until_the_retry_ceiling(board, card):
    submit(board, card)
    board.end(board.worker)
    assert board.apply(reviewing.record_check, board[card], 1, False, None, None).stage is Stage.PLANNED
    board.worker = board.run()
    board.move(card, CardStatus.DOING, by=board.worker)
    submit(board, card)
    assert board.apply(reviewing.record_check, board[card], 2, False, None, None).gate.blocked_reason == "retry_ceiling"
