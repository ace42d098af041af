"""The real Claude Code and Codex, through /mcp. The model is a script."""

import json
import threading
import tomllib

import psutil
import pytest

from tests.support import eventually
from tests.support.coding_clis import KINDS, SHELL_TOOLS, each_cli
from tests.support.crew import is_alive, python_runner, shell_runner
from tests.support.mock_model import TOKENS_PER_REPLY, Failure, Shell, Tool, Write, card_in, work
from tests.support.repositories import git, new_repository
from wakeboard.client import accepted
from wakeboard.team.starter import starter_team


def stalling(replies, released):
    """A model that answers so many times, and then not until the test is over."""

    def script(prompt):
        for _ in range(replies):
            yield Tool("board_read", card_id=card_in(prompt))
        released.wait(120)

    return script


@pytest.fixture
def released():
    event = threading.Event()
    yield event
    event.set()


@each_cli
async def test_it_is_woken_works_its_card_and_its_usage_shows(crew, coder, kind):
    (crew.folder / "private.txt").write_text("not for the model")
    await crew.start(coder(kind, work, model="chosen") | {"instructions": 'Sign as "Ünique"\nalways.'})
    card_id = await crew.add(kind, "Look at @private.txt now", body="The brief itself")
    session = await crew.ended(card_id)
    assert (session.stop_reason, session.result) == ("end_turn", "All done.")

    card = await crew.card(card_id, "DONE")
    assert (card.note, card.usage.tokens) == ("Finished", 4 * TOKENS_PER_REPLY)
    assert (card.usage.micro_usd > 0) == (kind == "claude-code")
    assert [(c.author.name, c.body) async for c in crew.client.board.comments(card_id)] == [(kind, "Halfway")]
    assert '> board_write {"' in (crew.data_dir / f"logs/{session.id}.log").read_text()
    sent = {(entry.kind, entry.tool) async for entry in crew.client.output.read(session.id)}
    assert {("TOOL_CALL", "board_write"), ("TOOL_RESULT", None), ("SAID", None)} <= sent
    sent = json.dumps(coder.model.requests[0], ensure_ascii=False)
    assert coder.model.requests[0]["model"] == "chosen"
    assert r"Sign as \"Ünique\"\nalways." in sent
    assert "> The brief itself" in sent
    assert "not for the model" not in sent
    assert "spawn_agent" not in sent


async def test_two_edit_one_repository_at_once(crew, coder):
    repository = new_repository(crew.folder / "repo")
    both_edited = threading.Barrier(2, timeout=100)

    def editing(name):
        met = []

        def script(prompt):
            yield Shell(f"echo {name} >> shared.txt")
            met or met.append(both_edited.wait())
            return (yield from work(prompt))

        return script

    options = {"cwd": "repo", "workspace": "git-worktree"}
    await crew.start(*(coder(kind, editing(kind), allowed_tools=SHELL_TOOLS[kind], **options) for kind in KINDS))
    for kind, card_id in {kind: await crew.add(kind) for kind in KINDS}.items():
        assert (await crew.ended(card_id)).stop_reason == "end_turn"
        assert git(repository, "show", f"wakeboard/{card_id}:shared.txt") == f"original\n{kind}"
    assert (repository / "shared.txt").read_text() == "original\n"


@each_cli
async def test_usage_shows_during_the_run(crew, coder, released, kind):
    await crew.start(coder(kind, stalling(2, released)))
    card_id = await crew.add(kind)

    async def counted():
        card = await crew.client.board.card(card_id)
        return card.usage.tokens == 2 * TOKENS_PER_REPLY and card

    card = await eventually(counted)
    assert (card.usage.micro_usd > 0) == (kind == "claude-code")
    assert (await crew.client.sessions.get(card.woken_session_id)).status == "RUNNING"


@pytest.mark.parametrize(
    ("kind", "options", "budget", "stop_reason"),
    [
        ("claude-code", {}, {"tokens": 2500}, "over_budget"),
        ("claude-code", {}, {"usd": 0.001}, "over_budget"),
        ("codex", {}, {"tokens": 2500}, "over_budget"),
        ("claude-code", {"max_turns": 2}, {"tokens": 10**6}, "max_turns"),
        ("codex", {"max_turns": 2}, {"tokens": 10**6}, "max_turns"),
    ],
)
async def test_limits_stop_it_midway(crew, coder, released, kind, options, budget, stop_reason):
    await crew.start(coder(kind, stalling(3, released), **options) | {"budget": budget})
    assert (await crew.ended(await crew.add(kind))).stop_reason == stop_reason


@pytest.mark.parametrize(("kind", "options"), [("claude-code", {}), ("codex", {"allowed_tools": ["shell"]})])
async def test_it_cannot_write_unless_allowed(crew, coder, kind, options):
    await crew.start(coder(kind, lambda prompt: work(prompt, Shell("echo > written")), **options))
    await crew.card(await crew.add(kind), "DONE")
    assert not (crew.folder / "written").exists()


@each_cli
async def test_each_way_to_get_nowhere_has_its_stop_reason(crew, coder, kind):
    agents = [
        coder(kind, name="program_not_found", program="no-such-cli"),
        coder(kind, name="not_logged_in", trouble=lambda _: Failure(401)),
        coder(kind, name="model_error", trouble=lambda _: Failure(400)),
        coder(kind, name="board_not_used", script=lambda prompt: "I would rather not."),
        coder(kind, name="board_unreachable", script=work),
    ]
    wrapper = crew.folder / "with-a-bad-token"
    wrapper.write_text(f'#!/bin/sh\nWAKEBOARD_TOKEN=wrong exec {agents[-1]["runner"]["program"]} "$@"\n')
    wrapper.chmod(0o755)
    agents[-1]["runner"]["program"] = str(wrapper)
    await crew.start(*agents)
    reasons = [agent["name"] for agent in agents]
    assert [(await crew.ended(await crew.add(name))).stop_reason for name in reasons] == reasons


async def test_claude_code_without_any_credential(crew, coder):
    await crew.start(coder("claude-code", work, env={"CLAUDE_CODE_OAUTH_TOKEN": ""}))
    session = await crew.ended(await crew.add("claude-code"))
    assert (session.stop_reason, coder.model.requests) == ("not_logged_in", [])


async def test_the_starter_teams_coder_edits_its_worktree_and_not_the_checkout(crew, coder):
    repository = new_repository(crew.folder / "repo")
    allowed = tomllib.loads(starter_team("claude-code", "shop"))["agents"][1]["runner"]["allowed_tools"]

    def script(prompt):
        worktree = (repository / ".wakeboard/worktrees" / card_in(prompt)).resolve()
        return work(prompt, Write(f"{worktree}/new.txt", "inside"), Write(f"{repository}/new.txt", "outside"))

    await crew.start(coder("claude-code", script, cwd="repo", workspace="git-worktree", allowed_tools=allowed))
    card_id = await crew.add("claude-code")
    assert (await crew.ended(card_id)).stop_reason == "end_turn"
    assert git(repository, "show", f"wakeboard/{card_id}:new.txt") == "inside"
    assert not (repository / "new.txt").exists()


@each_cli
async def test_it_delegates_and_gets_the_childs_result(crew, coder, kind):
    def script(prompt):
        return (yield Tool("delegate", to="helper", task="Count the files"))

    # The child outlasts the user's own limit for MCP calls, which each program reads from one of these places.
    helper = {"name": "helper", "runner": shell_runner("sleep 1.5; cat; echo : 7")}
    lead = coder(kind, script, env={"MCP_TOOL_TIMEOUT": "1000"}) | {"roster": ["helper"]}
    if kind == "codex":
        with (crew.folder / "codex/.codex/config.toml").open("a") as config:
            config.write(f'[mcp_servers.board]\nurl = "{crew.org.url}/mcp"\ntool_timeout_sec = 1\n')
    await crew.start(lead, helper, worker={"max_concurrent": 1})
    session = await crew.session_ended(accepted(await crew.client.sessions.create(kind, "Lead")).id)
    assert session.stop_reason == "end_turn"
    assert '"result":"Count the files: 7"' in session.result


@each_cli
async def test_it_asks_its_waiting_lead_and_gets_the_answer(crew, coder, kind):
    def script(prompt):
        return (yield Tool("ask_colleague", to="lead", question="Which port?"))

    code = f"""
        print(accepted(client.sessions.create("{kind}", "Find out")).id, file=open("child", "w"), flush=True)
        wait_for("never")
    """
    lead = python_runner(code, answer_argv=["sh", "-c", 'echo "$WAKEBOARD_QUESTION 8080"'])
    await crew.start({"name": "lead", "roster": [kind], "runner": lead}, coder(kind, script))
    accepted(await crew.client.sessions.create("lead", "Lead"))
    session = await crew.session_ended((await crew.written("child")).strip())
    assert session.stop_reason == "end_turn"
    assert '"answer":"Which port? 8080"' in session.result


async def test_what_claude_code_leaves_in_the_background_ends_with_its_run(crew, coder):
    """Its shell has a session of its own, and has exited before the run does."""
    background = Shell("nohup sleep 600 > /dev/null 2>&1 & echo $! > pid")
    options = {"allowed_tools": ["Bash"], "sandbox": "none"}  # A sandbox ends its processes by other means.
    await crew.start(coder("claude-code", lambda prompt: work(prompt, background), **options))
    assert (await crew.ended(await crew.add("claude-code"))).stop_reason == "end_turn"
    pid = int(await crew.written("pid"))
    await eventually(lambda: not is_alive(pid))


@each_cli
async def test_killing_the_worker_leaves_neither_the_cli_nor_its_shell_command(crew, coder, kind):
    lingering = Shell("echo > began; sleep 600")
    worker = await crew.start(
        coder(kind, lambda prompt: work(prompt, lingering, *[Shell("sleep 9")] * 9), allowed_tools=SHELL_TOOLS[kind])
    )
    await crew.add(kind)
    await crew.written("began")
    family = psutil.Process(worker.pid).children(recursive=True)
    assert len(family) >= 3  # The guardian, the CLI and the shell.
    worker.kill()
    await eventually(lambda: not any(is_alive(process.pid) for process in family))
