"""`setup` and `check` test the commit that they are given, and nothing else."""

import os

import pytest

from tests.support.repositories import git
from tests.support.sandbox import skip_without_sandbox
from tests.support.worktrees import opened_repository
from wakeboard.worker.worktrees import check_commit


async def checked(checkout, **settings):
    with opened_repository(checkout, checkout.parent / "data", **settings) as repository:
        return await check_commit(repository, git(checkout, "rev-parse", "HEAD"))


async def test_only_the_kept_paths_survive_from_one_check_to_the_next(checkout):
    (checkout / ".env").write_text("copied\n")
    settings = {"copy": [".env"], "keep": ["deep/kept"], "setup": "mkdir -p deep/kept; echo once >> deep/kept/runs"}
    mess = "echo changed > shared.txt; echo changed > .env; touch left deep/left; git init -q inner; chmod 0 inner"
    assert (await checked(checkout, check=mess, **settings)).passed
    result = await checked(checkout, check="cat shared.txt .env deep/kept/runs; ls . deep", **settings)
    assert result.output.split() == "original copied once once .: deep shared.txt deep: kept".split()  # noqa: SIM905


async def test_a_check_does_not_see_the_users_environment(checkout):
    venv = checkout.parent / "venv"
    env = {
        "VIRTUAL_ENV": str(venv),
        "PYTHONPATH": str(checkout),
        "PATH": f"{venv}/bin:{checkout}/bin:{os.environ['PATH']}",
    }
    result = await checked(checkout, env=env, check='echo "$VIRTUAL_ENV$PYTHONPATH$PATH"; pwd')
    path, folder = result.output.splitlines()
    assert path == os.environ["PATH"]
    assert not folder.startswith(str(checkout))


async def test_a_check_can_write_its_cache_and_not_the_users_checkout(checkout):
    skip_without_sandbox()
    assert (await checked(checkout, check=f'touch "$XDG_CACHE_HOME/a" && ! touch {checkout}/a')).passed


@pytest.mark.parametrize(
    ("settings", "said"),
    [
        ({"setup": "echo broken; exit 3", "check": "true"}, "broken\n`echo broken; exit 3` exited with status 3."),
        ({"check": "sleep 600", "check_timeout": 0.1}, "was stopped after 0.1 seconds"),
        ({"check": "seq 100000; false"}, "bytes are cut.]"),
    ],
)
async def test_a_failure_says_why(checkout, settings, said):
    result = await checked(checkout, **settings)
    assert not result.passed
    assert said in result.output
