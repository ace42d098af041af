"""The worktrees of one repository's cards: giving a card one, and taking it back. Nothing here talks to the server."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import AbstractAsyncContextManager, ExitStack, asynccontextmanager
from dataclasses import dataclass
from pathlib import Path

from wakeboard.worker.worktrees.aside import keep_commit
from wakeboard.worker.worktrees.card_tree import CardTree
from wakeboard.worker.worktrees.copies import copy_in, remove_untouched_copies
from wakeboard.worker.worktrees.git import GitError
from wakeboard.worker.worktrees.links import make_link, remove_link, take_over
from wakeboard.worker.worktrees.locks import locked
from wakeboard.worker.worktrees.merging import with_parents
from wakeboard.worker.worktrees.pool import Pool
from wakeboard.worker.worktrees.records import Record, Records
from wakeboard.worker.worktrees.repository import FETCHED, Repository, branch_of
from wakeboard.worker.worktrees.working_copy import WorkingCopy


@dataclass(frozen=True)
class Start:
    """What a run is to find in its worktree."""

    newest: str  # The commit that a new branch starts from.
    unmerged: str | None = None  # The base branch, if `newest` lacks it because the two conflict.
    also: Sequence[str] = ()  # Commits to merge in, whose changes then count as the card's own.
    needs: Sequence[str] = ()  # Commits that `newest` holds. A branch that lacks one takes in `newest`.
    update: bool = False  # A branch that exists takes in `newest` too.
    afresh: bool = False  # A branch that exists is begun again, and what it held is kept under another name.
    reported: tuple[str, str] | None = None  # The base and head that the server was last told of.
    landed: str | None = None  # A head that has landed. A branch that ends there has nothing left to keep.


class CardTrees:
    def __init__(self, repository: Repository) -> None:
        self.repository, self.pool, self.records = repository, Pool(repository), Records(repository.home)

    def lock_path(self, subject: str) -> Path:
        return self.repository.home / "locks" / subject

    def hold(self, subject: str) -> AbstractAsyncContextManager[None]:
        """Needed for `open` and `release`. A card can be handed on before its last run has exited."""
        return locked(self.lock_path(subject))

    async def open(self, subject: str, plan: Callable[[], Awaitable[Start]]) -> CardTree:
        """The card's worktree, verified and up to date. A spare one is inspected while `plan` is at work."""
        await take_over(self.repository, subject)
        if record := self.records.read(subject):
            start, tree = await plan(), CardTree(self.repository, record)
            await self._refuse_if_the_user_has(tree.branch)
            await tree.save(leftover_message(subject))
            await tree.fill_submodules()
        else:
            tree, start = await self._occupy_a_spare(subject, plan)
        make_link(tree.copy, subject)
        await self._bring_up_to_date(tree, start)
        return tree

    async def _occupy_a_spare(self, subject: str, plan: Callable[[], Awaitable[Start]]) -> tuple[CardTree, Start]:
        repository, branch = self.repository, branch_of(subject)
        with ExitStack() as held:
            taking = asyncio.create_task(self.pool.take(held))
            try:
                start = await plan()
                local, fetched = await repository.commits(f"refs/heads/{branch}", f"{FETCHED}/{branch}")
                head = local or (repository.spec.remote and fetched) or await self._reported_head(start) or start.newest
                if local:
                    await self._refuse_if_the_user_has(branch)
                else:
                    repository.remove_stale_lock(branch)
                    await repository.move_branch(branch, head, None)
                spare = await taking
            finally:
                taking.cancel()
                await asyncio.gather(taking, return_exceptions=True)
            await self.pool.switch(spare, head)
            record = Record(subject, spare.copy.name, head, await repository.merge_base(head, start.newest))
            tree = CardTree(repository, record)
            self.pool.occupy(spare.copy)
            tree.remember()
        if spare.commit != head:
            await tree.fill_submodules()
        return tree, start

    async def _reported_head(self, start: Start) -> str | None:
        """For a card whose branch is gone. It must not start over as if it had done nothing."""
        if not start.reported or start.reported[1] in (start.landed, start.reported[0]) or start.afresh:
            return None
        if head := await self.repository.commit(start.reported[1]):
            return head
        raise GitError(
            f"This card's work so far, the commit {start.reported[1]}, is not in {self.repository.checkout}."
            " Workers on several machines need `remote` to share cards."
        )

    async def _refuse_if_the_user_has(self, branch: str) -> None:
        for folder in await self.repository.checked_out_at(branch):
            if folder.parts[-4:-3] != ("worktrees",) or folder.parent.name != "trees":  # Else it is a worker's.
                raise GitError(f"{branch} is checked out in {folder}. Switch that to another branch to free it.")

    async def _bring_up_to_date(self, tree: CardTree, start: Start) -> None:
        repository, record = self.repository, tree.record
        if not tree.unfinished and (start.afresh or record.head == start.landed):
            if record.head not in (start.landed, record.base):
                await repository.push(record.head, await keep_commit(repository, record.subject, record.head))
            await repository.delete_remote_branch(tree.branch)
            if record.head != start.newest:
                await tree.restart(start.newest)
            record.base = start.newest
        elif repository.spec.remote and (fetched := await repository.commit(f"{FETCHED}/{tree.branch}")):
            record.required.append(fetched)  # A push is never forced, so the branch must not lose what was pushed.
        if start.reported and start.reported[1] == record.head != start.landed:
            record.base = start.reported[0]  # Another worker may have moved it on.
        if record.base != start.newest and await self._takes_in_newest(record, start):
            record.base = await self._following(record.base, start)
        record.required = list(dict.fromkeys([*record.required, *start.also]))
        tree.remember()
        await tree.catch_up()

    async def _following(self, old: str, start: Start) -> str:
        """The new base. Merging it takes out whatever the old one had and it has not, as after `land reset`."""
        if start.unmerged or await self.repository.is_ancestor(old, start.newest):
            return start.newest
        return await with_parents(self.repository, start.newest, [start.newest, old])

    async def _takes_in_newest(self, record: Record, start: Start) -> bool:
        if start.update or not all([await self.repository.is_ancestor(each, record.head) for each in start.needs]):
            return True
        # A card that has done nothing yet moves along, as long as that takes no merge.
        return record.head == record.base and await self.repository.is_ancestor(record.base, start.newest)

    async def release(self, subject: str, *, landed: str | None = None) -> None:
        """Give up the worktree. Its work is committed or kept aside first. A branch that ends at `landed` goes too."""
        await take_over(self.repository, subject)
        branch = branch_of(subject)
        if record := self.records.read(subject):
            tree = CardTree(self.repository, record)
            await self._refuse_if_the_user_has(branch)
            await tree.save(leftover_message(subject))
            await tree.empty()
            await tree.copy.detach(await tree.copy.head() or record.head)
            remove_link(self.repository, subject)
            with ExitStack() as held:
                self.pool.lock(tree.copy.name, held)
                self.records.delete(subject)
                self.pool.give_back(tree.copy)
        if landed and landed == await self.repository.commit(f"refs/heads/{branch}"):
            await self._refuse_if_the_user_has(branch)
            await self.repository.delete_branch(branch, landed)
            await self.repository.delete_remote_branch(branch, landed)

    @asynccontextmanager
    async def borrow(self, subject: str, commit: str) -> AsyncIterator[WorkingCopy]:
        """A worktree with this commit, for one run that is to change nothing. What it changes is kept aside."""
        with ExitStack() as held:
            spare = await self.pool.take(held)
            await self.pool.switch(spare, commit)
            copy = spare.copy
            self.pool.occupy(copy)
            await copy.fill_submodules()
            copied = await copy_in(copy)
            try:
                yield copy
            finally:
                remove_untouched_copies(copy, copied)
                await self.pool.rescue(copy, commit, subject)


def leftover_message(subject: str) -> str:
    """For what a crash, or a person, has left in a worktree."""
    return f"Work on {subject}" + (f"\n\nWakeboard-Card: {subject}" if subject.startswith("crd_") else "")
