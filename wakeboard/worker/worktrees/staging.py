"""Putting a worktree's files in git's index, except for those that the worker does not commit."""

import asyncio
import os
import re
import stat
from collections.abc import Iterable, Sequence
from pathlib import PurePosixPath

from wakeboard.globs import paths_within
from wakeboard.worker.worktrees import files
from wakeboard.worker.worktrees.copies import untouched_copies
from wakeboard.worker.worktrees.git import join_paths, split_paths
from wakeboard.worker.worktrees.records import Record
from wakeboard.worker.worktrees.status import ABSENT, GITLINK, Status, is_bytecode
from wakeboard.worker.worktrees.working_copy import WorkingCopy

LARGEST_BYTES = 5_000_000
_EXAMPLE_WORDS = {"example", "examples", "sample", "template", "tmpl", "dist", "defaults"}
_SECRET_NAME = re.compile(r"id_(rsa|dsa|ecdsa|ed25519)(_sk)?|.*\.(p12|pfx|ppk|jks|keystore)|\.netrc|\.git-credentials")
# A header with key material after it, on real lines or in a JSON string. Code that only names the header passes.
_PRIVATE_KEY = re.compile(
    rb"-----BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)?-----(?:\s|\\[rn]|[\w-]+: [^\n]{0,100}\n){1,20}[A-Za-z0-9+/]{40}"
)


def has_secret_name(path: str) -> bool:
    name = PurePosixPath(path).name.lower()
    if name.startswith(".env"):
        return _EXAMPLE_WORDS.isdisjoint(re.split(r"[._-]", name))
    return _SECRET_NAME.fullmatch(name) is not None


def _is_refused(copy: WorkingCopy, path: str) -> bool:
    """Whether a new file is one that the worker does not commit."""
    spec, file = copy.repository.spec, copy.folder / path
    if not (files.is_inside(copy.folder, path) and os.path.lexists(file)):
        return False
    found = file.lstat()
    if stat.S_ISDIR(found.st_mode):
        return os.path.lexists(file / ".git")
    if paths_within([path], spec.allow):
        return False
    if paths_within([path], spec.copied) or has_secret_name(path) or found.st_size > LARGEST_BYTES:
        return True
    return stat.S_ISREG(found.st_mode) and _PRIVATE_KEY.search(file.read_bytes()) is not None


async def stage(copy: WorkingCopy, record: Record, status: Status, upstream: Sequence[str]) -> list[str]:
    """Returns the paths that are left out. A file that one of the `upstream` commits has is not new."""
    spec = copy.repository.spec
    # Against the last save and not HEAD, since the agent may have added or committed such a file itself.
    added = await copy.git(
        "diff-index", "--cached", "--name-only", "-z", "--no-renames", "--diff-filter=AT", record.head
    )
    nested = [entry.path for entry in status.changed if entry.mode == GITLINK]
    new = {*split_paths(added), *nested, *(path.rstrip("/") for path in status.untracked)}
    refused = await asyncio.to_thread(lambda: {path for path in new if _is_refused(copy, path)})
    refused -= await _known(copy, refused, status, [record.head, *upstream])
    generated = untouched_copies(copy, record.generated)
    gone = {entry.path for entry in status.changed if entry.mode == ABSENT}
    if unwanted := {path for path in split_paths(added) if paths_within([path], spec.keep)}:
        unwanted -= await _in_commits(copy, upstream)
    await _update_index(copy, gone | refused | unwanted, "--force-remove")
    wanted = {*(entry.path for entry in status.changed), *(path.rstrip("/") for path in status.untracked)}
    gone -= {path.rstrip("/") for path in status.untracked}  # `git rm --cached` lists a file as both.
    await _update_index(copy, wanted - gone - refused - unwanted - generated, "--add", "--remove", "--replace")
    # Asked of git again, since it passes over a name such as `.GIT` in silence.
    remaining = split_paths(await copy.git("ls-files", "--others", "--exclude-standard", "-z"))
    left_out = {path for path in remaining if not (paths_within([path.rstrip("/")], spec.keep) or is_bytecode(path))}
    left_out |= {path for path in status.ignored if not path.endswith("/") and has_secret_name(path)}
    left_out |= {name for name in record.copied if os.path.lexists(copy.folder / name)}
    return sorted(left_out - untouched_copies(copy, record.copied) - generated)


async def _known(copy: WorkingCopy, paths: set[str], status: Status, commits: Sequence[str]) -> set[str]:
    """Those of `paths` that are in git already: in one of the commits, under a former name, or as a submodule."""
    if not paths:
        return set()
    folders = {path for path in paths if files.is_folder(copy.folder / path)}
    known = (paths - folders) & await _in_commits(copy, commits)
    # A submodule's `.git` is a file that points into git's own folder.
    known |= {path for path in folders if (copy.folder / path / ".git").is_file() and await _is_submodule(copy, path)}
    if deleted := {entry.blob for entry in status.changed if entry.mode == ABSENT}:
        for path in paths - folders - known:
            if (copy.folder / path).is_file() and await copy.git("hash-object", "--", path) in deleted:
                known.add(path)
    return known


async def _is_submodule(copy: WorkingCopy, path: str) -> bool:
    if not (copy.folder / ".gitmodules").is_file():
        return False
    entries = split_paths(await copy.git("config", "--file", ".gitmodules", "--list", "-z"))
    return any(entry.endswith(f".path\n{path}") for entry in entries)


async def _in_commits(copy: WorkingCopy, commits: Iterable[str]) -> set[str]:
    listings = [await copy.plumbing("ls-tree", "-r", "--name-only", "-z", commit) for commit in set(commits)]
    return {path for listing in listings for path in split_paths(listing)}


async def _update_index(copy: WorkingCopy, paths: set[str], *options: str) -> None:
    if paths:
        await copy.git("update-index", *options, "-z", "--stdin", stdin=join_paths(sorted(paths)))
