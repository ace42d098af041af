"""A git worktree and a branch for each card. docs/worktrees.md says what is promised."""

from wakeboard.worker.worktrees.git import GitError, Host
from wakeboard.worker.worktrees.repositories import Repositories, check_repositories
from wakeboard.worker.worktrees.repository import Repository, Tips, branch_of
from wakeboard.worker.worktrees.shell import ShellResult
from wakeboard.worker.worktrees.working_copy import WorkingCopy, check_commit

__all__ = [
    "GitError",
    "Host",
    "Repositories",
    "Repository",
    "ShellResult",
    "Tips",
    "WorkingCopy",
    "branch_of",
    "check_commit",
    "check_repositories",
]
