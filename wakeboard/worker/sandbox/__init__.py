"""Confining the programs that the worker starts, with bubblewrap. docs/sandbox.md says what each level promises.

A worker has one `Sandboxes`, which makes a `Sandbox` for each program. `run_process(..., sandbox=sandbox)` starts it:

    sandbox = sandboxes.workspace(tree.folder, env, worktree=tree).with_mounts(writable(package_cache))
    await run_process(argv, cwd=tree.folder, env=workspace_environment(env), sandbox=sandbox, ...)
"""

from wakeboard.worker.sandbox.bubblewrap import Sandbox, SandboxUnavailable, exit_status, working_bubblewrap
from wakeboard.worker.sandbox.credentials import workspace_environment
from wakeboard.worker.sandbox.levels import Sandboxes, check_sandbox
from wakeboard.worker.sandbox.mounts import Mount, hidden, protected, readable, writable
from wakeboard.worker.sandbox.repository import Worktree
from wakeboard.worker.sandbox.runs import runner_environment, runner_sandbox

__all__ = [
    "Mount",
    "Sandbox",
    "SandboxUnavailable",
    "Sandboxes",
    "Worktree",
    "check_sandbox",
    "exit_status",
    "hidden",
    "protected",
    "readable",
    "runner_environment",
    "runner_sandbox",
    "working_bubblewrap",
    "workspace_environment",
    "writable",
]
