"""What `wakeboard init` proposes for a project."""

import tomllib

import pytest

from tests.support.repositories import git, new_repository
from wakeboard.team import TeamFileError, load_team
from wakeboard.team.project import Proposal, propose
from wakeboard.team.starter import starter_team

PYTEST = {"tests/test_a.py": "def test_a(): pass"}
UNITTEST = {"tests/test_a.py": "import unittest"}
EXTRAS = '[project]\nname = "a"\noptional-dependencies.test = ["pytest"]\n[dependency-groups]\ndev = ["a>1", {}]'
VENV = (".venv",)
PIP = (
    "(test -x .venv/bin/pip || python3 -m venv .venv) &&"
    " .venv/bin/python -m pip install --quiet --disable-pip-version-check"
)


@pytest.mark.parametrize(
    ("files", "proposal"),
    [
        ({}, Proposal()),
        (UNITTEST, Proposal(check="python3 -m unittest discover -s tests")),
        (PYTEST | {"uv.lock": 'name = "pytest"'}, Proposal("uv sync", VENV, "uv run python -m pytest -q")),
        (
            PYTEST | {"uv.lock": "", "pyproject.toml": EXTRAS},
            Proposal("uv sync --extra test", VENV, "uv run --with pytest python -m pytest -q"),
        ),
        (
            UNITTEST | {"pyproject.toml": EXTRAS},
            Proposal(f"{PIP} -e '.[test]' 'a>1' pytest", VENV, ".venv/bin/python -m pytest -q"),
        ),
        ({"requirements.txt": "", "pyproject.toml": "[broken"}, Proposal(f"{PIP} -r requirements.txt", VENV)),
        (
            {"package.json": '\ufeff{"scripts": {"test": "vitest"}}', "pnpm-lock.yaml": "", "Cargo.toml": ""},
            Proposal("pnpm install", ("node_modules", "target"), "pnpm test && cargo test"),
        ),
        (
            {"package.json": '{"scripts": {"test": "echo no test specified"}}', "package-lock.json": ""},
            Proposal("npm ci", ("node_modules",)),
        ),
        ({"package.json": "[]"}, Proposal("npm install --no-package-lock", ("node_modules",))),
        ({"go.mod": "", "Makefile": "test:\n"}, Proposal(check="go test ./...")),
        ({"Makefile": "all:\r\ntest: all\r\n"}, Proposal(check="make test")),
    ],
)
def test_the_proposal_comes_from_the_projects_files_and_is_what_init_writes(tmp_path, files, proposal):
    checkout = new_repository(tmp_path / "repo")
    git(checkout, "branch", "--move", 'trunk/"é"')
    for name, text in files.items():
        (checkout / name).parent.mkdir(exist_ok=True)
        (checkout / name).write_text(text)
    assert propose(checkout) == proposal
    (checkout / "team.toml").write_text(starter_team("codex", "shop", checkout))
    [table] = load_team(checkout / "team.toml").repositories
    assert (table.setup, table.keep, table.check) == proposal
    assert (table.base, table.land) == ('trunk/"é"', "wakeboard/landed")


def test_without_a_sandbox_the_coder_may_still_run_the_check(tmp_path):
    (tmp_path / "go.mod").touch()
    team = tomllib.loads(starter_team("claude-code", "shop", tmp_path, sandboxed=False))
    assert "Bash(go test ./... *)" in team["agents"][1]["runner"]["allowed_tools"]


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ('land = "a..b"', "Git does not allow 'a..b'"),
        ('remote = "--all"', "Git does not allow"),
        ('keep = ["../outside"]', "is not a path inside the repository"),
        ('copy = [".git/config"]', "is not a path inside the repository"),
        ('copy = ".env"', "`copy` must be a list"),
        ("coppy = []", "Did you mean 'copy'?"),
        ("approve = true", "`approve` needs `land`"),
        ("[[repositories]]", "There is already a table for the repository"),
    ],
)
def test_a_mistake_in_the_table_is_named(tmp_path, line, said):
    (tmp_path / "team.toml").write_text(f"[[repositories]]\n{line}\n")
    with pytest.raises(TeamFileError) as raised:
        load_team(tmp_path / "team.toml")
    assert said in str(raised.value)
