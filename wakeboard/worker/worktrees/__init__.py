"""A git worktree and a branch for each card. docs/worktrees.md says what is promised, and which file does what."""

from wakeboard.worker.worktrees.checking import check_commit
from wakeboard.worker.worktrees.git import GitError, Host
from wakeboard.worker.worktrees.repositories import Repositories, check_repositories
from wakeboard.worker.worktrees.repository import Repository, Tips, branch_of
from wakeboard.worker.worktrees.runs import Worktrees
from wakeboard.worker.worktrees.shell import ShellResult
from wakeboard.worker.worktrees.working_copy import WorkingCopy

__all__ = [
    "GitError",
    "Host",
    "Repositories",
    "Repository",
    "ShellResult",
    "Tips",
    "WorkingCopy",
    "Worktrees",
    "branch_of",
    "check_commit",
    "check_repositories",
]
