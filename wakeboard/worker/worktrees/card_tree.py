"""A worktree while a card has it: bringing others' commits in, and getting the agent's work onto the card's branch.

Git only ever works here on a detached HEAD, and the branch is moved by name. So nothing that an agent does to HEAD can
lead a commit of ours to another branch. HEAD is on the branch only during a run.
"""

import os
import shutil
from collections import deque
from collections.abc import Sequence
from contextlib import suppress

from wakeboard.client.text import one_line
from wakeboard.worker.worktrees import files, traces
from wakeboard.worker.worktrees.aside import keep_commit, kept_branch, move_aside, move_uncommitted_aside
from wakeboard.worker.worktrees.conflicts import with_markers
from wakeboard.worker.worktrees.copies import copy_in, remove_untouched_copies, stamp, untouched_copies
from wakeboard.worker.worktrees.git import GitError
from wakeboard.worker.worktrees.records import Record, Records
from wakeboard.worker.worktrees.repository import Repository, branch_of
from wakeboard.worker.worktrees.shell import ShellResult
from wakeboard.worker.worktrees.staging import stage
from wakeboard.worker.worktrees.status import GITLINK, Status, status_of
from wakeboard.worker.worktrees.verifying import status_with_allowed_repositories, submodules_with_work, verify
from wakeboard.worker.worktrees.working_copy import WorkingCopy

_MOST_NAMED = 50


def named(paths: Sequence[str]) -> str:
    """For a briefing, where a file's name must not pass for an instruction."""
    shown = (one_line(os.fsencode(path).decode(errors="replace")).replace("`", "'") for path in paths[:_MOST_NAMED])
    more = f" and {len(paths) - _MOST_NAMED:,} more" if len(paths) > _MOST_NAMED else ""
    return ", ".join(f"`{path}`" for path in shown) + more


class CardTree:
    """Its user holds the card's lock."""

    def __init__(self, repository: Repository, record: Record) -> None:
        self.repository, self.record = repository, record
        self.copy = WorkingCopy(repository, record.worktree)
        self.branch = branch_of(record.subject)
        self.unfinished: str | None = None  # What keeps the files from being committed, as the agent is told it.
        self._in_submodules: str | None = None
        self._notes: list[str] = []

    @property
    def problems(self) -> list[str]:
        """Why the branch may lack some of the work. All of them are for the agent to mend."""
        return [*self.record.mishaps, *filter(None, [self.unfinished, self._in_submodules])]

    def remember(self) -> None:
        Records(self.repository.home).write(self.record)

    async def begin_run(self, author: str) -> list[str]:
        """Put the worktree on its branch. Returns what the agent must be told."""
        record, notes = self.record, [*self.problems, *self._notes]
        record.copied |= await copy_in(self.copy)
        if not traces.unfinished_operation(self.copy) and not (self.unfinished and record.in_run):
            await self.copy.attach(self.branch)
            traces.start_afresh(self.copy, record.head)
        record.author, record.in_run, record.mishaps = author, True, []
        self.remember()
        return notes

    async def set_up(self) -> ShellResult:
        """Run `setup`, unless it has passed here. New files that it leaves are not the card's work."""
        copy, record = self.copy, self.record
        if record.is_set_up or not self.repository.spec.setup:
            return ShellResult(True, "")
        result = await copy.set_up()
        made = set((await status_of(copy)).untracked) - {*record.left_out, *record.copied}
        record.generated |= {} if self.unfinished else {name: stamp(copy.folder / name) for name in made}
        record.is_set_up = result.passed
        self.remember()
        return result

    async def save(self, message: str, *, handed_in: bool = False) -> None:
        """Commit whatever has been done here to the branch, or else say in `problems` what stands in the way."""
        copy, record = self.copy, self.record
        self.unfinished = self._in_submodules = None
        self.repository.remove_stale_lock(self.branch)
        if record.in_merge:
            await self._undo_interrupted_merge()
        history = traces.steps(copy)
        position = await verify(copy, record)
        status = await status_with_allowed_repositories(copy, record)
        merging = [commit for commit in await self.repository.commits(*traces.merge_heads(copy)) if commit]
        self.unfinished = await self._what_is_unfinished(status, merging, handed_in=handed_in)
        if self.unfinished:
            record.in_run = position != record.head  # Then HEAD has commits of the agent's, and is left on them.
            self.remember()
            return
        commit = await self._commit(position, status, merging, message)
        await self._note_strays(commit, history)
        is_news = commit != position or any(step.made_it and step.commit == position for step in history)
        await self._put_on_branch(commit, is_news=is_news or (not history and commit != record.head))
        await self.catch_up()

    async def _what_is_unfinished(self, status: Status, merging: list[str], *, handed_in: bool) -> str | None:
        record = self.record
        if operation := traces.unfinished_operation(self.copy):
            return f"A git {operation} is unfinished in the worktree. Nothing is committed until you end or abort it."
        sides = [record.head, *merging, record.base, *record.required]
        marked = await with_markers(self.copy, [*record.marked, *status.unmerged], sides)
        record.marked = sorted({*record.marked, *marked})
        unmarked = [path for path in status.unmerged if path not in record.marked]
        return _conflict_note(marked, unmarked) if marked or (unmarked and not handed_in) else None

    async def _commit(self, position: str, status: Status, merging: list[str], message: str) -> str:
        copy, record = self.copy, self.record
        stranded = await submodules_with_work(copy, status)
        if stranded:
            self._in_submodules = (
                f"Changes inside the submodules {named(stranded)} cannot go on this card's branch. Undo them, or move"
                " the card to blocked and say what they need."
            )
        # A submodule that could not be brought up to date must not be committed as moved back.
        unsure = [] if record.has_submodules_filled else [each.path for each in status.changed if each.mode == GITLINK]
        status.changed = [entry for entry in status.changed if entry.path not in {*stranded, *unsure}]
        upstream = list(merging)
        if position != record.head:  # The agent may have merged these itself.
            upstream += [record.base, *record.required, *filter(None, await self.repository.tips())]
        record.left_out = await stage(copy, record, status, upstream)
        return await _commit_index(copy, [position, *merging], message, record.author)

    async def _note_strays(self, commit: str, history: list[traces.Step]) -> None:
        """Work that the agent has put where no commit of the files would find it. It may have meant to drop it."""
        record, repository = self.record, self.repository
        tip = await repository.commit(f"refs/heads/{self.branch}") or commit
        for left in filter(None, await repository.commits(*dict.fromkeys(traces.abandoned(history)))):
            if not (await repository.is_ancestor(left, commit) or await repository.is_ancestor(left, tip)):
                kept = await keep_commit(repository, record.subject, left)
                record.mishaps.append(
                    f"Commits that were made on another branch are not on this card's. They are kept as {kept}."
                    " Bring over what the card needs of them."
                )
        for stash in traces.stashes(self.copy, self.branch):
            if stash not in record.stashes:
                record.stashes.append(stash)
                record.mishaps.append(
                    f"Changes were left in git's stash, as {stash[:12]}, and are not on this card's branch."
                    " Apply them if the card needs them."
                )
        self.remember()

    async def _put_on_branch(self, commit: str, *, is_news: bool) -> None:
        """The branch has the last word if it was moved from elsewhere, and new work here is then merged into it."""
        record, repository = self.record, self.repository
        tip = await repository.commit(f"refs/heads/{self.branch}")
        if tip is None and not is_news:
            await repository.move_branch(self.branch, tip := record.head, None)
        if tip is None or (is_news and await repository.is_ancestor(tip, commit)):
            await repository.move_branch(self.branch, commit, tip)
            tip = commit
        elif is_news:
            await keep_commit(repository, record.subject, commit)
            record.required.append(commit)
        record.head, record.marked, record.in_run, record.in_merge = tip, [], False, True
        self.remember()
        await self._show(tip, switch=tip != commit)

    async def _show(self, commit: str, *, switch: bool) -> None:
        """Leave the worktree at rest on a commit. All in it has been saved."""
        await self.copy.detach(commit)
        traces.forget_merge(self.copy)
        if switch:
            await self._clear_the_way(commit)
            await self.copy.git("read-tree", "--reset", "-u", commit)
            await self.fill_submodules()
        traces.start_afresh(self.copy, commit)
        self.record.head, self.record.in_merge = commit, False
        self.remember()

    async def _clear_the_way(self, commit: str) -> None:
        """Git would overwrite a file that was left out if the commit has one by that name, or refuse to go on."""
        record = self.record
        if not (left_out := [*record.left_out, *untouched_copies(self.copy, record.generated)]):
            return
        listed = await self.copy.plumbing("ls-tree", "-r", "-t", "-z", commit)
        kinds = {entry.partition("\t")[2]: entry.split(" ")[1] for entry in listed.split("\0")[:-1]}

        def collides(path: str) -> bool:
            folders = (path[:index] for index, character in enumerate(path) if character == "/")
            return path.rstrip("/") in kinds or any(kinds.get(folder, "tree") != "tree" for folder in folders)

        await move_aside(self.repository, self.record.subject, self.copy.folder, filter(collides, left_out))

    async def _undo_interrupted_merge(self) -> None:
        copy, record = self.copy, self.record
        copy.repair(record.head)
        await copy.detach(record.head)
        files.remove(copy.git_dir / "index")
        await copy.git("read-tree", record.head)
        # They are most likely git's own, but a person may have been here since.
        status = await status_of(copy)
        strays = [*status.untracked, *(entry.path for entry in status.changed if entry.mode != GITLINK)]
        await move_aside(self.repository, record.subject, copy.folder, set(strays) - set(record.left_out))
        record.marked = []
        await self._show(record.head, switch=True)

    async def restart(self, commit: str) -> None:
        """Begin the branch again from this commit. The caller has seen to the work that it held."""
        record = self.record
        record.base, record.required, record.in_merge = commit, [], True
        self.remember()
        await self.repository.move_branch(self.branch, commit, record.head)
        await self._show(commit, switch=True)

    async def catch_up(self) -> None:
        """Merge in what the branch must hold. Those that merge cleanly go first, and then one conflict is begun."""
        record, repository = self.record, self.repository
        if self.unfinished:
            return
        waiting, put_off = deque(dict.fromkeys([record.base, *record.required])), set()
        while waiting:
            commit = waiting.popleft()
            if await repository.is_ancestor(commit, record.head) or await self._merge(commit):
                if commit != record.base:
                    await repository.delete_branch(kept_branch(record.subject, commit))
            elif waiting and commit not in put_off:
                put_off.add(commit)
                waiting.append(commit)
                await self._show(record.head, switch=True)
            else:
                await self._leave_conflict(commit, more=bool(waiting))
                return

    async def _merge(self, commit: str) -> bool:
        copy, record = self.copy, self.record
        record.in_merge = True
        self.remember()
        await self._clear_the_way(commit)
        options = ["--quiet", "--ff", "--commit", "--no-squash", "--no-edit", "--no-log", "--allow-unrelated-histories"]
        try:
            await copy.git("merge", *options, "-m", f"Merge into {self.branch}", commit)
        except GitError:
            if not traces.merge_heads(copy):
                raise
            return False
        merged = await copy.plumbing("rev-parse", "HEAD")
        await self.repository.move_branch(self.branch, merged, record.head)
        await self.fill_submodules()
        await self._show(merged, switch=False)
        return True

    async def _leave_conflict(self, commit: str, *, more: bool) -> None:
        record, unmerged = self.record, (await status_of(self.copy)).unmerged
        record.marked = await with_markers(self.copy, unmerged, [record.head, commit])
        await self.fill_submodules()
        record.in_merge = False
        self.remember()
        self.unfinished = _conflict_note(record.marked, [path for path in unmerged if path not in record.marked])
        if more:
            self.unfinished += " More work waits to be merged after this, so the card may come back to you."

    async def fill_submodules(self) -> None:
        failure = None if self._in_submodules else await self.copy.fill_submodules()
        self.record.has_submodules_filled = not (failure or self._in_submodules)
        self._notes = [failure] if failure else []

    async def snapshot(self) -> str:
        """A commit of the files as they are now, on no branch. It disturbs nothing, so a run may be going on."""
        position = await self.copy.head()
        if not (position and self.copy.is_linked):
            return self.record.head
        index = self.copy.git_dir / f"snapshot-{os.urandom(4).hex()}"
        copy = WorkingCopy(self.repository, self.copy.name, index=index)
        try:
            shutil.copy2(copy.git_dir / "index", index)
            await stage(copy, self.record, await status_of(copy), traces.merge_heads(copy))
            return await _commit_index(copy, [position], f"Work so far on {self.record.subject}", self.record.author)
        finally:
            with suppress(OSError):
                index.unlink()

    async def empty(self) -> None:
        """After `save`, keep aside whatever is still only here. The worktree can then be wiped."""
        copy, record = self.copy, self.record
        if self.unfinished:
            if (work := await self.snapshot()) != record.head:
                await keep_commit(self.repository, record.subject, work)
            record.left_out = await stage(copy, record, await status_of(copy), traces.merge_heads(copy))
            await copy.detach(work)
        remove_untouched_copies(copy, record.copied | record.generated)
        stranded = await submodules_with_work(copy, await status_of(copy))
        await move_uncommitted_aside(copy, record.subject, [*record.left_out, *stranded])


async def _commit_index(copy: WorkingCopy, parents: list[str], message: str, author: str) -> str:
    tree = await copy.git("write-tree")
    if len(parents) == 1 and tree == await copy.plumbing("rev-parse", f"{parents[0]}^{{tree}}"):
        return parents[0]
    options = (word for parent in parents for word in ("-p", parent))
    return await copy.git("commit-tree", "--no-gpg-sign", *options, tree, stdin=f"{message}\n", author=author)


def _conflict_note(marked: list[str], unmarked: list[str]) -> str:
    note = "A merge with other work has begun in the worktree, and has conflicts."
    if marked:
        note += f" Edit {named(marked)} to keep what both sides meant, and remove every conflict marker."
    if unmarked:
        note += (
            f" The conflicts in {named(unmarked)} have no markers: one side deleted or renamed the file, or it is not"
            " text. Leave each as it should be, or delete it. They are taken as they stand when you hand the card in."
        )
    return f"{note} You need no git command: the merge is committed for you once it is resolved."
