import re
from pathlib import Path

import pytest

from tests.support import run_cli
from wakeboard.team import load_team


@pytest.mark.parametrize("kind", ["claude-code", "codex", "gemini", "opencode", "hermes"])
def test_init_writes_a_team_that_has_budgets_and_starts_nothing(tmp_path, kind):
    path = tmp_path / "team.toml"
    assert run_cli("init", path, "--runner", kind).returncode == 0
    team = load_team(path)
    kinds = [getattr(agent.runner, "preset", agent.runner.kind) for agent in team.agents]
    assert kinds == [kind] * 3
    assert all(agent.budget and not agent.runner.bypass_permissions for agent in team.agents)
    assert team.tasks == team.schedules == []

    path.write_text(re.sub(r"(?m)^# (?=\[\[|\w+ = )", "", path.read_text()))
    assert "agents: 3, tasks: 1, schedules: 1" in run_cli("apply", "--check", path).stdout


def test_init_overwrites_nothing(tmp_path):
    path = tmp_path / "team.toml"
    path.write_text("mine")
    done = run_cli("init", path)
    assert (done.returncode, path.read_text()) == (1, "mine")
    assert "already exists" in done.stderr


def test_the_manuals_team_files_have_no_mistakes(tmp_path):
    manual = (Path(__file__).parents[2] / "docs/team-file.md").read_text()
    (tmp_path / "team.toml").write_text(re.search(r"(?s)```toml\n(.*?)```", manual)[1])
    assert load_team(tmp_path / "team.toml").schedules
