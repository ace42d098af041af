"""The worktrees that no card has. Switching a used one to another commit is far quicker than a checkout.

trees/NAME     a worktree
spares/NAME    says that it is free, and holds the commit that it has. If that is empty, it must be reset first
"""

import asyncio
import itertools
from collections.abc import Collection
from contextlib import ExitStack, suppress
from typing import NamedTuple

from wakeboard.worker.worktrees import files
from wakeboard.worker.worktrees.aside import keep_what_is_new
from wakeboard.worker.worktrees.locks import try_lock
from wakeboard.worker.worktrees.records import Records
from wakeboard.worker.worktrees.repository import Repository
from wakeboard.worker.worktrees.status import is_clean
from wakeboard.worker.worktrees.working_copy import LOCK_REASON, WorkingCopy

# Git reads a file again at each look until its index is from a later second than that file.
_SETTLING_SECONDS = 1.0


class Spare(NamedTuple):
    copy: WorkingCopy
    commit: str | None  # It has been seen to hold just this. None if it must be reset.


class Pool:
    def __init__(self, repository: Repository) -> None:
        self._repository = repository
        self._spares, self._trees = repository.home / "spares", repository.home / "trees"
        self._preparing = asyncio.Lock()
        self._unsettled: set[str] = set()

    async def take(self, held: ExitStack) -> Spare:
        """A free worktree, which is locked until `held` closes. It stays free unless `occupy` is called."""
        name = self._lock_a_spare(held)
        if not name and self._preparing.locked():
            async with self._preparing:  # That one is nearer to ready than a new one would be.
                name = self._lock_a_spare(held)
        return await self.inspect(WorkingCopy(self._repository, name or self._lock_a_new_name(held)))

    async def inspect(self, copy: WorkingCopy) -> Spare:
        """A person may have done anything to it, and what they wrote there is kept."""
        commit = self._commit_of(copy.name)
        if not commit:
            return Spare(copy, None)
        if await is_clean(copy, commit):
            return Spare(copy, commit)
        await self.rescue(copy, commit, f"worktree-{copy.name}")
        return Spare(copy, None)

    async def switch(self, spare: Spare, commit: str) -> None:
        """Make it a checkout of this commit, on no branch. Its submodules are for the caller to fill."""
        copy = spare.copy
        if spare.commit == commit:
            return
        self._mark(copy.name, "")
        if spare.commit and not (copy.folder / ".gitmodules").exists():
            await copy.git("read-tree", "--reset", "-u", commit)
            await copy.detach(commit)
        else:
            await copy.reset(commit)
        self._mark(copy.name, commit)

    def occupy(self, copy: WorkingCopy) -> None:
        (self._spares / copy.name).unlink(missing_ok=True)

    def give_back(self, copy: WorkingCopy) -> None:
        """Nothing in it is worth keeping."""
        self._mark(copy.name, "")

    async def rescue(self, copy: WorkingCopy, commit: str | None, subject: str) -> None:
        await keep_what_is_new(copy, commit, subject)
        self.give_back(copy)

    async def tend(self, commit: str | None, fewest: int, most: int) -> bool:
        """Take one step toward having enough spares that hold `commit`. Returns whether there was one to take."""
        names = self._names()
        surplus = [name for name in names if not name.isdigit()] or names[most:]
        with ExitStack() as held:
            if name := self._lock_one(surplus, held):
                spare = await self.inspect(WorkingCopy(self._repository, name))
                self.give_back(spare.copy)
                await asyncio.to_thread(spare.copy.delete)
                self.occupy(spare.copy)
                return True
        if commit is None:
            return False
        async with self._preparing:
            with ExitStack() as held:
                name = self._lock_one([name for name in names if self._commit_of(name) != commit], held)
                if name or len(names) < fewest:
                    spare = await self.inspect(WorkingCopy(self._repository, name or self._lock_a_new_name(held)))
                    await self.switch(spare, commit)
                    self._mark(spare.copy.name, "")
                    await spare.copy.fill_submodules()
                    self._mark(spare.copy.name, commit)
                    self._unsettled.add(spare.copy.name)
                    return True
        return False

    async def settle(self) -> None:
        """Have git look at each new spare once, so that a start finds its index up to date."""
        if self._unsettled:
            await asyncio.sleep(_SETTLING_SECONDS)
        while self._unsettled:
            async with self._preparing:
                with ExitStack() as held:
                    if name := self._lock_one([self._unsettled.pop()], held):
                        await self.inspect(WorkingCopy(self._repository, name))

    async def recover(self) -> None:
        """Free the worktrees that a crash has left to nobody, and drop git's records of those that are gone."""
        records = Records(self._repository.home)

        def orphans() -> set[str]:
            known = {*self._names(), *(record.worktree for record in records.all())}
            return {path.name for path in self._trees.glob("[0-9]*")} - known

        for name in orphans():
            with ExitStack() as held:
                if self.lock(name, held) and name in orphans():
                    await self.rescue(WorkingCopy(self._repository, name), None, f"worktree-{name}")
        for git_dir in self._repository.common_dir.glob("worktrees/wakeboard-*"):
            with suppress(OSError):
                home = (git_dir / (git_dir / "gitdir").read_text(errors="surrogateescape").rstrip("\n")).parents[2]
                if files.holds(git_dir / "locked", LOCK_REASON) and not home.exists():  # Its data folder was deleted.
                    files.remove(git_dir)

    def _names(self) -> list[str]:
        """Those that are ready come first."""
        names = [path.name for path in self._spares.glob("*") if not path.suffix]
        return sorted(names, key=lambda name: (not self._commit_of(name), name in self._unsettled, len(name), name))

    def _commit_of(self, name: str) -> str | None:
        try:
            return (self._spares / name).read_text(errors="replace")
        except FileNotFoundError:
            return None

    def _mark(self, name: str, commit: str) -> None:
        self._spares.mkdir(parents=True, exist_ok=True)
        files.write(self._spares / name, commit.encode())

    def lock(self, name: str, held: ExitStack) -> bool:
        lock = try_lock(self._repository.home / "locks" / f"worktree-{name}")
        return bool(lock and held.enter_context(lock))

    def _lock_a_spare(self, held: ExitStack) -> str | None:
        return self._lock_one([name for name in self._names() if name.isdigit()], held)

    def _lock_one(self, names: Collection[str], held: ExitStack) -> str | None:
        for name in names:
            with ExitStack() as trial:
                if self.lock(name, trial) and (self._spares / name).exists():
                    held.enter_context(trial.pop_all())
                    return name
        return None

    def _lock_a_new_name(self, held: ExitStack) -> str:
        records = Records(self._repository.home)
        for name in map(str, itertools.count(1)):
            with ExitStack() as trial:
                if (self._trees / name).exists() or (self._spares / name).exists() or not self.lock(name, trial):
                    continue
                # A card keeps its worktree's name even if the folder has been deleted.
                if all(record.worktree != name for record in records.all()):
                    held.enter_context(trial.pop_all())
                    self._mark(name, "")
                    return name
        raise AssertionError
