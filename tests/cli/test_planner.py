"""`wakeboard planner`, and the real coding CLIs planning with what it prints."""

import json
import shlex
import subprocess
from pathlib import Path

from tests.support.coding_clis import cli_runner, each_cli
from tests.support.crew import bare_environment
from tests.support.mock_model import MockModel, Tool, card_in, offered_tools
from tests.support.terminal import Terminal
from wakeboard.client import Client, accepted


def plan(prompt):
    def board(name, **arguments):
        return Tool(name, "wakeboard", **arguments)

    team = yield board("list_agents")
    outline = card_in((yield board("board_write", op="create", title="Outline", body=team)))
    draft = card_in((yield board("board_write", op="create", title="Draft", assignee="lead", blocked_by=[outline])))
    facts = card_in((yield board("board_write", op="create", title="Facts")))
    yield board("board_wait", card_id=draft, blocked_by=[facts])
    yield board("board_write", op="assign", card_id=outline, assignee="writer")
    return (yield board("board_read"))


def key_file(configuration):
    return Path(shlex.split(json.loads(configuration)["headersHelper"])[1])


def token_in(path):
    return json.loads(path.read_text())["Authorization"].removeprefix("Bearer ")


@each_cli
def test_a_coding_cli_plans_with_it(cli, client, tmp_path, kind):
    configuration = cli("planner", kind, "--data", tmp_path / 'it\'s "$my" dätä 🙂')
    home, project = tmp_path / "home", tmp_path / "project"
    project.mkdir()
    with MockModel(plan) as model:
        runner = cli_runner(kind, model, home)

        def run(*arguments):
            env = bare_environment(tmp_path, str(home)) | runner["env"]
            # On a busy machine, Claude Code would start its only turn before it has connected.
            env |= {"MCP_CONNECTION_NONBLOCKING": "0", "MCP_CONNECT_TIMEOUT_MS": "60000", "MCP_TIMEOUT": "60000"}
            command = [runner["program"], *arguments]
            done = subprocess.run(command, cwd=project, env=env, input="", capture_output=True, text=True, timeout=150)
            assert done.returncode == 0, done.stderr
            return done.stdout

        # Each is told beforehand what a person would allow at its prompt.
        if kind == "claude-code":
            trust = {"projects": {str(project.resolve()): {"hasTrustDialogAccepted": True}}}
            (home / ".claude.json").write_text(json.dumps(trust))
            run("mcp", "add-json", "wakeboard", configuration)
            said = run("-p", "Plan the report", "--allowedTools", "mcp__wakeboard")
        else:
            with (home / ".codex/config.toml").open("a") as settings:
                settings.write(configuration + 'default_tools_approval_mode = "approve"\nstartup_timeout_sec = 60\n')
            wait_for_servers = "mcp_optional_startup_grace_ms=60000"  # They otherwise start while a person types.
            said = run("exec", "--config", wait_for_servers, "--skip-git-repo-check", "Plan the report")

    cards = {card.title: card for card in client.board.cards()}
    assert cards.keys() == {"Outline", "Draft", "Facts"}, said
    outline, draft = cards["Outline"], cards["Draft"]
    assert set(draft.blocked_by) == {outline.id, cards["Facts"].id}
    assert (client.sessions.get(outline.woken_session_id).agent, draft.woken_session_id) == ("writer", None)
    assert (outline.created_by.name, "writer" in outline.body, draft.id in said) == ("planner", True, True)
    assert any("mcp__wakeboard__board_write" in offered_tools(request) for request in model.requests)
    assert "You will be woken" not in json.dumps(model.requests)
    # Agents' runs can read these settings.
    assert [
        path
        for path in (home / ".claude.json", home / ".codex/config.toml")
        if path.exists() and "wbk_" in path.read_text()
    ] == []


def test_its_key_is_made_once_is_private_and_is_no_persons(org, cli, client, tmp_path):
    first, again = [cli("planner", "claude-code", "--data", tmp_path) for _ in range(2)]
    path = key_file(first)
    [key] = [key for key in client.keys.all() if key.name == "planner"]
    assert (again, path.parent, path.stat().st_mode & 0o777) == (first, tmp_path, 0o600)
    assert (key.scopes, key.person) == (["agents:read", "agents:write"], None)
    assert "admin" in Terminal(org.url, token_in(path)).error("planner", "codex", "--data", tmp_path / "other")

    accepted(client.keys.revoke(key.id))
    assert cli("planner", "claude-code", "--data", tmp_path) == first
    assert Client(org.url, token_in(path)).viewer().id != key.id


def test_without_a_company_board_it_says_so(org, tmp_path):
    assert "no agent is the CEO" in Terminal(org.url, org.token).error("planner", "codex", "--data", tmp_path)
    assert list(tmp_path.glob("planner*")) == []
