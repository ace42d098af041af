"""Whole cards with the real Gemini CLI and OpenCode. The model is a script."""

import os
import shutil
import sys
import time
from datetime import datetime
from pathlib import Path

import pytest

from tests.support import eventually, run_cli
from tests.support.acp_agents import MICRO_USD_PER_REPLY, each_preset, preset_runner
from tests.support.acp_agents.model import AcpModel, tool_names
from tests.support.mock_model import TOKENS_PER_REPLY, Failure, Shell, Tool, UsageLimit, card_in, work
from tests.support.repositories import git, new_repository
from tests.support.sandbox import skip_without_sandbox
from tests.worker.test_answers import asking
from wakeboard.client import accepted
from wakeboard.team import apply_team, load_team
from wakeboard.worker.sandbox import working_bubblewrap

pytestmark = pytest.mark.timeout(600)  # The first to run installs the programs.

HISTORIES = {"gemini": ".gemini/tmp/mine/chats/1.jsonl", "opencode": ".local/share/opencode/log/1.log"}
WAITS = "echo yes > began; until [ -e go ]; do sleep 0.05; done; echo The call was finished"


def move(card_id, status, note="Finished"):
    return Tool("board_write", op="update", card_id=card_id, status=status, body=note)


@each_preset
async def test_the_team_that_init_writes_lands_a_card_and_resumes_its_goal(crew, tmp_path, preset):
    skip_without_sandbox()
    checkout, home = new_repository(tmp_path / "repo"), tmp_path / "home"
    (checkout / "Makefile").write_text("test:\n\ttest -s greeting.txt\n")
    (checkout / ".opencode").mkdir()  # It writes into such a folder, which is read-only for the lead.
    (checkout / ".opencode/opencode.json").write_text('{"$schema": "https://opencode.ai/config.json"}')
    git(checkout, "add", "--all")
    git(checkout, "commit", "--quiet", "--message", "Add a test")
    crew.team_file = checkout / "team.toml"
    assert run_cli("init", crew.team_file, "--runner", preset).returncode == 0
    text = crew.team_file.read_text().replace('"make test"', '"test -s greeting.txt"')
    crew.team_file.write_text(f'{text}\n[[tasks]]\nkey = "goal"\ntitle = "Be friendly"\nassignee = "lead"\n')
    goal = (await apply_team(crew.client, load_team(crew.team_file)))[-1].id
    history, seen = home / HISTORIES[preset], {}
    history.parent.mkdir(parents=True)
    history.write_text("The user's own conversation")

    def script(prompt):
        if "You are in a git worktree" in prompt:
            seen["shell"] = yield Shell(f"echo Hello > greeting.txt; cat {history}; touch {checkout}/escaped")
            yield move(seen["part"], "done")
        elif "Split each goal" in prompt and card_in(prompt) == goal:
            created = yield Tool("board_write", op="create", title="Greet")
            seen.setdefault("part", card_in(created.replace(goal, "")))
            yield Tool("board_write", op="assign", card_id=seen["part"], assignee="coder")
            yield Tool("board_wait", card_id=goal, blocked_by=[seen["part"]])
            if prompt.count("You are in a read-only checkout") > 1:  # Only a resumed conversation has both briefings.
                yield move(goal, "done")

    with AcpModel(script) as model:
        runner = preset_runner(preset, model, home)
        programs = [runner["program"], shutil.which("git"), working_bubblewrap(), sys._base_executable]
        path = os.pathsep.join([*(str(Path(each).parent) for each in programs), runner["env"]["PATH"]])
        await crew.start_worker(**runner["env"] | {"PATH": path})

        async def is_done():
            card = await crew.client.board.card(goal)
            sessions = [session async for session in crew.client.sessions.of_card(goal)]
            assert not [session.result for session in sessions if session.status == "FAILED"]
            return card.status == "DONE"

        await eventually(is_done, timeout=300)
        coded = await crew.ended(seen["part"])
    assert git(checkout, "show", "wakeboard/landed:greeting.txt") == "Hello"
    assert "own conversation" not in seen["shell"] and not (checkout / "escaped").exists()
    assert (coded.stop_reason, coded.usage.tokens) == ("end_turn", 3 * TOKENS_PER_REPLY)
    assert coded.usage.micro_usd == (3 * MICRO_USD_PER_REPLY if preset == "opencode" else 0)
    leads_tools = {name for each in model.log if "Split each goal" in each.prompt for name in tool_names(each.request)}
    assert leads_tools and leads_tools.isdisjoint({"bash", "edit", "write", "run_shell_command", "write_file"})
    assert not [path for path in home.rglob("*") if path.is_file() and b"Be friendly" in path.read_bytes()]


@pytest.mark.parametrize(("preset", "only_reads"), [("gemini", False), ("gemini", True), ("opencode", False)])
async def test_it_hears_a_reply_once_in_the_middle_of_its_work(crew, tmp_path, preset, only_reads):
    def script(prompt):
        yield Shell(WAITS)
        # It works on until it has heard, so the test does not depend on how fast the reply travels.
        results = model.log[-1].results[1:]
        for result in results:
            yield Tool("board_read")  # Stands for whichever call had that result.
            if "Times heard" in result:
                return "Finished."
        if heard := prompt.count("> Use port 8080"):
            yield move(card_in(prompt), "done", f"Times heard: {heard}")
        name = f"step-{len(results)}"  # Never twice the same, which it would take for a loop.
        yield Tool("glob", pattern=name) if only_reads else Shell(f"touch {name}")

    with AcpModel(script) as model:
        name = {"gemini": "gemini-2.5-pro", "opencode": "mock/second"}.get(preset)
        await crew.start({"name": "coder", "runner": preset_runner(preset, model, tmp_path / "home", model=name)})
        card_id = await crew.add("coder")
        await crew.written("began")
        accepted(await crew.client.replies.send(card_id, "Use port 8080"))
        (crew.folder / "go").touch()
        session = await crew.ended(card_id)
    assert (session.stop_reason, session.result) == ("end_turn", "Finished.")
    assert (await crew.client.board.card(card_id)).note == "Times heard: 1"
    assert "The call was finished" in model.log[-1].results[0]
    assert "\n> board_write " in next((crew.data_dir / "logs").glob("*.log")).read_text()
    assert preset != "opencode" or model.log[-1].request["model"] == "second"


@each_preset
async def test_it_answers_a_colleague_with_no_tools_while_its_run_goes_on(crew, tmp_path, preset):
    def work():
        yield Shell(WAITS)
        return "Finished."

    with AcpModel(lambda prompt: "It is warm." if '"asker"' in prompt else work()) as model:
        agent = {"name": "coder", "runner": preset_runner(preset, model, tmp_path / "home")}
        async with asking(crew, agent) as (asker, asker_id, child):
            await crew.written("began")
            assert accepted(await asker.questions.ask("coder", "Is the cache warm?")).answer == "It is warm."
            offered = tool_names(model.log[-1].request)
            (crew.folder / "go").touch()
            session = await crew.session_ended(child)
    assert (session.result, session.usage.tokens) == ("Finished.", 2 * TOKENS_PER_REPLY)
    assert (await crew.client.sessions.get(asker_id)).usage.tokens == TOKENS_PER_REPLY
    assert offered == []


@each_preset
async def test_a_usage_limit_and_a_bad_login_cool_it_down_and_the_retry_is_charged_only_for_itself(
    crew, tmp_path, preset
):
    resets_at = int(time.time()) + 7200
    troubles = [UsageLimit(resets_at), Failure(401), None]

    async def sessions():
        return [each async for each in crew.client.sessions.of_card(card_id) if each.stop_reason]

    async def cooldown():
        return (await crew.org.gql('{ agent(name: "coder") { cooldown { until reason } } }'))["agent"]["cooldown"]

    with AcpModel(work, trouble=lambda exchange: troubles[0] if exchange.results else None) as model:
        await crew.start({"name": "coder", "runner": preset_runner(preset, model, tmp_path / "home")})
        card_id = await crew.add("coder")
        assert (await crew.ended(card_id)).stop_reason == "rate_limited"
        if preset == "opencode":  # Gemini CLI does not pass the time on.
            assert datetime.fromisoformat((await cooldown())["until"]).timestamp() >= resets_at - 1
        troubles.pop(0)
        await crew.org.gql('mutation { resumeAgent(input: {name: "coder"}) { __typename } }')

        async def is_logged_out():
            return "not_logged_in" in [each.stop_reason for each in await sessions()]

        await eventually(is_logged_out)
        troubles.pop(0)
        await crew.org.gql('mutation { resumeAgent(input: {name: "coder"}) { __typename } }')

        async def has_completed():
            return "end_turn" in [each.stop_reason for each in await sessions()]

        await eventually(has_completed)
    assert (await crew.client.board.card(card_id)).status == "DONE"
    assert sum(each.usage.tokens for each in await sessions()) == sum(each.tokens for each in model.log)
    assert sum(not each.results for each in model.log) == 1  # It never began again.
