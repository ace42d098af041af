"""A git worktree and a branch for each card, so that several agents can work in one repository."""

import asyncio
import logging
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import partial
from pathlib import Path
from weakref import WeakValueDictionary

from wakeboard.client import AsyncClient, ClientError
from wakeboard.team.runners import LocalRunner
from wakeboard.worker.git import Git, branch_of
from wakeboard.worker.lease import persist
from wakeboard.worker.run import Run, RunFailed
from wakeboard.worker.sandbox import Worktree

log = logging.getLogger(__name__)


class Workspaces:
    def __init__(self) -> None:
        # One for each repository, since git fails rather than waits on its own locks, and one for each branch.
        self._locks: WeakValueDictionary[Path | str, asyncio.Lock] = WeakValueDictionary()

    def _lock(self, name: Path | str) -> asyncio.Lock:
        return self._locks.setdefault(name, asyncio.Lock())

    @asynccontextmanager
    async def enter(self, run: Run) -> AsyncIterator[None]:
        """Move the run into its worktree, if it is to have one, and afterwards commit what it left there."""
        spec, session = run.agent.runner, run.session
        # A delegated task takes its session's name. A digest has neither and stays in the checkout, where it can merge.
        subject = session.id if session.parent_id else session.card_id
        if not (isinstance(spec, LocalRunner) and spec.workspace == "git-worktree" and subject):
            yield
            return
        git = Git(run)
        root = Path(await git(run.cwd, "rev-parse", "--show-toplevel"))
        if session.cause == "REVIEW":
            await self._open_for_review(run, git, root, subject)
            yield
            return
        # A card can be handed on before its last run has exited.
        async with self._lock(branch_of(subject)):
            tree = await self._open_for_work(run, git, root, subject)
            try:
                yield
            finally:
                try:
                    async with self._lock(root):
                        if not run.lease.lapsed:  # Else the next run may be at work there, and commits it all.
                            await git.commit_all(tree, branch_of(subject), run.agent.name)
                except RunFailed as failure:
                    log.warning("%s", failure)
                    run.output.program_line(f"[wakeboard] Changes in {tree.folder} are not committed. {failure}")

    async def _open_for_work(self, run: Run, git: Git, root: Path, subject: str) -> Worktree:
        branch, has_card = branch_of(subject), subject == run.session.card_id
        blockers = await _finished_blockers(run, subject) if has_card else {}
        notes = ["Stay on this branch. Changes that you leave are committed to it when you stop."]
        async with self._lock(root):
            trees = await git.worktrees(root)
            tree = trees.get(branch) or await git.add_worktree(root, branch, subject)
            for blocker, author in blockers.items():
                notes += await git.bring_in(tree, branch_of(blocker), trees.get(branch_of(blocker)), author)
        if has_card and branch not in trees:
            await _announce(run, subject, f"The work on this card is on the git branch {branch}, in {tree.folder}.")
        _move(run, root, tree, branch, notes)
        return tree

    async def _open_for_review(self, run: Run, git: Git, root: Path, card_id: str) -> None:
        """Work that was done elsewhere has no worktree here, and a new, empty one would only mislead."""
        branch = branch_of(card_id)
        async with self._lock(root):
            if tree := (await git.worktrees(root)).get(branch):
                await git.commit_all(tree, branch, "wakeboard")  # The run that submitted it may not have exited yet.
                _move(run, root, tree, branch, ["It holds the work to review. Change nothing."])


def _move(run: Run, root: Path, tree: Worktree, branch: str, notes: list[str]) -> None:
    run.cwd, run.worktree, run.branch = tree.folder / run.cwd.relative_to(root), tree, branch
    run.cwd.mkdir(parents=True, exist_ok=True)
    run.env |= {"WAKEBOARD_BRANCH": branch}
    run.task += f"\n\nYou are in a git worktree on the branch {branch}. " + " ".join(notes)


async def _finished_blockers(run: Run, card_id: str) -> dict[str, str]:
    """Each completed card that this one waited on, with who did it. A worker's own key need not read boards."""
    async with AsyncClient(run.url, run.token) as client:
        card = await persist(partial(client.board.card, card_id))
        reads = (persist(partial(client.board.card, blocker)) for blocker in (card.blockers if card else []))
        blockers = await asyncio.gather(*reads)
    return {b.id: b.assignee or "wakeboard" for b in blockers if b and b.outcome == "COMPLETED"}


async def _announce(run: Run, card_id: str, text: str) -> None:
    """On the card, where people and reviewers on any machine see it."""
    async with AsyncClient(run.url, run.token) as client:
        try:
            await client.board.comment(card_id, text)
        except ClientError as error:
            run.output.program_line(f"[wakeboard] Cannot name the branch on the card: {error}")
