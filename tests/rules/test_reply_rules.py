"""What a reply does in each state of its card, and what a question does."""

from datetime import timedelta

import pytest

from wakeboard.models.cards import assigning, blockers, cancelling
from wakeboard.models.cards.waiting import WaitReason
from wakeboard.models.named_queries.comments import COMMENT
from wakeboard.models.named_queries.sessions import SESSION
from wakeboard.models.records.card import CardStatus
from wakeboard.models.records.session import Usage, WakeReason
from wakeboard.models.refusals import AlreadyDelivered, InvalidInput, NotAllowed, UnreadReply
from wakeboard.models.replies import asking, runs, sending
from wakeboard.models.sessions import running

TODO, DOING, BLOCKED, DONE = CardStatus


def reply(board, card, body="Use the other port"):
    return board.apply(sending.send_reply, board[card], body)


def mark(board, run, *replies):
    board.apply(runs.mark_delivered, board.uow.require(SESSION(run.session_id)), [each.id for each in replies])


def claim(board, run, sent):
    board.apply(runs.claim, board.uow.require(SESSION(run.session_id)), sent.id)


def is_delivered(board, sent):
    return board.uow.require(COMMENT(sent.id)).delivered_at is not None


def at_work(board):
    card = board.create(assignee="ann")
    run = board.run()
    board.move(card, DOING, by=run)
    return card, run


def wakes(board):
    return [session.wake_reason for session in board.sweep() if session.card_id]


def test_finishing_with_an_unread_reply_is_refused_once_with_its_text(board):
    card, run = at_work(board)
    sent = reply(board, card, "Stop.\n## What to do")
    with pytest.raises(UnreadReply) as refused:
        board.move(card, DONE, "Finished", by=run)
    assert "> Stop.\n> ## What to do" in refused.value.message
    assert (refused.value.reply_ids, is_delivered(board, sent)) == ([sent.id], True)
    assert (board[card].status, board[card].note) == (DOING, None)
    assert board.move(card, DONE, "Finished", by=run).status is DONE
    board.end(run)
    assert wakes(board) == []


def test_a_claimed_reply_is_in_no_refusal_and_holds_the_card_until_it_is_delivered(board):
    card, run = at_work(board)
    held, later = reply(board, card, "Held"), reply(board, card, "Later")
    claim(board, run, held)
    claim(board, run, held)
    for named in [held.id, later.id], [held.id]:
        with pytest.raises(UnreadReply) as refused:
            board.move(card, DONE, "Finished", by=run)
        assert ("> Held" in refused.value.message, "> Later" in refused.value.message) == (False, later.id in named)
        assert (refused.value.reply_ids, is_delivered(board, held)) == (named, False)
    mark(board, run, held)
    assert board.move(card, DONE, "Finished", by=run).status is DONE


def test_a_reply_that_came_in_a_refusal_cannot_be_claimed(board):
    card, run = at_work(board)
    sent = reply(board, card)
    with pytest.raises(UnreadReply):
        board.move(card, DONE, "Finished", by=run)
    with pytest.raises(AlreadyDelivered):
        claim(board, run, sent)


def test_a_claim_ends_with_its_run(board):
    card, run = at_work(board)
    sent = reply(board, card)
    claim(board, run, sent)
    board.end(run)
    board.start(next(each for each in board.sweep() if each.card_id))
    assert board[card].replies.briefed_ids == (sent.id,)


def test_long_replies_come_whole_and_in_order_in_as_many_refusals_as_it_takes(board):
    card, run = at_work(board)
    for sent in [reply(board, card, letter * 20_000) for letter in "ab"]:
        with pytest.raises(UnreadReply) as refused:
            board.move(card, DONE, "Finished", by=run)
        assert (refused.value.reply_ids, sent.body in refused.value.message) == ([sent.id], True)
    board.move(card, DONE, "Finished", by=run)


def test_a_reply_that_the_run_got_neither_refuses_nor_wakes(board):
    card, run = at_work(board)
    mark(board, run, reply(board, card))
    board.move(card, BLOCKED, by=run)
    board.end(run)
    assert (wakes(board), board.waiting(card)) == ([], WaitReason.PARKED)


@pytest.mark.parametrize("last_move", [None, BLOCKED, TODO])
@pytest.mark.parametrize("stop_reason", ["end_turn", "exit_1"])
def test_a_run_that_ends_without_its_reply_is_followed_by_one_more_and_no_loop(board, last_move, stop_reason):
    card, run = at_work(board)
    sent = reply(board, card)
    if last_move:
        board.move(card, last_move, by=run)
    board.end(run, stop_reason)
    (again,) = board.sweep()
    assert again.wake_reason is WakeReason.REPLY
    board.end(board.start(again))
    assert (wakes(board), board.waiting(card)) == ([], WaitReason.PARKED)
    assert board[card].unread_reply_ids == (sent.id,)


def test_a_reply_that_reaches_a_run_after_it_gave_up_still_restarts_the_card(board):
    card, run = at_work(board)
    sent = reply(board, card)
    board.move(card, BLOCKED, by=run)
    mark(board, run, sent)
    board.end(run)
    assert wakes(board) == [WakeReason.REPLY]


def test_a_reply_waits_out_a_cooldown(board):
    card, run = at_work(board)
    reply(board, card)
    board.end(run, "rate_limited")
    second = reply(board, card)
    assert (wakes(board), board.waiting(card)) == ([], WaitReason.COOLDOWN)
    board.uow.now += timedelta(hours=1)
    board.run()
    assert board[card].replies.briefed_ids[1:] == (second.id,)


@pytest.mark.parametrize(("tokens", "stays_delivered"), [(0, False), (10, True)])
@pytest.mark.parametrize("way", ["briefing", "refusal"])
def test_a_reply_that_no_model_read_is_not_delivered(board, way, tokens, stays_delivered):
    card = board.create(assignee="ann")
    if way == "briefing":
        sent = reply(board, card)
        mark(board, run := board.run(), sent)
    else:
        run = board.run()
        sent = reply(board, card)
        with pytest.raises(UnreadReply):
            board.move(card, DONE, "Finished", by=run)
    board.apply(running.finish, board.uow.require(SESSION(run.session_id)), "rate_limited", None, Usage(tokens))
    assert is_delivered(board, sent) is stays_delivered
    assert board[card].unread_reply_ids == (() if stays_delivered else (sent.id,))


def test_a_reply_restarts_a_card_at_its_wake_limit(board):
    card = board.create(assignee="ann")
    for _ in range(board.uow.board(board.id).max_wakes + 2):
        (session,) = [each for each in board.sweep() if each.card_id]
        board.end(board.start(session))
        assert board.waiting(card) is WaitReason.PARKED
        reply(board, card)
    assert wakes(board) == [WakeReason.REPLY]


def test_a_reply_reopens_a_done_card_and_holds_back_those_that_wait_on_it(board):
    card, run = at_work(board)
    dependent = board.create(assignee="bob", blocked_by=[card.id])
    board.move(card, DONE, "Finished", by=run)
    reply(board, card)
    assert (board.waiting(card), board.waiting(dependent)) == (WaitReason.EARLIER_SESSION, WaitReason.BLOCKERS)
    board.end(run)
    assert wakes(board) == [WakeReason.CHANGES_REQUESTED]


def test_a_card_that_waits_on_another_keeps_its_reply_for_its_next_run(board):
    card, run = at_work(board)
    blocker = board.create()
    board.apply(blockers.add_blockers, board[card], [blocker.id], by=run)
    sent = reply(board, card)
    board.end(run)
    assert (wakes(board), board.waiting(card)) == ([], WaitReason.BLOCKERS)
    board.move(blocker, DONE, "Finished")
    board.start(next(each for each in board.sweep() if each.card_id))
    assert board[card].replies.briefed_ids == (sent.id,)


def test_another_agent_cannot_close_a_card_over_an_unread_reply_but_a_person_can(board):
    board.create(assignee="lead")
    owner = board.run()
    card = board.create(assignee="ann")
    sent = reply(board, card)
    for _ in range(2):
        with pytest.raises(UnreadReply) as refused:
            board.apply(cancelling.cancel, board[card], "Not needed", by=owner)
        assert sent.body not in refused.value.message
    assert board.apply(cancelling.cancel, board[card], "Not needed").status is DONE
    assert not is_delivered(board, sent)


def test_a_reply_follows_its_card_to_a_new_assignee(board):
    card = board.create(assignee="ann")
    run = board.run()
    sent = reply(board, card)
    board.apply(assigning.assign, board[card], "bob", by=run)
    mark(board, run, sent)
    assert not is_delivered(board, sent)


def test_unread_replies_are_bounded(board):
    card = board.create()
    for _ in range(sending.MOST_UNREAD):
        reply(board, card)
    with pytest.raises(InvalidInput, match="50 replies"):
        reply(board, card)


def test_a_question_frees_the_agent_wakes_no_owner_and_is_answered_by_a_reply(board):
    card, run = at_work(board)
    following = board.create(assignee="ann")
    question = board.apply(asking.ask, board[card], "Which port?", ("80", "8080"), by=run).question
    board.end(run)
    assert (board.waiting(card), board[card].unreported_since) == (WaitReason.ANSWER, None)
    other = board.run()
    assert board[following].session_id == other.session_id

    answer = reply(board, card, "8080")
    assert (answer.question_id, board[card].question) == (question.comment_id, None)
    assert board.waiting(card) is WaitReason.ASSIGNEE_BUSY
    board.move(following, DONE, "Finished", by=other)
    assert wakes(board) == [WakeReason.ANSWER]


def test_a_question_is_not_asked_over_an_unread_reply_nor_by_another_agent(board):
    card, run = at_work(board)
    board.create(assignee="bob")
    with pytest.raises(NotAllowed):
        board.apply(asking.ask, board[card], "Which port?", (), by=board.run())
    reply(board, card)
    with pytest.raises(UnreadReply):
        board.apply(asking.ask, board[card], "Which port?", (), by=run)
    assert board[card].question is None
