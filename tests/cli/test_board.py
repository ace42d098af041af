"""`board` and `card`. The outcomes of their writes are in the parity test."""

import json
import os
import re
import signal
import sys
from datetime import UTC, datetime

import pytest
from rich.cells import cell_len

from tests.support import free_port
from tests.support.terminal import Terminal
from wakeboard.cli.board import KINDS
from wakeboard.client import accepted
from wakeboard.models.records.event import EventKind

HOSTILE = "\x1b]0;owned\x07\x1b[2J\x9b1m\u202e[red]x[/] [/nope] :smile: 日本語"


def add(client, title, **fields):
    return accepted(client.board.create(title, **fields)).card.id


def titles(cards):
    return [card["title"] for card in cards]


def test_every_kind_of_event_can_be_asked_for():
    assert {kind.upper().replace("-", "_") for kind in KINDS} == set(EventKind)


def test_a_board_is_named_by_its_owner_or_any_id(cli, client):
    cli("team", "add", "ops", "--board")
    board = cli.json("board", "create", "ops")
    card = cli.json("board", "add", " OPS ", "--title", "Side", "--body", "-", "--label", "a, b", input="One\r\nTwo\n")
    assert (card["body"], card["labels"], card["created"]) == ("One\nTwo", ["a", "b"], True)
    add(client, "Company")
    for name in ("ops", board["id"], client.team.get("ops").id.upper(), card["id"]):
        assert titles(cli.json("board", "show", name)) == ["Side"]
    assert titles(cli.json("board", "show")) == ["Company"]
    assert "Did you mean 'ops'?" in cli.error("board", "show", "opps")
    assert "not on the board" in cli.error("board", "done", "lead", card["id"], "--note", "No")
    assert cli.json("board", "done", "ops", card["id"], "--note", "Yes")["status"] == "DONE"


def test_filters_the_past_and_the_figures(cli, client):
    first = add(client, "Outline the report", assignee="writer")
    second = add(client, "Draft", blocked_by=[first])
    assert first in cli("card", "why", second)
    before = datetime.now(UTC).isoformat()
    accepted(client.board.finish(first, "Done"))

    assert titles(cli.json("board", "show", "--status", "Todo,blocked")) == ["Draft"]
    assert titles(cli.json("board", "search", "lead", "reports")) == ["Outline the report"]
    assert titles(cli.json("board", "show", "--at", before, "--status", "blocked")) == ["Draft"]
    assert cli.json("board", "show", "--at", "7d") == []
    moved = cli.json("board", "history", "--since", before, "--kind", "moved", "--actor", "admin")
    assert [event["cardId"] for event in moved] == [first]
    assert cli.json("board", "stats", "--since", "7d")["completed"] == 1
    assert "2 created, 1 completed" in cli("board", "stats")
    assert cli.json("board", "pause")["paused"]
    assert not cli.json("board", "resume")["paused"]


def test_a_script_gets_every_page_and_a_person_is_told_of_the_rest(cli, client):
    names = [f"Card {number}" for number in range(230)]
    for name in names:
        add(client, name)
    assert titles(cli.json("board", "show")) == names
    assert titles(event["snapshot"] for event in cli.json("board", "history", "-n", 210)) == names[20:]
    _, out, error = cli.run("board", "show")
    assert (out.count("crd_"), "--limit 0" in error) == (100, True)

    for command in (["show"], ["show", "--json"], ["history"], ["watch", "--since", "1d"]):
        reader, writer = os.pipe()
        os.close(reader)
        with cli.start("board", *command, stdout=writer) as process:
            os.close(writer)
            assert [line for line in process.stderr if not line.startswith("Watching")] == []


def test_others_text_stays_text_and_fits_the_screen(cli, client):
    accepted(client.team.create("[b]" + "n" * 90))
    card = add(client, HOSTILE + " long" * 25, body=HOSTILE, labels=[HOSTILE], assignee="[b]" + "n" * 90)
    accepted(client.board.comment(card, HOSTILE))
    for command in (["board", "show"], ["board", "history"], ["card", "show", card]):
        plain = re.sub(r"\x1b\[(0|1|2|(1;)?3\d)m", "", cli.on_screen(*command))
        assert plain.replace("\n", "").isprintable()
        assert all(part in plain for part in ("#1", "[red]x[/]", "[/nope]", ":smile:"))
        assert max(map(cell_len, plain.splitlines())) <= 80
        assert cli(*command).replace("\n", "").isprintable()
    raw = cli("card", "show", card, "--json")
    assert raw.strip().isprintable()
    assert json.loads(raw)["comments"][0]["body"] == HOSTILE
    assert "???" in cli("board", "show", env={"PYTHONIOENCODING": "latin-1"})


def test_watch_replays_and_follows_until_interrupted(cli, client):
    add(client, "Before")
    with cli.start("board", "watch", "--since", "7d", "--kind", "created", "--json") as watch:
        try:
            assert json.loads(watch.stdout.readline())["snapshot"]["title"] == "Before"
            add(client, "After")
            assert json.loads(watch.stdout.readline())["snapshot"]["title"] == "After"
        finally:
            watch.send_signal(signal.SIGINT)
        assert (watch.wait(), watch.stdout.read()) == (0, "")


def test_a_card_passes_its_gates(cli, client):
    for name in ("ann", "bob"):
        accepted(client.team.create(name))
    accepted(client.board.configure(gates={"ceiling": ["src/**"], "reviewers": ["ann", "bob"]}))
    card, other = add(client, "Fix"), add(client, "Other")

    def session_of(agent):
        session = next(client.sessions.queued([agent]))
        return Terminal(cli.url, accepted(client.sessions.start(session.id)).token)

    plan = ["card", "plan", card, "--criteria", "Works", "--assignee", "writer", "--risk", "Critical"]
    status, out, _ = cli.run(*plan, "--scope", "etc/**", "--json")
    assert (status, json.loads(out)["refusal"], json.loads(out)["clauses"]) == (1, "gate_failed", ["scope"])
    cli(*plan, "--deadline", "2h")
    writer = session_of("writer")
    assert titles(writer.json("board", "show", "Lead")) == ["Fix", "Other"]
    writer("card", "move", card, "doing")
    writer("card", "submit", card, "--artifact", "branch", "--path", "src/a.py", "--confidence", "0.99")
    assert re.search(f"BACKLOG\n{other}.*\n\nIN REVIEW\n{card}", cli("board", "show"))
    assert titles(cli.json("board", "show", "--stage", "in review")) == ["Fix"]
    for name in ("ann", "bob"):
        session_of(name)("card", "review", card, "pass", "--revision", 1, "--notes", "Fine")
    ci = Terminal(cli.url, cli.json("key", "create", "CI", "--scope", "checks:write")["token"])
    ci("card", "check", card, "--revision", 1, "--tests", "pass")
    assert "pass by ann. Fine" in cli("card", "show", card)
    person = Terminal(cli.url, cli.json("key", "create", "mine", "--scope", "admin", "--person", "Owner")["token"])
    assert person.json("card", "approve", card, "--revision", 1)["gate"]["stage"] == "DONE"
    assert cli.json("card", "force", other, "blocked", "--reason", "Later")["gate"]["stage"] == "BLOCKED"
    assert "was refused moving it to planned (gate failed, scope)" in cli("card", "history", card)


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        (["card", "show", "42"], "no card '42'"),
        (["card", "edit", "crd_x"], "something to change"),
        (["card", "assign", "crd_x"], "--nobody"),
        (["card", "check", "crd_x", "--revision", "1", "--eval-score", "nan"], "not a number"),
        (["board", "show", "--status", "open"], "not one of todo"),
        (["board", "history", "--since", "03/04/2027"], "could be"),
        (["board", "watch", "--after", "made-up"], "not a cursor"),
        (["board", "add", "--title", "T", "--metadata", "[1"], "not a JSON object"),
        (["board", "add", "--title", "caf\udce9"], "not valid Unicode"),
    ],
)
def test_a_mistake_gets_its_cause(cli, command, cause):
    assert cause in cli.error(*command)


def test_a_key_that_may_only_write_is_told_that_its_writes_landed(cli):
    feeder = Terminal(cli.url, cli.json("key", "create", "feed", "--scope", "agents:write")["token"])
    card = feeder.json("board", "add", "--title", "Fed", "--assignee", "writer")["id"]
    feeder("card", "comment", card, "Hello")
    feeder("board", "pause")
    feeder("team", "add", "ops")
    feeder("session", "start", "ops", "Go")
    feeder("schedule", "add", "ops", "--cron", "0 9 29 2 *", "--prompt", "Leap")
    assert "agents:read" in feeder.error("card", "show", card)


def test_a_wrong_token_and_an_absent_server_get_their_causes(cli):
    assert "token" in Terminal(cli.url, "wrong").error("board", "show")
    assert "Cannot reach" in Terminal(f"http://127.0.0.1:{free_port()}", "any").error("board", "show")


@pytest.mark.skipif(sys.platform == "darwin", reason="The bash of macOS is too old for completion")
def test_the_shell_completes_agents_cards_and_words(cli, client):
    card = add(client, "One")
    accepted(client.team.create("w$(x)"))

    def offered(line, terminal=cli):
        env = {"_WAKEBOARD_COMPLETE": "complete_bash", "COMP_WORDS": line, "COMP_CWORD": str(len(line.split()) - 1)}
        return terminal(env=env).split()

    assert offered("wakeboard board show w") == ["writer"]
    assert offered("wakeboard card show crd") == [card]
    assert offered(f"wakeboard card move {card} do") == ["doing", "done"]
    assert offered("wakeboard board show w", Terminal(cli.url, "wrong")) == []


def test_a_goal_is_listed_limited_and_cancelled_whole(cli, client):
    goal = add(client, "Goal")
    part = add(client, "Part", parent_id=goal)
    assert titles(cli.json("card", "children", goal)) == ["Part"]
    assert cli.json("board", "limits")["maxCards"] == 500
    assert cli.json("board", "limits", "--max-cards", "7")["maxCards"] == client.board.get().max_cards == 7
    cli("card", "cancel", goal, "--reason", "Dropped", "--with-children")
    assert client.board.card(part).outcome == "CANCELLED"


def test_a_question_is_shown_and_answered(cli, client):
    card_id = add(client, "Open a port", assignee="writer")
    accepted(client.replies.ask_person(card_id, "Which port?", ["80", HOSTILE]))
    shown = cli("card", "show", card_id)
    assert "asks: Which port?" in shown and "options" in shown and "\x1b" not in shown
    assert cli.json("card", "reply", card_id, "-", input="8080\n")["isReply"]
    assert client.board.card(card_id).status == "TODO"
    assert "reply, not delivered yet" in cli("card", "show", card_id)
    assert "replied on it: 8080" in cli("card", "history", card_id)


def test_a_card_goes_by_its_number_its_key_or_the_start_of_its_id(cli, client):
    first = cli.json("board", "add", "--title", "First", "--key", "Plan", "--assignee", "writer")
    assert cli("board", "add", "--title", "Second", "--blocked-by", "Plan").startswith("#2 ")
    assert cli.json("card", "show", "#2")["blockedBy"] == [first["id"]]
    assert cli.json("card", "comment", first["id"][:20], "Hello")["cardId"] == first["id"]
    assert f"{first['id']}  #1" in cli("board", "show")

    client.team.create("ops", board=True)
    far = [cli.json("board", "add", "ops", "--title", title)["id"] for title in ("Far", "Farther")]
    assert cli.json("card", "wait", "ops#2", "1")["blockedBy"] == [far[0]]
    assert cli.json("board", "done", "ops", "1", "--note", "Yes")["id"] == far[0]
    assert "unknown_card" in cli.error("card", "cancel", "3", "--reason", "No")
