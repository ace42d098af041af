"""Making a card's worktree fit for git again, whatever has happened to it, without losing a file."""

import os

from wakeboard.globs import paths_within
from wakeboard.worker.worktrees import files, traces
from wakeboard.worker.worktrees.aside import move_aside
from wakeboard.worker.worktrees.git import GitError, join_paths, split_paths
from wakeboard.worker.worktrees.records import Record, Records
from wakeboard.worker.worktrees.status import GITLINK, Status, status_of
from wakeboard.worker.worktrees.working_copy import WorkingCopy

_DELETED = (
    "The worktree was deleted or damaged while it held work that was not committed, so some of that may be lost."
    " Missing files have been restored from the branch. Check that the work is whole."
)


async def verify(copy: WorkingCopy, record: Record) -> str:
    """Returns the commit that the files were made from. Afterwards the index is sound, and hides no change."""
    records = Records(copy.repository.home)
    if not copy.is_linked:
        record.in_repair = True
        records.write(record)  # Once it is linked again, nothing else would tell of the damage after a crash.
    if files.is_folder(copy.folder) and files.is_folder(copy.folder / ".git"):
        await move_aside(copy.repository, record.subject, copy.folder, [".git"])
    copy.repair(record.head)
    last = [step.commit for step in traces.steps(copy)[-1:]]
    found = await copy.repository.commits(*last, "HEAD", record.head, git_dir=copy.git_dir)
    position = next(filter(None, found), None)
    if not position:
        raise GitError(f"The repository no longer has the commit {record.head}, on which {copy.folder} was.")
    if found[-2] != position:
        await copy.detach(position)
    if record.in_repair:
        # A file that is missing was not deleted on purpose, and committing that would wipe out the project.
        was_merging = bool(traces.merge_heads(copy))
        await _rebuild_index(copy, position)
        if missing := await copy.git("ls-files", "--deleted", "-z"):
            record.is_set_up = False
            if (record.in_run or was_merging) and _DELETED not in record.mishaps:
                record.mishaps.append(_DELETED)
            records.write(record)
            await _restore(copy, record, split_paths(missing))
        record.in_repair = False
        records.write(record)
    await _reveal_changes(copy, position)
    return position


async def _rebuild_index(copy: WorkingCopy, position: str) -> None:
    files.remove(copy.git_dir / "index")
    traces.forget_merge(copy)  # It is begun again.
    await copy.git("read-tree", position)


async def _restore(copy: WorkingCopy, record: Record, missing: list[str]) -> None:
    folders = {path[:index] for path in missing for index, character in enumerate(path) if character == "/"}
    in_the_way = [path for path in folders if not files.is_folder(copy.folder / path)]
    await move_aside(copy.repository, record.subject, copy.folder, in_the_way)
    await copy.git("checkout-index", "--force", "--index", "-z", "--stdin", stdin=join_paths(missing))


async def _reveal_changes(copy: WorkingCopy, position: str) -> None:
    """Git does not look at a file that is marked `assume-unchanged` (a small letter) or `skip-worktree` (S)."""
    try:
        entries = split_paths(await copy.git("ls-files", "-v", "-z"))
    except GitError:
        entries = []
    if not entries:  # The index is missing or damaged.
        await _rebuild_index(copy, position)
    assumed = [entry[2:] for entry in entries if entry[0].islower()]
    # One that a sparse checkout has removed stays marked, or it would read as deleted.
    skipped = [entry[2:] for entry in entries if entry[0] in "Ss" and os.path.lexists(copy.folder / entry[2:])]
    for option, paths in (("--no-assume-unchanged", assumed), ("--no-skip-worktree", skipped)):
        if paths:
            await copy.git("update-index", option, "-z", "--stdin", stdin=join_paths(paths))


async def status_with_allowed_repositories(copy: WorkingCopy, record: Record) -> Status:
    """A nested repository that `allow` admits is committed as plain files. Its history is kept aside."""
    status = await status_of(copy)
    nested = [path for path in status.untracked if path.endswith("/")]
    allowed = [f"{path}.git" for path in nested if paths_within([path.rstrip("/")], copy.repository.spec.allow)]
    if not allowed:
        return status
    await move_aside(copy.repository, record.subject, copy.folder, allowed)
    return await status_of(copy)


async def submodules_with_work(copy: WorkingCopy, status: Status) -> list[str]:
    """Those with edits, with commits that exist only here, or with files though they were never filled in."""
    if not (copy.folder / ".gitmodules").is_file():
        return []
    entries = (entry.split("\t", 1) for entry in split_paths(await copy.git("ls-files", "--stage", "-z")))
    paths = {path for details, path in entries if details.startswith(GITLINK) and files.is_folder(copy.folder / path)}
    filled = {path for path in paths if (copy.folder / path / ".git").is_file()}
    unfilled = {path for path in paths - filled if not (copy.folder / path / ".git").exists()}
    found = {path for path in unfilled if any((copy.folder / path).iterdir())}
    for entry in status.changed:
        if entry.path in filled and (entry.submodule[2:] != ".." or not await _is_published(copy, entry.path)):
            found.add(entry.path)
    return sorted(found)


async def _is_published(copy: WorkingCopy, path: str) -> bool:
    place = [f"--git-dir={copy.folder / path / '.git'}"]
    return bool(await copy.git(*place, "for-each-ref", "--count=1", "--contains=HEAD", "refs/remotes", "refs/tags"))
