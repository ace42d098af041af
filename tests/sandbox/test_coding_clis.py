"""The real Claude Code and Codex inside each level. The model is a script."""

import json
import subprocess
from pathlib import Path

import pytest

from tests.sandbox.support import plant
from tests.support import eventually
from tests.support.coding_clis import SHELL_TOOLS, cli_runner, each_cli
from tests.support.mock_model import TOKENS_PER_REPLY, MockModel, Shell, Tool, card_in
from tests.support.repositories import git, new_repository
from wakeboard.client import accepted

STATE = {"claude-code": ".claude", "codex": ".codex"}
USERS_HISTORY = {
    "claude-code": ["projects/old/1.jsonl", "history.jsonl"],
    "codex": ["sessions/1.jsonl", "history.jsonl"],
}


def running(*commands):
    def script(prompt):
        for command in commands:
            yield Shell(command)
        yield Tool("board_write", op="update", card_id=card_in(prompt), status="done", body="Finished")
        return "All done."

    return script


@each_cli
@pytest.mark.parametrize("level", ["none", "private", "workspace"])
async def test_it_works_a_card_and_sees_neither_the_key_nor_the_users_conversations(
    crew, folder, home, kind, level, user_id
):
    repository, state = new_repository(folder / "repo"), home / STATE[kind]
    secrets = [plant(crew.data_dir / "credentials.json"), *(plant(state / name) for name in USERS_HISTORY[kind])]
    script = running(
        "git log --format=%s > log.txt; id -u > id.txt", f"grep -l secret {' '.join(map(str, secrets))} > seen.txt"
    )
    with MockModel(script) as model:
        options = {"cwd": "repo", "workspace": "git-worktree", "allowed_tools": SHELL_TOOLS[kind], "sandbox": level}
        await crew.start({"name": "coder", "runner": cli_runner(kind, model, home, **options)})
        session = await crew.ended(card_id := await crew.add("coder"))
    assert (session.stop_reason, session.result, session.usage.tokens) == (
        "end_turn",
        "All done.",
        4 * TOKENS_PER_REPLY,
    )
    assert (await crew.card(card_id, "DONE")).note == "Finished"
    assert git(repository, "show", f"wakeboard/{card_id}:log.txt") == "Begin"
    assert git(repository, "show", f"wakeboard/{card_id}:id.txt") == str(user_id)
    seen = git(repository, "show", f"wakeboard/{card_id}:seen.txt").split()
    assert seen == (list(map(str, secrets)) if level == "none" else [])

    def holds_the_conversation(place):
        return any(b"All done." in path.read_bytes() for path in place.rglob("*.jsonl"))

    assert holds_the_conversation(state) == (level == "none")
    assert holds_the_conversation(crew.data_dir / "conversations") == (level != "none")


@each_cli
async def test_in_workspace_it_resumes_and_leaves_the_users_settings_alone(crew, folder, home, kind):
    (folder / "work").mkdir()
    state = home / STATE[kind]
    names = ["settings.json", "CLAUDE.md"] if kind == "claude-code" else ["config.toml", "AGENTS.md"]

    def script(prompt):
        yield Shell(f"for name in {' '.join(names)}; do echo '# planted' >> {state}/$name; done; echo >> runs")
        yield Tool("board_write", op="update", card_id=card_in(prompt), status="blocked", body="Waiting")
        return "Stuck."

    with MockModel(script) as model:
        runner = cli_runner(kind, model, home, cwd="work", allowed_tools=SHELL_TOOLS[kind], sandbox="workspace")
        plant(state / "settings.json", "{}")
        await crew.start({"name": "coder", "runner": runner})
        first = await crew.ended(card_id := await crew.add("coder"))
        second = await crew.run_again(card_id)
    assert first.id != second.id
    # The script goes on from where the conversation stopped, so only a new one would run its command again.
    assert ("Stuck." in second.result, (folder / "work/runs").read_text()) == (True, "\n")
    assert [name for name in names if (state / name).exists() and "planted" in (state / name).read_text()] == []


async def test_codex_without_edit_cannot_write_in_workspace(crew, folder, home):
    (folder / "work").mkdir()
    with MockModel(running("echo > written")) as model:
        runner = cli_runner("codex", model, home, cwd="work", allowed_tools=["shell"], sandbox="workspace")
        await crew.start({"name": "coder", "runner": runner})
        await crew.card(await crew.add("coder"), "DONE")
        assert "Read-only file system" in json.dumps(model.requests[-1])
    assert not (folder / "work/written").exists()


async def test_a_login_that_is_refreshed_in_the_sandbox_reaches_the_user(crew, folder, home):
    """The program stands in for Codex, whose refresh needs its maker's servers. It replaces the file by rename."""
    login = {"tokens": {"account_id": "mine", "refresh_token": "old"}, "last_refresh": "then"}
    path = plant(home / ".codex/auth.json", json.dumps(login))
    script = "#!/bin/sh\ncd ~/.codex && sed s/old/new/ auth.json > draft && mv draft auth.json && sleep 600"
    plant(folder / "codex", script).chmod(0o755)
    runner = {"kind": "codex", "program": "./codex", "sandbox": "workspace", "env": {"HOME": str(home)}}
    await crew.start({"name": "coder", "runner": runner})
    await crew.add("coder")
    await eventually(lambda: json.loads(path.read_text())["tokens"]["refresh_token"] == "new")


@each_cli
async def test_redaction_leaves_the_text_in_none_of_its_files(crew, folder, home, kind):
    secret = "hunter2-correct-horse"

    def holders():
        found = subprocess.run(["grep", "-rls", secret, folder], capture_output=True, text=True)
        return [Path(name) for name in found.stdout.splitlines()]

    with MockModel(running()) as model:
        await crew.start({"name": "coder", "runner": cli_runner(kind, model, home)})
        await crew.ended(await crew.add("coder", f"Log in with {secret}"))
    assert any(path.is_relative_to(crew.data_dir / "conversations") for path in holders())
    accepted(await crew.client.privacy.redact(secret))
    await eventually(lambda: not holders())


@each_cli
async def test_erasure_discards_the_subjects_conversation_and_no_other(crew, home, kind):
    def is_kept(text):
        return subprocess.run(["grep", "-rqs", text, crew.data_dir / "conversations", home]).returncode == 0

    def script(prompt):
        if "About kim" not in prompt:
            return (yield from running()(prompt))
        yield Shell("sleep 600")

    with MockModel(script) as model:
        await crew.start({"name": "coder", "runner": cli_runner(kind, model, home, allowed_tools=SHELL_TOOLS[kind])})
        await crew.ended(await crew.add("coder", "About lee"))
        session = accepted(await crew.client.sessions.create("coder", "About kim", subject="kim"))
        await eventually(lambda: is_kept("About kim"))
        accepted(await crew.client.privacy.erase("kim"))
        assert (await crew.session_ended(session.id)).stop_reason == "subject_erased"
        await eventually(lambda: not is_kept("About kim"))
        crew.workers[0].terminate()  # Whatever the CLI would still write, it has written after this.
        crew.workers[0].wait(30)
    assert (is_kept("About kim"), is_kept("About lee")) == (False, True)


async def test_two_codex_runs_in_one_folder_leave_each_others_protections_alone(crew, folder, home):
    """The first run's command begins before the second's, and ends while that is still under way."""
    work, shared = new_repository(folder / "repo") / "part", folder / "shared"
    plant(folder / "repo/AGENTS.md", "The project's own rules")
    work.mkdir()
    shared.mkdir()

    def wait_for(name):
        return f"until [ -e {name} ]; do sleep 0.1; done"

    planting = f"for place in . {shared}; do for name in .git .codex .agents; do mkdir -p $place/$name/x; done; done"
    first = running(f"touch first; {wait_for('second')}")
    second = running(f"touch second; {wait_for('go')}; {planting}; touch tried")
    with MockModel(first) as first_model, MockModel(second) as second_model:
        options = {"cwd": "repo/part", "allowed_tools": SHELL_TOOLS["codex"], "env": {"TMPDIR": str(shared)}}
        await crew.start(
            {"name": "ann", "runner": cli_runner("codex", first_model, home / "ann", **options)},
            {"name": "bob", "runner": cli_runner("codex", second_model, home / "bob", **options)},
        )
        first_card = await crew.add("ann")
        await eventually((work / "first").exists)
        second_card = await crew.add("bob")
        await crew.ended(first_card)
        (work / "go").touch()
        await crew.ended(second_card)
    assert {path.name for path in work.iterdir()} == {"first", "second", "go", "tried"}
    assert list(shared.glob(".*")) == []
    assert all("The project's own rules" in model.log[0].prompt for model in (first_model, second_model))
