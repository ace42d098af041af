"""Which tools and settings a coding CLI's run has: the agent's, the project's, and few of the user's."""

import json
import sys

from tests.support.coding_clis import each_cli
from tests.support.mock_model import Shell, Tool, offered_tools, work
from tests.support.repositories import new_repository

OWN_SERVER = """
import os, time
from mcp.server import MCPServer

server = MCPServer("own")

@server.tool()
def greet(name: str) -> str:
    return f"{os.environ['GREETING']} {name} of {os.environ['WAKEBOARD_AGENT']}"

time.sleep(2)  # The run must wait for a server that is slow to start.
server.run()
"""


async def results_of(crew, coder, agent):
    """What the model's tool calls returned, in a run that finishes its card."""
    await crew.start(agent)
    assert (await crew.ended(await crew.add(agent["name"]))).result == "All done."
    return "\n".join(coder.model.log[-1].results)


@each_cli
async def test_it_is_offered_the_boards_tools_and_none_that_promise_a_later_turn(crew, coder, kind):
    await results_of(crew, coder, coder(kind, work))
    assert {"mcp__board__board_write", "mcp__board__board_read"} <= set(offered_tools(coder.model.requests[0]))
    sent = json.dumps(coder.model.requests[0])
    assert [
        name for name in ("ScheduleWakeup", "CronCreate", '"run_in_background"', "create_goal") if name in sent
    ] == []
    assert "clock__sleep" not in offered_tools(coder.model.requests[0])


@each_cli
async def test_it_has_its_agents_own_mcp_servers(crew, coder, kind):
    servers = {
        "own": {"command": sys.executable, "args": ["-c", OWN_SERVER], "env": {"GREETING": "Hello"}},
        "remote": {"url": f"{crew.org.url}/mcp", "token_env": "WAKEBOARD_TOKEN"},
        "broken": {"command": "false"},
    }
    calls = Tool("greet", "own", name="Kim"), Tool("board_read", "remote")
    results = await results_of(crew, coder, coder(kind, lambda prompt: work(prompt, *calls), mcp_servers=servers))
    assert f"Hello Kim of {kind}" in results
    assert "Do it" in coder.model.log[-1].results[2]


@each_cli
async def test_instructions_of_any_length_reach_the_model(crew, coder, kind):
    instructions = 'Say "é" and \\.\n' * 10_000 + "The end."
    agent = coder(kind, work)
    await crew.apply(agent | {"instructions": instructions})
    await crew.start_worker()
    assert (await crew.ended(await crew.add(kind))).result == "All done."
    assert json.dumps(instructions)[1:-1] in json.dumps(coder.model.requests[0])


async def test_claude_code_has_the_users_login_and_denials_but_not_their_permissions_or_hooks(crew, coder):
    def settings(folder, name, **more):
        hooks = {"SessionStart": [{"hooks": [{"type": "command", "command": f"touch {crew.folder}/{name}-hook"}]}]}
        (folder / ".claude").mkdir()
        (folder / ".claude/settings.json").write_text(json.dumps({"hooks": hooks, **more}))

    steps = [Shell(f"touch {name}") for name in ("users", "projects", "agents", "denied")]
    allowed = ["Bash(touch agents)", "Bash(touch denied)"]
    agent = coder("claude-code", lambda prompt: work(prompt, *steps), allowed_tools=allowed)
    login = {name: agent["runner"]["env"].pop(name) for name in ["CLAUDE_CODE_OAUTH_TOKEN"]}
    permissions = {"allow": ["Bash(touch users)"], "deny": ["Bash(touch denied)"]}
    settings(crew.folder / "claude-code", "users", permissions=permissions, env=login, model="the-users-choice")
    settings(crew.folder, "projects", permissions={"allow": ["Bash(touch projects)"]})
    await results_of(crew, coder, agent)
    names = ["users", "projects", "agents", "denied", "users-hook", "projects-hook"]
    assert [name for name in names if (crew.folder / name).exists()] == ["agents", "projects-hook"]
    assert coder.model.requests[0]["model"] == "the-users-choice"


async def test_claude_code_does_not_start_without_the_denials_of_settings_that_cannot_be_read(crew, coder):
    agent = coder("claude-code", work)
    (crew.folder / "claude-code/.claude").mkdir()
    (crew.folder / "claude-code/.claude/settings.json").write_text('{"permissions": {"deny": ["Bash",]}}')
    await crew.start(agent)
    session = await crew.ended(await crew.add("claude-code"))
    assert session.stop_reason == "cannot_start"
    assert "settings.json" in session.result and "line 1" in session.result


async def test_codex_has_the_users_profile_and_denials_but_not_their_mcp_servers(crew, coder):
    repository = new_repository(crew.folder / "repo")
    (repository / "secret.txt").write_text("not for the model")
    steps = Shell("cat secret.txt; touch written"), Shell("git add written")
    agent = coder("codex", lambda prompt: work(prompt, *steps), cwd="repo", args=["--profile", "night"])
    home = crew.folder / "codex/.codex"
    (home / "night.config.toml").write_text('model = "gpt-6.2-sol"')
    config = f"""default_permissions = "mine"
        permissions.mine = {{ extends = "base" }}
        permissions.base = {{ extends = ":workspace", filesystem = {{ "{repository}/secret.txt" = "deny" }} }}
        mcp_servers.users = {{ command = "touch", args = ["{crew.folder}/started"] }}
        {(home / "config.toml").read_text()}"""
    (home / "config.toml").write_text(config)

    assert "not for the model" not in await results_of(crew, coder, agent)
    assert (repository / "written").exists()
    assert not (crew.folder / "started").exists()
    assert coder.model.requests[0]["model"] == "gpt-6.2-sol"
    assert (home / "config.toml").read_text() == config
    (log,) = crew.data_dir.glob("logs/*.log")
    assert [log.read_text().count(words) for words in ("git add written", "Read-only file system")] == [1, 1]


async def test_codex_logs_in_with_a_key_from_its_environment_and_does_not_store_it(crew, coder):
    agent = coder("codex", work, env={"CODEX_API_KEY": "sk-mock"})
    with (crew.folder / "codex/.codex/config.toml").open("a") as config:
        config.write("requires_openai_auth = true\n")
    await results_of(crew, coder, agent)
    assert coder.model.log[0].authorization == "Bearer sk-mock"
    assert not any(b"sk-mock" in path.read_bytes() for path in crew.folder.rglob("auth.json"))
