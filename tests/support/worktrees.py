"""The worker's repositories, with no worker and no server."""

import os
import shutil
from contextlib import contextmanager
from pathlib import Path

from tests.support.sandbox import default_level
from wakeboard.team import Team
from wakeboard.worker.guardian import Guardian
from wakeboard.worker.sandbox import Sandboxes
from wakeboard.worker.worktrees import Repositories


@contextmanager
def opened_repository(checkout, data_dir, *, sandbox=None, env=None, **settings):
    """The `Repository` of a team with one coder, whose `[[repositories]]` table has these settings."""
    runner = {"kind": "command", "argv": ["true"], "cwd": checkout, "workspace": "git-worktree"}
    agent = {"name": "coder", "runner": runner | {"sandbox": sandbox or default_level()}}
    team = Team.model_validate({"agents": [agent], "repositories": [{"path": checkout, **settings}]})
    path = f"{Path(shutil.which('git')).parent}:{os.defpath}"
    guardian = Guardian()
    try:
        repositories = Repositories(data_dir, guardian)
        repositories.adopt(team, Sandboxes(team, data_dir), {"PATH": path} | (env or {}))
        yield repositories.at(checkout)
    finally:
        guardian.close()
