"""What the worker remembers about the card that has a worktree. It is written ahead of each step."""

import json
import logging
from dataclasses import asdict, dataclass, field
from pathlib import Path

from wakeboard.worker.worktrees import files

log = logging.getLogger(__name__)


@dataclass
class Record:
    subject: str  # The card, or the session of a delegated task.
    worktree: str
    head: str  # The commit that the files were last saved as.
    base: str  # What is on the branch and not on this commit is the card's own work.
    author: str = "wakeboard"  # Of whatever is not committed yet.
    required: list[str] = field(default_factory=list)  # Commits that the branch must hold, besides `base`.
    in_run: bool = False  # A run has begun here, and what it did has not been saved.
    in_merge: bool = False  # Git itself is changing the files, all of which were saved before.
    in_repair: bool = False  # It was found damaged, and the files that are missing have not been restored yet.
    is_set_up: bool = False
    has_submodules_filled: bool = True
    marked: list[str] = field(default_factory=list)  # Conflicted files that were given markers.
    copied: dict[str, list[int]] = field(default_factory=dict)  # The size and time of each `copy` file as it came.
    generated: dict[str, list[int]] = field(
        default_factory=dict
    )  # Likewise of what `setup` made and git does not ignore.
    left_out: list[str] = field(default_factory=list)
    stashes: list[str] = field(default_factory=list)  # Those that have been reported.
    mishaps: list[str] = field(default_factory=list)  # What went wrong once, until an agent has been told.


class Records:
    """JSON from the standard library, which can write file names that are not UTF-8."""

    def __init__(self, home: Path) -> None:
        self._folder = home / "cards"

    def subjects(self) -> list[str]:
        return [path.stem for path in self._folder.glob("*.json")]

    def all(self) -> list[Record]:
        return [record for record in map(self.read, self.subjects()) if record]

    def read(self, subject: str) -> Record | None:
        path = self._folder / f"{subject}.json"
        try:
            return Record(**json.loads(path.read_bytes()))
        except FileNotFoundError:
            return None
        except (ValueError, TypeError):
            log.warning("%s is damaged. Whatever was not committed in its worktree will be kept aside.", path)
            path.unlink(missing_ok=True)
            return None

    def write(self, record: Record) -> None:
        self._folder.mkdir(parents=True, exist_ok=True)
        files.write(self._folder / f"{record.subject}.json", json.dumps(asdict(record)).encode())

    def delete(self, subject: str) -> None:
        (self._folder / f"{subject}.json").unlink(missing_ok=True)
