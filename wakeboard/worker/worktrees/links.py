"""`.wakeboard/worktrees/CARD_ID` in the user's checkout. It is a link, where it used to be the worktree itself."""

import asyncio
import logging
import os
import shutil
from contextlib import suppress
from pathlib import Path

from wakeboard.worker.worktrees import files
from wakeboard.worker.worktrees.aside import move_aside
from wakeboard.worker.worktrees.records import Record, Records
from wakeboard.worker.worktrees.repository import Repository, branch_of
from wakeboard.worker.worktrees.working_copy import WorkingCopy

log = logging.getLogger(__name__)


def link_of(repository: Repository, subject: str) -> Path:
    return repository.checkout / ".wakeboard" / "worktrees" / subject


def make_link(copy: WorkingCopy, subject: str) -> None:
    """It is only for people, so a run does not fail for want of it."""
    link = link_of(copy.repository, subject)
    try:
        link.parent.mkdir(parents=True, exist_ok=True)
        if not files.holds(link.with_name(".gitignore"), b"*\n"):
            files.write(link.with_name(".gitignore"), b"*\n")
        remove_link(copy.repository, subject)
        link.symlink_to(copy.folder)
    except OSError as error:
        log.warning("Cannot link %s to its worktree: %s", link, error)


def remove_link(repository: Repository, subject: str) -> None:
    if (link := link_of(repository, subject)).is_symlink():
        link.unlink()


def old_worktrees(repository: Repository) -> list[str]:
    return [path.name for path in link_of(repository, "any").parent.glob("???_*") if files.is_folder(path)]


async def take_over(repository: Repository, subject: str) -> None:
    """Move a worktree that lies in the checkout to its place outside, with its work. A crash only delays this."""
    old, records = link_of(repository, subject), Records(repository.home)
    if not files.is_folder(old):
        return
    record = records.read(subject)
    if not record:
        start = (await repository.tips()).base
        head = await repository.commit(f"refs/heads/{branch_of(subject)}") or start
        # Its packages have the old path in them, so it gets a name that is never passed on to another card.
        record = Record(subject, subject, head, await repository.merge_base(head, start), is_set_up=False)
        records.write(record)
    copy = WorkingCopy(repository, record.worktree)
    if copy.folder.exists():
        await move_aside(repository, subject, old.parent, [subject])
        return
    if git_dir := _git_dir_of(repository, old):
        files.remove(copy.git_dir)
        git_dir.rename(copy.git_dir)
    if (old / ".git").is_file():
        files.write(old / ".git", copy.link)
    await asyncio.to_thread(_move, old, copy.folder)
    if copy.is_linked:
        copy.repair(record.head)
    make_link(copy, subject)


def _git_dir_of(repository: Repository, folder: Path) -> Path | None:
    for pointer in repository.common_dir.glob("worktrees/*/gitdir"):
        with suppress(OSError):
            if (pointer.parent / os.fsdecode(pointer.read_bytes().rstrip(b"\n"))).parent.resolve() == folder.resolve():
                return pointer.parent
    return None


def _move(old: Path, new: Path) -> None:
    new.parent.mkdir(parents=True, exist_ok=True)
    try:
        old.rename(new)
    except OSError:  # They are on different file systems. Half a copy must never pass for the whole.
        draft = new.with_suffix(".draft")
        files.remove(draft)
        shutil.copytree(old, draft, symlinks=True)
        draft.rename(new)
        files.remove(old)
