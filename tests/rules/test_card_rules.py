import pytest

from wakeboard.models import refusals
from wakeboard.models.cards import blockers, cancelling
from wakeboard.models.records.card import CardStatus

TODO, DOING, BLOCKED, DONE = CardStatus


def test_a_claim_keeps_other_agents_off_the_card(board):
    card, _ = board.create(assignee="ann"), board.create(assignee="bob")
    ann, bob = map(board.start, board.sweep())
    board.move(card, DOING, by=ann)
    with pytest.raises(refusals.AlreadyClaimed):
        board.move(card, DONE, "Mine now", by=bob)
    assert (board[card].status, board[card].session_id) == (DOING, ann.session_id)


def test_an_agent_works_on_one_card_at_a_time(board):
    first, second = board.create(assignee="ann"), board.create(assignee="ann")
    ann = board.run()
    board.move(first, DOING, by=ann)
    with pytest.raises(refusals.AlreadyWorking):
        board.move(second, DOING, by=ann)


def test_done_needs_a_note_and_is_final(board):
    card = board.create()
    with pytest.raises(refusals.MissingNote):
        board.move(card, DONE, " ")
    assert board.move(card, DONE, "Shipped").completed_at == board.uow.now
    with pytest.raises(refusals.AlreadyResolved):
        board.move(card, TODO)


def test_a_card_returns_to_todo_when_its_last_blocker_is_done(board):
    one, two = board.create(), board.create()
    card = board.create(blocked_by=[one.id, two.id])
    board.move(one, DONE, "Done")
    assert (board[card].status, board[card].blocked_by) == (BLOCKED, (two.id,))
    board.move(two, DONE, "Done")
    assert (board[card].status, board[card].blocked_by) == (TODO, ())


def test_a_cancelled_blocker_parks_the_card_that_waited(board):
    blocker = board.create()
    card = board.create(blocked_by=[blocker.id], assignee="ann")
    board.apply(cancelling.cancel, blocker, "Not needed")
    assert board.waiting(card) == "PARKED"


def test_a_card_cannot_wait_on_itself(board):
    card = board.create()
    with pytest.raises(refusals.DependencyCycle):
        board.apply(blockers.add_blockers, card, [card.id])


def test_each_change_has_the_next_event_number_and_the_counts_follow(board):
    card = board.create(assignee="ann")
    board.move(card, DONE, "Done")
    events = board.uow.events()
    assert [(event.number, event.kind) for event in events] == [(1, "CREATED"), (2, "MOVED")]
    assert {change.field for change in events[1].changes} == {"status", "outcome", "note"}
    counts = board.uow.board(board.id).counts
    assert (counts.todo, counts.done) == (0, 1)
