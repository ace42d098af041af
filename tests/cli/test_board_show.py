"""What `board show` lists, and archiving."""

from datetime import UTC, datetime

from wakeboard.client import Client, accepted


def add(client, title, **fields):
    return accepted(client.board.create(title, **fields)).card.id


def add_done(client, title):
    return add(client, title, status="DONE", body="Finished")


def titles(cards):
    return [card["title"] for card in cards]


def started(org, client, agent, **fields):
    session = accepted(client.sessions.create(agent, "Go", **fields))
    return session.id, Client(org.url, accepted(client.sessions.start(session.id)).token)


def test_a_table_that_is_cut_short_keeps_the_newest_done_cards(cli, client):
    for title in ("Oldest", "Middle", "Newest"):
        add_done(client, title)
    add(client, "Open")
    for when in ((), ("--at", "2999-01-01")):
        shown = cli("board", "show", "--limit", 2, *when)
        assert [title for title in ("Open", "Oldest", "Middle", "Newest") if title in shown] == ["Open", "Newest"]


def test_given_a_session_it_shows_the_cards_of_that_tree(org, cli, client):
    accepted(client.team.update("lead", roster=["writer"]))
    claimed, _ = add(client, "Claimed"), add(client, "Unrelated")
    root_id, root = started(org, client, "lead")
    child_id, child = started(org, client, "writer", parent_id=root_id)
    _, other = started(org, client, "lead")
    with root, child, other:
        add(root, "By the root", labels=["mine"])
        accepted(child.board.claim(claimed))
        accepted(client.archive.card(add_done(child, "By the child")))
        add(other, "By another tree")
    for session_id in (root_id, child_id):
        assert titles(cli.json("board", "show", session_id)) == ["Claimed", "By the root", "By the child"]
    for option in (("--label", "mine"), ("--status", "todo"), ("--search", "root")):
        assert titles(cli.json("board", "show", child_id, *option)) == ["By the root"]
    assert len(cli.json("board", "show", child_id, "--at", "2999-01-01")) == 3
    assert "By the child (archived)" in cli("board", "show", child_id)


def test_a_gated_board_shows_its_caps_and_why_a_card_was_stopped(org, cli, client):
    for name in ("rex", "rae"):
        accepted(client.team.create(name))
    accepted(client.board.configure(paused=True, gates={"reviewers": ["rex", "rae"], "wipInProgress": 4}))
    for title, agent, deadline in (("Slow", "writer", 1), ("Busy", "lead", None)):
        card = add(client, title)
        accepted(client.gates.plan(card, criteria="It works", assignee=agent, deadline_seconds=deadline))
        accepted(client.board.claim(card))
    events = client.board.watch(since=datetime(2020, 1, 1, tzinfo=UTC))
    next(event for event in events if event.snapshot and event.snapshot.stage == "BLOCKED")
    shown = cli("board", "show")
    assert "Slow (timed out)" in shown
    assert "WIP caps: 1/4 in progress, 0/2 in review" in shown


def test_cards_and_boards_are_archived_and_brought_back(cli, client):
    for title in ("Plum", "Pear"):
        add_done(client, title)
    add(client, "Open")
    assert "Finish or cancel it first" in cli.error("card", "archive", "3")
    assert "is done and archived" in cli("card", "archive", "1")
    assert titles(cli.json("board", "show")) == ["Open", "Pear"]
    assert titles(cli.json("board", "show", "--archived")) == titles(cli.json("board", "search", "plum")) == ["Plum"]
    assert titles(cli.json("board", "show", "--at", "2999-01-01")) == ["Pear", "Open"]
    assert 'archived #1 "Plum"' in cli("board", "history")
    assert cli.json("card", "unarchive", "1")["archivedAt"] is None

    assert cli.json("board", "archive-cards", "--done-before", "1d") == {"count": 0}
    assert "Archived 2 cards." in cli("board", "archive-cards", "--done-before", "2999-01-01")
    assert "0 done, 2 archived" in cli("board", "show")
    assert cli.json("board", "unarchive-cards", "--since", "1d") == {"count": 2}

    cli("board", "archive", "lead")
    assert (len(cli.json("board", "list")), len(cli.json("board", "list", "--archived"))) == (0, 1)
    cli("board", "unarchive", "lead")
    assert len(cli.json("board", "list")) == 1
