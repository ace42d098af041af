"""Moving a run into a worktree: its folder, its environment, what its sandbox shows, and what it is told."""

from collections.abc import Iterable

from wakeboard.team.runners import LocalRunner
from wakeboard.worker.run import Run
from wakeboard.worker.sandbox import protected, writable
from wakeboard.worker.worktrees.shell import ShellResult, with_package_cache, without_checkout
from wakeboard.worker.worktrees.working_copy import WorkingCopy


def place(run: Run, copy: WorkingCopy, notes: Iterable[str], *, branch: str | None, read_only: bool = False) -> None:
    spec, repository = run.agent.runner, copy.repository
    assert isinstance(spec, LocalRunner)
    run.cwd, run.worktree = copy.folder / run.cwd.relative_to(repository.checkout), copy.tree
    if not read_only:
        run.cwd.mkdir(parents=True, exist_ok=True)
    elif not run.cwd.is_dir():
        run.cwd = copy.folder
    run.mounts = (writable(copy.folder), *([protected(copy.folder)] if read_only else []))
    run.program_path = run.env.get("PATH")
    run.env = without_checkout(run.env, repository.checkout)
    # In `workspace` the user's caches are read-only, and what `setup` installs can refer to the cache that it used.
    if spec.sandbox == "workspace" or repository.spec.setup:
        run.env = with_package_cache(run.env, repository)
        run.mounts += (writable(repository.package_cache),)
    run.env |= spec.env
    if branch:
        run.env["WAKEBOARD_BRANCH"] = branch
    run.task = "\n\n".join([run.task, *filter(None, notes)])


def setup_note(result: ShellResult) -> str:
    if result.passed:
        return ""
    quoted = "".join(f"\n> {line}" for line in result.output[-4000:].splitlines())
    return f"The repository's setup command failed here, so packages may be missing. Its output ended:{quoted}"
