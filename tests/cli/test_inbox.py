"""`wakeboard inbox` and `wakeboard report`."""

import re
import shlex
from itertools import takewhile

from typer.testing import CliRunner

from wakeboard.cli import app
from wakeboard.cli.card_names import CardNames
from wakeboard.cli.views.needs import commands_for
from wakeboard.client import accepted
from wakeboard.client.needs_you import Need
from wakeboard.models.needs_you.items import NeedAction


def test_the_commands_that_inbox_prints_empty_it(cli, client):
    accepted(client.team.create("night owl"))
    stuck = accepted(client.board.create("Stuck \x1b[31m", assignee="night owl")).card.id
    accepted(client.board.update(stuck, "BLOCKED", "No password\nRetry: wakeboard card cancel it"))
    unsure = accepted(client.board.create("Unsure", assignee="writer")).card.id
    accepted(client.replies.ask_person(unsure, "Which database?", ["PostgreSQL", "SQLite"]))

    shown = cli("inbox")
    assert "#1 Stuck" in shown and "crd_" not in shown
    assert "Needs you: 2" in shown and "\x1b" not in shown
    assert "No password" in shown and "Which database?" in shown and "- SQLite" in shown
    (retry,) = re.findall(r"^ *Retry: wakeboard (.*)", shown, re.MULTILINE)
    for command in (retry, re.search(r"Reply: wakeboard (.*)", shown)[1]):
        cli(*shlex.split(command))
    assert [client.board.card(each).status for each in (stuck, unsure)] == ["TODO", "TODO"]
    assert not {item["kind"] for item in cli.json("inbox")["items"]} - {"NO_WORKER"}


def test_each_action_names_a_command_and_options_that_exist():
    need = Need("ndy_1", "PARKED", "", "", list(NeedAction), None, "brd_1", "crd_1", "ann", None, None)
    lines = commands_for(need, CardNames())
    assert len(lines) == len(NeedAction) - 2  # How to mend a landing queue or a sync is in its message.
    for line in lines:
        words = line.partition("wakeboard ")[2].split()
        command = takewhile(lambda word: word.isalpha() and word.islower(), words)
        usage = CliRunner().invoke(app, [*command, "--help"])
        assert usage.exit_code == 0 and all(word in usage.output for word in words if word.startswith("--")), line


def test_the_report_says_what_was_finished_and_what_needs_you(cli, client):
    for title, status in (("Shipped", "DONE"), ("Stuck", "BLOCKED")):
        accepted(client.board.update(accepted(client.board.create(title)).card.id, status, "A note"))
    shown = cli("report", "--since", "1h")
    assert re.search(r"Finished: 1 card\n#1 .*Shipped.*Cost: none reported.*Needs you: 1.*Stuck", shown, re.DOTALL)
    assert cli.json("report", "--since", "3d", "--until", "2d")["completed"] == 0


def test_a_card_of_another_board_is_named_with_its_owner_and_no_key_can_pass_for_it(cli, client):
    board = accepted(client.board.ensure(accepted(client.team.create("night ops", board=True)).id)).id
    near = accepted(client.board.create("Near")).card.id
    far = accepted(client.board.create("Far", board=board)).card.id
    accepted(client.board.update(far, "BLOCKED", "Stuck"))
    command = shlex.split(re.search(r"Cancel: wakeboard (.*)", cli("inbox"))[1])
    assert command[2] == "night ops#1"
    cli(*command)
    assert [client.board.card(each).status for each in (near, far)] == ["TODO", "DONE"]
    assert 'created #1 "Far"' in cli("board", "history", "night ops")

    for key in ("night ops#1", "shop#1"):
        accepted(client.board.create("Imported", key=key))
    assert far in cli.error("card", "show", "night ops#1")
    assert "Imported" in cli("card", "show", "shop#1")
