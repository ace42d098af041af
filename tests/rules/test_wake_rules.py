from msgspec.structs import replace

from wakeboard.models.cards import assigning
from wakeboard.models.records.card import CardStatus

TODO, DOING, BLOCKED, DONE = CardStatus


def configure(board, **settings):
    board.uow.put(replace(board.uow.board(board.id), **settings))


def test_an_assigned_card_is_woken_once(board):
    card, unassigned = board.create(assignee="ann"), board.create()
    assert [(session.agent, session.card_id) for session in board.sweep()] == [("ann", card.id)]
    assert board.sweep() == []
    assert (board.waiting(card), board.waiting(unassigned)) == ("GATEWAY", "UNASSIGNED")


def test_the_highest_priority_goes_first_and_then_the_oldest(board):
    old, new, urgent = (board.create(assignee="ann", priority=priority) for priority in (0, 0, 5))
    for card in (urgent, old, new):
        ann = board.run()
        assert board[card].session_id == ann.session_id
        board.move(card, DONE, "Done", by=ann)
        board.end(ann)


def test_a_paused_board_wakes_nobody(board):
    card = board.create(assignee="ann")
    configure(board, paused=True)
    assert (board.sweep(), board.waiting(card)) == ([], "PAUSED")


def test_a_run_that_ends_with_its_card_open_parks_it(board):
    card = board.create(assignee="ann")
    board.end(board.run(), "exit_1")
    assert (board.sweep(), board.waiting(card)) == ([], "PARKED")


def test_agents_that_pass_a_card_back_and_forth_reach_the_wake_limit(board):
    configure(board, max_wakes=3)
    card = board.create(assignee="ann")
    for other in ("bob", "ann", "bob"):
        run = board.run()
        board.apply(assigning.assign, board[card], other, by=run)
        board.end(run)
    assert (board.sweep(), board.waiting(card)) == ([], "WAKE_LIMIT")
    board.move(card, TODO)
    assert len(board.sweep()) == 1
