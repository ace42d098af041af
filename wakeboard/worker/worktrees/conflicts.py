"""Telling whether a conflict has been resolved, by an agent that may only be able to edit files."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress

from wakeboard.worker.worktrees import files
from wakeboard.worker.worktrees.git import GitError
from wakeboard.worker.worktrees.working_copy import WorkingCopy

_MARKER = re.compile(rb"^(?:(?:<{7,}|>{7,}|\|{7,})(?: [^\r\n]*)?|={7})(?=\r?$)", re.MULTILINE)


async def with_markers(copy: WorkingCopy, paths: Iterable[str], sides: Sequence[str]) -> list[str]:
    """Those files that have more marker lines than the merged commits had, in which such a line may be plain text."""
    found = []
    for path in sorted(set(paths)):
        file = copy.folder / path
        if not files.is_inside(copy.folder, path) or file.is_symlink() or not file.is_file():
            continue
        markers = Counter(_MARKER.findall(file.read_bytes()))
        for side in set(sides) if markers else ():
            with suppress(GitError):  # That side lacks the file.
                text = await copy.plumbing("cat-file", "blob", f"{side}:{path}")
                markers -= Counter(_MARKER.findall(text.encode(errors="surrogateescape")))
        if markers:
            found.append(path)
    return found
