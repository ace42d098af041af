"""What an agent's own git commands have left in a worktree's git folder."""

import itertools
import re
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from wakeboard.worker.worktrees import files
from wakeboard.worker.worktrees.working_copy import WorkingCopy

_UNFINISHED = {"rebase-merge": "rebase", "rebase-apply": "rebase or am", "sequencer": "cherry-pick or revert"}
_LEFTOVERS = ("MERGE_*", "AUTO_MERGE", "CHERRY_PICK_HEAD", "REVERT_HEAD", "SQUASH_MSG", "BISECT_*")
_REFLOG_LINE = re.compile(r"^[0-9a-f]+ ([0-9a-f]+) [^\t\n]*\t?(.*)$", re.MULTILINE)


class Step(NamedTuple):
    commit: str
    message: str

    @property
    def made_it(self) -> bool:
        """Whether it brought a commit about, and did not only go to one."""
        return not self.message.startswith(("checkout:", "wakeboard"))


def _reflog(path: Path) -> list[Step]:
    with suppress(OSError):
        lines = _REFLOG_LINE.findall(path.read_text(errors="replace"))
        return [Step(commit, message) for commit, message in lines if commit.strip("0")]
    return []


def steps(copy: WorkingCopy) -> list[Step]:
    """Where HEAD has been since `start_afresh`. Unlike HEAD, this does not follow a branch that is moved elsewhere."""
    return _reflog(copy.git_dir / "logs/HEAD")


def abandoned(history: list[Step]) -> list[str]:
    """The commits that were made here and then left by switching to something else."""
    pairs = itertools.pairwise(history)
    return [step.commit for step, following in pairs if step.made_it and following.message.startswith("checkout:")]


def start_afresh(copy: WorkingCopy, commit: str) -> None:
    if not (copy.git_dir / "reftable").is_dir():  # There the log is not a file, and HEAD alone is asked.
        (copy.git_dir / "logs").mkdir(exist_ok=True)
        line = f"{commit} {commit} wakeboard <wakeboard@localhost> {int(time.time())} +0000\twakeboard\n"
        files.write(copy.git_dir / "logs/HEAD", line.encode())


def stashes(copy: WorkingCopy, branch: str) -> list[str]:
    """All worktrees share one stash, whose entries name the branch that they were made on."""
    entries = _reflog(copy.repository.common_dir / "logs/refs/stash")
    return [entry.commit for entry in entries if entry.message.startswith((f"WIP on {branch}:", f"On {branch}:"))]


def merge_heads(copy: WorkingCopy) -> list[str]:
    with suppress(OSError):
        return re.findall("[0-9a-f]{40,64}", (copy.git_dir / "MERGE_HEAD").read_text(errors="replace"))
    return []


def unfinished_operation(copy: WorkingCopy) -> str | None:
    return next((name for folder, name in _UNFINISHED.items() if (copy.git_dir / folder).is_dir()), None)


def forget_merge(copy: WorkingCopy) -> None:
    for pattern in _LEFTOVERS:
        for path in copy.git_dir.glob(pattern):
            files.remove(path)
