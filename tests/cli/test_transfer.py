import csv
import json

from tests.support.terminal import Terminal
from tests.support.waiting import eventually
from wakeboard.client import Client, accepted
from wakeboard.client.credentials import load_credentials


def test_a_round_trip_between_servers(cli, client, start_server, tmp_path):
    # Together they need several requests, each way.
    for n in range(25):
        accepted(client.board.create(f"Card {n}", body='"\u2028\\\U0001f600' * 5000))
    file = tmp_path / "boards.jsonl"
    cli("export", file)
    assert file.stat().st_mode & 0o077 == 0

    there = load_credentials(start_server().data_dir)
    other = Terminal(there.url, there.token)
    assert other("import", file, "--dry-run") == "Would import 2 agents, 1 board, 25 cards, 25 events.\n"
    assert "cut short" in other.error("import", "-", input=file.read_text().rpartition('{"end"')[0])
    assert other.json("import", file)["cards"] == 25
    assert other.json("import", file)["alreadyThere"] == 25
    with Client(there.url, there.token) as remote:
        assert list(remote.board.cards()) == list(client.board.cards())
        assert list(remote.board.events()) == list(client.board.events())

    whole = file.read_bytes()
    Terminal(cli.url, "wrong").error("export", file)
    assert (file.read_bytes(), list(tmp_path.iterdir())) == (whole, [file])


async def test_cards_from_a_csv_wake_their_agent(cli, client):
    rows = "Plan\r\n\r\nID;Title;Assignee;Blocked by\r\n1;Publish;writer;2\r\n2;Draft;{};\r\n"
    assert "Line 5: No agent is named" in cli.error("import", "-", input=rows.format("nobody"))
    assert list(client.board.cards()) == []
    assert cli("import", "-", "--board", "lead", input=rows.format("Writer")) == "Imported 2 cards, 2 events.\n"

    async def woken():
        return [card.title for card in client.board.cards() if card.woken_session_id]

    assert await eventually(woken) == ["Draft"]


def test_cards_from_beads(cli, client):
    times = {"created_at": "2026-01-01T09:00:00Z", "closed_at": "2026-01-02T09:00:00Z"}
    links = [{"depends_on_id": other, "type": "blocks"} for other in ("bd-2", "bd-3", "external:site:bd-9")]
    issues = [
        {"id": "bd-1", "title": "Ship", "status": "open", "assignee": "A person", "dependencies": links},
        {"id": "bd-2", "title": "Build", "status": "open"},
        {"id": "bd-3", "title": "Design", "status": "closed", **times},
    ]
    tally = cli.json("import", "-", input="\n".join(map(json.dumps, issues)))
    assert (tally["cards"], tally["unknownAssignees"], tally["unknownLinks"]) == (3, 1, 1)
    build, ship, design = client.board.cards()
    assert (ship.blocked_by, design.completed_at.day, design.completed_at.year) == ([build.id], 2, 2026)


def test_cards_from_a_tracker(cli, client):
    rows = "Issue Number,Title,State,Assignee,Created Date\n1,Old,stale,A person,03/04/2026 12:00\n2,New,open,,\n"
    assert "'stale' is not a status" in cli.error("import", "-", input=rows)
    command = "import", "-", "--status", "stale=cancelled", "--dates", "day-first"
    tally = cli.json(*command, input=rows)
    assert (tally["cards"], tally["unknownAssignees"], tally["skipped"]) == (2, 1, 0)
    old = next(card for card in client.board.cards() if card.title == "Old")
    assert (old.outcome, old.created_at.month) == ("CANCELLED", 4)
    assert cli.json(*command, input=rows)["alreadyThere"] == 2
    # Another repository's issues have the same numbers.
    assert "belongs to" in cli.error(*command, input=rows.replace("New", "Other"))
    assert "bookkeeping: 1." in cli("import", "-", input='{"id": "b-1", "title": "Patrol", "ephemeral": true}')


def test_history_as_csv(cli, client, tmp_path):
    card = accepted(client.board.create("=1+1")).card
    accepted(client.board.comment(card.id, "Caf\u00e9,\nplease"))
    cli("export", tmp_path / "history.CSV")
    with (tmp_path / "history.CSV").open(encoding="utf-8-sig", newline="") as file:
        rows = [(row["number"], row["kind"], row["title"], row["comment"]) for row in csv.DictReader(file)]
    assert rows == [("1", "CREATED", "'=1+1", ""), ("2", "COMMENTED", "'=1+1", "Caf\u00e9,\nplease")]
    assert cli("export", "--csv", "--board", "lead", "--until", "1d").count("\n") == 1
    assert "are for CSV" in cli.error("export", "--since", "7d")


def test_an_export_prints_nothing_that_a_terminal_obeys(cli, client):
    title = "\x1b]0;x\x07 \x9b2J \u202e"
    card = accepted(client.board.create(title)).card
    accepted(client.board.comment(card.id, "\x1b[0m=1+1"))
    lines, table = cli("export"), cli("export", "--csv")
    assert not set(lines + table) & set("\x1b\x07\x9b\u202e")
    assert [line["card"]["title"] for line in map(json.loads, lines.splitlines()) if "card" in line] == [title]
    created, commented = csv.DictReader(table.splitlines())
    assert (json.loads(created["changes"])["title"], commented["comment"]) == ([None, title], "'=1+1")
