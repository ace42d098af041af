import os
import re
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support import eventually, new_org
from tests.support.coding_clis import KINDS, cli_runner
from tests.support.crew import crew_of, is_alive, python_runner
from tests.support.mock_model import MockModel, Shell, Tool, card_in
from tests.support.repositories import git, new_repository
from wakeboard.client import accepted
from wakeboard.team import apply_team, load_team

EXAMPLES = Path(__file__).parents[2] / "examples"


async def start_gateway(crew, *argv):
    await crew.apply({"name": "writer"}, {"name": "idle"})
    key = accepted(await crew.client.keys.create("gateway", ["sessions:write"]))
    env = {"PATH": os.defpath, "WAKEBOARD_URL": crew.org.url, "WAKEBOARD_TOKEN": key.token}
    command = [sys.executable, EXAMPLES / "gateway.py", "writer", *argv]
    crew.workers.append(subprocess.Popen(command, env=env, cwd=crew.folder))


async def test_the_gateway_runs_a_card(org, tmp_path):
    argv = python_runner('accepted(client.board.finish(card_id, "Done")); print("Bye")')["argv"]
    async with crew_of(org, tmp_path) as crew:
        await start_gateway(crew, *argv)
        card_id = await crew.add("writer")
        session = await crew.ended(card_id)
        assert (session.status, session.result.strip()) == ("COMPLETED", "Bye")
        assert "".join([entry.text async for entry in crew.client.output.read(session.id)]) == "Bye\n"
        await crew.card(card_id, "DONE")


async def test_the_gateway_passes_a_reply_into_its_run(org, tmp_path):
    code = """
        Path("began").write_text("yes")
        while not (files := list(Path(os.environ["WAKEBOARD_REPLIES"]).iterdir())):
            time.sleep(0.02)
        text = files[0].read_text()
        files[0].unlink()
        wait_for("go")
        accepted(client.board.finish(card_id, text))
    """
    async with crew_of(org, tmp_path) as crew:
        await start_gateway(crew, *python_runner(code)["argv"])
        card_id = await crew.add("writer")
        await crew.written("began")
        accepted(await crew.client.replies.send(card_id, "Use port 8080"))

        async def is_delivered():
            return any([comment.delivered_at async for comment in crew.client.board.comments(card_id)])

        await eventually(is_delivered)
        (tmp_path / "go").touch()
        assert (await crew.card(card_id, "DONE")).note.endswith("\n> Use port 8080")


async def test_the_gateway_stops_a_cancelled_runs_children_and_frees_its_card(start_server, tmp_path):
    async with crew_of(await new_org(start_server(lease_seconds=600)), tmp_path) as crew:
        await start_gateway(crew, "sh", "-c", "sleep 150 & echo $! > pid; wait")
        card_id = await crew.add("writer")
        child = int(await crew.written("pid"))
        accepted(await crew.client.sessions.cancel((await crew.client.board.card(card_id)).woken_session_id))
        accepted(await crew.client.board.assign(card_id, "idle"))

        async def is_free():
            return (await crew.client.board.card(card_id)).waiting.reason == "GATEWAY"

        await eventually(is_free)
        await eventually(lambda: not is_alive(child))


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
async def test_the_gateway_takes_its_runs_with_it(org, tmp_path, number):
    async with crew_of(org, tmp_path) as crew:
        await start_gateway(crew, "sh", "-c", "cat > message; sleep 150 & echo $! > pid; wait")
        await crew.add("writer")
        child = int(await crew.written("pid"))
        crew.workers[0].send_signal(number)
        await eventually(lambda: not is_alive(child))


def teamwork(prompt):
    if "Add a health page" in prompt and "Build it" not in prompt:
        yield Tool("board_write", op="create", title="Build it", assignee="backend", key="build")
    elif "You are in a git worktree" in prompt:
        yield Shell("echo built > built.txt")
    yield Tool("board_write", op="update", card_id=card_in(prompt), status="done", body="Done")


@pytest.mark.parametrize("kind", KINDS)
async def test_a_coding_team_hands_work_from_lead_to_coder(org, tmp_path, kind):
    repository = new_repository(tmp_path / "repo")
    (repository / "run-tests").write_text("#!/bin/sh\ntest -f shared.txt\n")
    (repository / "run-tests").chmod(0o755)
    git(repository, "add", "--all")
    git(repository, "commit", "--quiet", "--message", "Add a test")
    async with crew_of(org, repository) as crew:
        shutil.copy(EXAMPLES / f"{kind}-team.toml", crew.team_file)
        goal = (await apply_team(crew.client, load_team(crew.team_file)))[-1].id
        with MockModel(teamwork) as model:
            # The file is run as it is, so the CLI is found on the PATH and configured by the worker's environment.
            runner = cli_runner(kind, model, tmp_path / "home")
            folders = [Path(runner["program"]).parent, Path(shutil.which("git")).parent, os.defpath]
            await crew.start_worker(PATH=":".join(map(str, folders)), **runner["env"])
            await crew.card(goal, "DONE")
            [part] = [card async for card in crew.client.board.cards(assignee="backend")]
            assert (await crew.ended(part.id)).stop_reason == "end_turn"
            await crew.card(part.id, "DONE")
            assert git(repository, "show", "wakeboard/landed:built.txt") == "built"


async def test_the_manuals_agent_and_gateway_work(org, tmp_path):
    def snippet(page):
        text = (EXAMPLES.parent / "docs" / page).read_text()
        return [sys.executable, "-c", re.search(r"(?s)```python\n(.*?)```", text)[1]]

    async with crew_of(org, tmp_path) as crew:
        await crew.start(
            {"name": "writer", "runner": {"kind": "command", "argv": snippet("runners.md")}}, {"name": "echo"}
        )
        env = {"WAKEBOARD_URL": org.url, "WAKEBOARD_TOKEN": crew.key.token}
        crew.workers.append(subprocess.Popen(snippet("gateways.md"), env=env))
        assert (await crew.card(await crew.add("writer", "Write"), "DONE")).note == "Did: Write"
        session = accepted(await crew.client.sessions.create("echo", "Hello"))
        assert (await crew.session_ended(session.id)).result == "Hello"
