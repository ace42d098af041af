"""The worktree in which commits are checked before they land."""

from wakeboard.worker.worktrees.copies import copy_in
from wakeboard.worker.worktrees.locks import locked
from wakeboard.worker.worktrees.repository import Repository
from wakeboard.worker.worktrees.shell import ShellResult, run_shell
from wakeboard.worker.worktrees.working_copy import WorkingCopy


async def check_commit(repository: Repository, commit: str) -> ShellResult:
    """Run `setup` and then `check` on a commit, in a worktree that no agent has used. Without a `check`, it passes."""
    line = repository.spec.check
    if not line:
        return ShellResult(True, "")
    copy = WorkingCopy(repository, "queue")
    async with locked(repository.home / "locks" / copy.name):
        await copy.reset(commit)
        if failure := await copy.fill_submodules():
            return ShellResult(False, failure)
        await copy_in(copy)
        prepared = await copy.set_up()
        return await run_shell(repository, copy.tree, line) if prepared.passed else prepared
