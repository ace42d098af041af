"""The sandbox and the environment that a runner's settings ask for."""

import os
import shutil
import tempfile
from collections.abc import AsyncIterator, Mapping
from contextlib import AsyncExitStack, asynccontextmanager
from pathlib import Path

from wakeboard.errors import UserError
from wakeboard.services.sockets import runtime_folder
from wakeboard.team.runners import AcpRunner, ClaudeCodeRunner, CodexRunner, LocalRunner
from wakeboard.worker.sandbox import acp_agents, clis
from wakeboard.worker.sandbox.bubblewrap import Sandbox
from wakeboard.worker.sandbox.codex_placeholders import placeholders_in
from wakeboard.worker.sandbox.credentials import workspace_environment
from wakeboard.worker.sandbox.levels import Sandboxes
from wakeboard.worker.sandbox.logins import refreshed_codex_login, refreshed_tokens, shared_login
from wakeboard.worker.sandbox.mounts import hidden, protected, readable, writable
from wakeboard.worker.sandbox.repository import Worktree


def runner_environment(spec: LocalRunner, inherited: Mapping[str, str]) -> dict[str, str]:
    if spec.sandbox == "workspace":
        inherited = workspace_environment(inherited, _passed(spec, {**inherited, **spec.env}))
    return {**inherited, **spec.env}


@asynccontextmanager
async def runner_sandbox(
    sandboxes: Sandboxes,
    spec: LocalRunner,
    program: str,
    env: Mapping[str, str],
    *,
    worktree: Worktree | None,
    conversation: Path | None,
) -> AsyncIterator[Sandbox | None]:
    """For one start of the runner's program. A coding CLI without a `conversation` folder gets a temporary one."""
    if spec.sandbox == "none":
        yield None
        return
    confined = spec.sandbox == "workspace"
    sandbox = _workspace(sandboxes, spec, program, env, worktree) if confined else sandboxes.private()
    sandbox = sandbox.with_mounts(*map(hidden, spec.hidden))
    async with AsyncExitStack() as stack:
        if home := _cli_home(spec, env):
            if not (conversation and conversation.is_dir()):  # It may have been erased.
                temporary = tempfile.TemporaryDirectory(dir=runtime_folder(), ignore_cleanup_errors=True)
                conversation = Path(stack.enter_context(temporary))
            if isinstance(spec, ClaudeCodeRunner):
                sandbox = sandbox.with_mounts(*clis.claude_mounts(home, conversation.resolve(), confined=confined))
            elif state := _acp_state(spec, env):
                mounts = acp_agents.agent_mounts(state, conversation.resolve(), confined=confined)
                sandbox = sandbox.with_mounts(*mounts)
                await stack.enter_async_context(shared_login(home / state.login, conversation, refreshed_tokens))
            elif isinstance(spec, CodexRunner):
                sandbox = sandbox.with_mounts(*clis.codex_mounts(home, conversation.resolve()))
                await stack.enter_async_context(shared_login(home / "auth.json", conversation, refreshed_codex_login))
                if not (confined or spec.bypass_permissions) and "edit" in spec.allowed_tools:
                    own = [] if worktree else [spec.cwd]  # No other run has the worktree.
                    stack.enter_context(placeholders_in([*own, *clis.codex_shared_folders(home, env)]))
                if not confined and os.geteuid() == 0:
                    # Codex's own sandbox runs inside ours, and root needs this to make a user namespace there.
                    sandbox = sandbox.with_flags("--cap-add", "CAP_SETFCAP")
        yield sandbox


def _workspace(
    sandboxes: Sandboxes, spec: LocalRunner, program: str, env: Mapping[str, str], worktree: Worktree | None
) -> Sandbox:
    for path in (spec.cwd, *spec.writable):
        # They were resolved when the team file was read. A run that can write beside one could have swapped it since.
        if path.resolve() != path:
            raise UserError(f"{path} has become a link to {path.resolve()}, which the sandbox will not make writable.")
    for path in spec.writable:
        if not path.exists():
            path.mkdir(parents=True, exist_ok=True)
    uncovered = [*spec.writable, *filter(None, [_cli_home(spec, env)])]
    sandbox = sandboxes.workspace(spec.cwd, env, worktree=worktree, passed=_passed(spec, env), uncovered=uncovered)
    sandbox = sandbox.with_mounts(*map(writable, spec.writable))
    if isinstance(spec, CodexRunner | AcpRunner) and not (spec.bypass_permissions or "edit" in spec.allowed_tools):
        # Codex's own sandbox would have seen to this, but is off in here. An ACP agent's shell could edit too.
        sandbox = sandbox.with_mounts(protected(worktree.folder if worktree else spec.cwd))
    found = shutil.which(spec.cwd / program if os.sep in program else program, path=env.get("PATH"))
    if found and not Path(found).resolve().is_relative_to(spec.cwd):
        sandbox = sandbox.with_mounts(readable(Path(found)))  # It may lie in a folder that is covered, such as /tmp.
    return sandbox


def _passed(spec: LocalRunner, env: Mapping[str, str]) -> list[str]:
    """The variables that the runner names or sets, and those that its model needs."""
    passed = [*spec.pass_env, *spec.env]
    if isinstance(spec, ClaudeCodeRunner):
        passed += clis.claude_variables(clis.claude_home(spec.cwd, env), env)
    elif isinstance(spec, CodexRunner):
        passed += clis.codex_variables(clis.codex_home(spec.cwd, env))
    elif state := _acp_state(spec, env):
        passed += state.variables
    return passed


def _cli_home(spec: LocalRunner, env: Mapping[str, str]) -> Path | None:
    """Where its program keeps conversations, if we know that."""
    if isinstance(spec, ClaudeCodeRunner):
        return clis.claude_home(spec.cwd, env)
    if isinstance(spec, CodexRunner):
        return clis.codex_home(spec.cwd, env)
    return state.home if (state := _acp_state(spec, env)) else None


def _acp_state(spec: LocalRunner, env: Mapping[str, str]) -> acp_agents.AgentState | None:
    return acp_agents.state_of(spec.preset, spec.cwd, env) if isinstance(spec, AcpRunner) and spec.preset else None
