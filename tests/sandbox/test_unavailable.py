"""A machine on which the sandbox cannot start. These tests run on every machine."""

import os
import subprocess

import pytest

from tests.sandbox.support import plant, run_script, shell
from tests.support.crew import crew_of, toml
from tests.support.repositories import git, new_repository
from tests.support.sandbox import skip_without_sandbox
from tests.support.servers import WAKEBOARD
from wakeboard.team import load_team


@pytest.fixture
def path(tmp_path):
    """With a `bwrap` that fails as the real one does without user namespaces."""
    plant(tmp_path / "bin/bwrap", "#!/bin/sh\necho 'bwrap: No permissions to create new namespace' >&2; exit 1").chmod(
        0o755
    )
    return f"{tmp_path}/bin:{os.environ['PATH']}"


def wakeboard(*arguments, **env):
    env = {name: value for name, value in os.environ.items() if name.startswith(("XDG_", "WAKEBOARD_CACHE"))} | env
    return subprocess.run([*WAKEBOARD, *arguments], env=env, capture_output=True, text=True, timeout=120)


@pytest.mark.parametrize("command", ["serve", "worker", "doctor"])
async def test_commands_refuse_with_the_cure(org, tmp_path, path, command):
    team = plant(tmp_path / "team.toml", f"agents = {toml([shell('ann'), shell('bob', sandbox='none')])}")
    done = wakeboard(
        command, team, "--data", tmp_path / "data", PATH=path, WAKEBOARD_URL=org.url, WAKEBOARD_TOKEN=org.token
    )
    assert done.returncode == 1
    assert "these agents need it: ann.\n" in done.stdout + done.stderr
    assert 'sandbox = "none"' in done.stdout + done.stderr
    assert not (tmp_path / "data/postgres").exists()


async def test_a_team_that_says_none_works_with_git_too(org, tmp_path, path):
    repository = new_repository(tmp_path / "repo")
    async with crew_of(org, tmp_path) as crew:
        coder = shell("coder", sandbox="none", cwd="repo", workspace="git-worktree")
        coder["runner"]["argv"] = ["touch", "new"]
        await crew.apply(shell(sandbox="none"), coder)
        await crew.start_worker(PATH=path)
        assert await run_script(crew, "echo works") == "works"
        await crew.ended(card_id := await crew.add("coder"))
    assert "new" in git(repository, "ls-tree", "--name-only", f"wakeboard/{card_id}")


def test_init_writes_none_and_no_whole_shell(tmp_path, path):
    done = wakeboard("init", tmp_path / "team.toml", PATH=path)
    assert (done.returncode, "The sandbox cannot start here" in done.stderr) == (0, True)
    runners = [agent.runner for agent in load_team(tmp_path / "team.toml").agents]
    assert [(runner.sandbox, "Bash" in runner.allowed_tools) for runner in runners] == [("none", False)] * 3
    assert '"none"    # The sandbox cannot start' in (tmp_path / "team.toml").read_text()


def test_elsewhere_init_writes_workspace_and_a_whole_shell(tmp_path):
    skip_without_sandbox()
    assert wakeboard("init", tmp_path / "team.toml", PATH=os.environ["PATH"]).returncode == 0
    lead, coder, _ = (agent.runner for agent in load_team(tmp_path / "team.toml").agents)
    assert (lead.sandbox, coder.sandbox, "Bash" in coder.allowed_tools) == ("workspace", "workspace", True)
