"""The newest code: where cards start, and what a run that has no worktree of its own reads."""

import asyncio
from collections.abc import Awaitable, Callable

from wakeboard.worker.worktrees.aside import keep_what_is_new
from wakeboard.worker.worktrees.card_trees import Start
from wakeboard.worker.worktrees.git import GitError
from wakeboard.worker.worktrees.locks import locked
from wakeboard.worker.worktrees.merging import Conflicted, starting_point
from wakeboard.worker.worktrees.repository import Repository
from wakeboard.worker.worktrees.status import is_clean
from wakeboard.worker.worktrees.working_copy import WorkingCopy

_PAUSES_SECONDS = (1, 5, 20)


async def despite_outages(call: Callable[[], Awaitable[None]]) -> None:
    """For a fetch or a push, so that a moment without the network does not park a card."""
    for pause in _PAUSES_SECONDS:
        try:
            return await call()
        except GitError:
            await asyncio.sleep(pause)
    return await call()


async def newest_start(repository: Repository, *, fetch: bool = True) -> Start:
    if fetch:
        await despite_outages(repository.fetch)
    point = await starting_point(repository, *await repository.tips())
    return Start(point.ours, unmerged=point.theirs) if isinstance(point, Conflicted) else Start(point.commit)


async def newest_checkout(repository: Repository) -> WorkingCopy:
    """One for all who only read. Its path is fixed, since a coding CLI resumes a conversation by its folder."""
    copy = WorkingCopy(repository, "newest")
    async with locked(repository.home / "locks" / copy.name):
        commit = (await newest_start(repository)).newest
        if not await is_clean(copy, commit):
            await keep_what_is_new(copy, None, "worktree-newest")
            await copy.reset(commit)
            await copy.fill_submodules()
    return copy
