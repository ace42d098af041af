"""Moving the `land` branch: forward by compare-and-swap, or back to the base when a person asks."""

import logging
import time
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

from wakeboard.worker.landing import holds
from wakeboard.worker.worktrees import GitError, Repository
from wakeboard.worker.worktrees.merging import with_parents

log = logging.getLogger(__name__)

# Git holds a ref's lock for a moment. One this old was left by a git that was killed.
_STALE_LOCK_SECONDS = 30
# Where git notes the branch that a rebase or a bisection will return to. `git worktree list` shows those as detached.
_RETURNS_TO = ("rebase-merge/head-name", "rebase-apply/head-name", "BISECT_START")


class Reset(NamedTuple):
    old: str
    new: str
    kept_as: str  # The branch that has the old tip.


class LandBranch:
    def __init__(self, repository: Repository) -> None:
        assert repository.spec.land
        self._repository, self.name = repository, repository.spec.land
        # Without a remote, the branch moves only to the commit that this ref names.
        self._permit = f"refs/wakeboard/next/{self.name}"

    async def require_free(self) -> None:
        """With a remote, cards land on the remote's branch, and the local one merely follows when it can."""
        if not self._repository.spec.remote and (folder := await self.in_use_at()):
            raise holds.checked_out(self._repository.spec, folder)

    async def in_use_at(self) -> Path | None:
        repository = self._repository
        for git_dir in (repository.common_dir, *repository.common_dir.glob("worktrees/*")):
            for name in _RETURNS_TO:
                with suppress(OSError):
                    if (git_dir / name).read_bytes().strip().removeprefix(b"refs/heads/") == self.name.encode():
                        return git_dir
        return next(iter(await repository.checked_out_at(self.name)), None)

    async def prepare(self, new: str) -> None:
        """Call this before the cards are reserved, so that whoever finds them reserved can `forbid_prepared`."""
        if not self._repository.spec.remote:
            self._drop_stale_locks()
            await self._repository.plumbing("update-ref", self._permit, new)

    async def forbid_prepared(self, base: str, tip: str | None) -> None:
        """Make every `advance` that has been prepared fail, even that of a frozen worker which wakes much later.

        Afterwards the branch must be read again, since such a worker may have been quicker.
        """
        repository = self._repository
        if repository.spec.remote:
            # Not every host takes other refs or atomic pushes. But all refuse a push that lacks the branch's tip.
            on, message = tip or base, "Call off an interrupted landing"
            commit = await repository.plumbing("commit-tree", "-p", on, "-m", message, f"{on}^{{tree}}")
            await repository.push(commit, self.name)
        else:
            self._drop_stale_locks()
            await repository.plumbing("update-ref", self._permit, tip or base)

    async def advance(self, new: str, old: str | None) -> None:
        """Move to the prepared commit. It raises `GitError` if that is forbidden, or the branch has left `old`."""
        if self._repository.spec.remote:
            await self._repository.push(new, self.name)  # A push that is not forced is the compare-and-swap.
            await self.follow_remote(new)
        else:
            both = f"verify {self._permit} {new}\nupdate refs/heads/{self.name} {new} {old or '0' * len(new)}\n"
            await self._repository.plumbing("update-ref", "--no-deref", "-m", "wakeboard", "--stdin", stdin=both)

    async def follow_remote(self, tip: str) -> None:
        """Bring the local branch up to the remote's, unless the user is on it or has committed to it."""
        repository = self._repository
        try:
            local = await repository.commit(f"refs/heads/{self.name}")
            is_behind = local is None or (local != tip and await repository.is_ancestor(local, tip))
            if is_behind and not await self.in_use_at():
                self._drop_stale_locks()
                await repository.move_branch(self.name, tip, local)
        except GitError as error:
            log.warning("The local %s is behind the remote's: %s", self.name, error)

    async def reset(self) -> Reset | None:
        """Start again from the base, and keep the old tip. None if the branch holds nothing that the base lacks."""
        repository = self._repository
        await repository.fetch()
        base, old = await repository.tips()
        if old is None or await repository.is_ancestor(old, base):
            return None
        await self.require_free()
        kept_as = f"{self.name}-before-{datetime.now(UTC):%Y%m%d-%H%M%S}"
        await repository.move_branch(kept_as, old, None)
        await repository.push(old, kept_as)
        # A remote's branch is never forced, so there a commit with the base's files is added instead.
        new = await with_parents(repository, base, [old, base]) if repository.spec.remote else base
        await self.prepare(new)
        await self.advance(new, old)
        return Reset(old, new, kept_as)

    def _drop_stale_locks(self) -> None:
        for ref in (f"refs/heads/{self.name}", self._permit):
            lock = self._repository.common_dir / f"{ref}.lock"
            with suppress(OSError):
                if time.time() - lock.stat().st_mtime > _STALE_LOCK_SECONDS:
                    lock.unlink()
