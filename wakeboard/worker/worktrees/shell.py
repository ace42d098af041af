"""Running a repository's `setup` and `check`, so that they see the worktree's code and not the user's."""

import asyncio
import os
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from wakeboard.worker.process import Input, run_process
from wakeboard.worker.sandbox import Worktree, hidden, workspace_environment, writable
from wakeboard.worker.worktrees.git import REPOSITORY_VARIABLES
from wakeboard.worker.worktrees.repository import Repository

OUTPUT_BYTES = 16_000
_LEADING_TO_THE_CHECKOUT = {"VIRTUAL_ENV", "PYTHONPATH", "UV_PROJECT_ENVIRONMENT", "NODE_PATH", *REPOSITORY_VARIABLES}
# The first serves most tools. The others are for those that ignore it, and for users who have set them.
_CACHES = {
    "XDG_CACHE_HOME": "",
    "UV_CACHE_DIR": "uv",
    "PIP_CACHE_DIR": "pip",
    "POETRY_CACHE_DIR": "pypoetry",
    "npm_config_cache": "npm",
    "YARN_GLOBAL_FOLDER": "yarn-berry",
    "BUN_INSTALL_CACHE_DIR": "bun",
    "GOCACHE": "go-build",
    "GOMODCACHE": "go-modules",
    "CARGO_HOME": "cargo",
    "GRADLE_USER_HOME": "gradle",
}


class ShellResult(NamedTuple):
    passed: bool
    output: str  # The end of its stdout and stderr. It says so if it was cut, and why a command failed.
    was_cut: bool = False


def without_checkout(env: Mapping[str, str], checkout: Path) -> dict[str, str]:
    """`env` without what would make a program in a worktree load the code in the user's checkout."""
    kept = {name: value for name, value in env.items() if name not in _LEADING_TO_THE_CHECKOUT}
    theirs = [checkout, *([Path(env["VIRTUAL_ENV"]).resolve()] if env.get("VIRTUAL_ENV") else [])]
    if "PATH" in env:
        entries = env["PATH"].split(os.pathsep)
        kept["PATH"] = os.pathsep.join(entry for entry in entries if not _lies_in(entry, theirs)) or os.defpath
    return kept


def _lies_in(entry: str, folders: list[Path]) -> bool:
    # A checkout that is the home folder holds ~/.local/bin, whose programs are not the project's.
    inside = (folder for folder in folders if folder != Path.home())
    return entry.startswith("/") and any(map(Path(entry).resolve().is_relative_to, inside))


def with_package_cache(env: Mapping[str, str], repository: Repository) -> dict[str, str]:
    repository.package_cache.mkdir(parents=True, exist_ok=True)
    caches = {name: str(repository.package_cache / folder) for name, folder in _CACHES.items()}
    kept = {name: value for name, value in env.items() if name != "NPM_CONFIG_CACHE"}
    # With hard links, an edit in one worktree's packages would change the cache, and every other worktree's.
    return kept | caches | {"UV_LINK_MODE": "copy"}


async def run_shell(repository: Repository, tree: Worktree, line: str) -> ShellResult:
    """Run a line in the worktree's counterpart of the table's `path`, for at most `check_timeout`."""
    host, spec = repository.host, repository.spec
    cwd = tree.folder / spec.path.relative_to(repository.checkout)
    env = with_package_cache(without_checkout(host.env, repository.checkout), repository) | {"PWD": str(cwd)}
    sandbox = None
    if host.confined:
        env = workspace_environment(env)
        sandbox = host.sandboxes.workspace(tree.folder, env, worktree=tree)
        sandbox = sandbox.with_mounts(writable(repository.package_cache), *map(hidden, hidden_in(repository, tree)))
    tail, total = bytearray(), 0

    def collect(chunk: bytes) -> None:
        nonlocal total
        total += len(chunk)
        tail.extend(chunk)
        del tail[:-OUTPUT_BYTES]

    try:
        async with asyncio.timeout(spec.check_timeout):
            status = await run_process(
                ["/bin/sh", "-c", line],
                cwd=cwd,
                env=env,
                stdin=Input(),
                stdout=collect,
                stderr=collect,
                guardian=host.guardian,
                sandbox=sandbox,
            )
        failure = f"`{line}` exited with status {status}." if status else ""
    except TimeoutError:
        failure = f"`{line}` was stopped after {spec.check_timeout:g} seconds, which is its `check_timeout`."
    except OSError as error:
        failure = f"`{line}` cannot start in {cwd}: {error.strerror}."
    was_cut = total > len(tail)
    parts = [f"[The first {total - len(tail):,} bytes are cut.]" * was_cut, tail.decode(errors="replace"), failure]
    return ShellResult(not failure, "\n".join(part.rstrip() for part in parts if part).replace("\0", ""), was_cut)


def hidden_in(repository: Repository, tree: Worktree) -> list[Path]:
    """The paths that the repository's agents may not read. A cover on a tracked file would read as a change."""
    return [path for path in repository.hidden if not tree.folder.is_relative_to(path)]
