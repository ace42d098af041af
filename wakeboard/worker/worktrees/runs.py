"""A run's stay in a worktree: what is done before its agent starts, and after it has stopped."""

import asyncio
from collections.abc import AsyncIterator, Coroutine
from contextlib import AbstractAsyncContextManager, asynccontextmanager, nullcontext, suppress
from dataclasses import replace
from functools import partial
from typing import Any

from wakeboard.client import AsyncClient, ClientError, Refusal
from wakeboard.client.changes import Change
from wakeboard.client.link import backoff
from wakeboard.errors import UserError
from wakeboard.repositories import checkout_of
from wakeboard.team.runners import CliRunner, LocalRunner
from wakeboard.worker.lease import persist
from wakeboard.worker.run import Run, RunFailed
from wakeboard.worker.worktrees.card_tree import CardTree, named
from wakeboard.worker.worktrees.card_trees import Start, leftover_message
from wakeboard.worker.worktrees.git import GitError
from wakeboard.worker.worktrees.keeper import Keeper
from wakeboard.worker.worktrees.links import link_of
from wakeboard.worker.worktrees.newest import despite_outages, newest_checkout, newest_start
from wakeboard.worker.worktrees.placing import place, setup_note
from wakeboard.worker.worktrees.planning import plan_for_card
from wakeboard.worker.worktrees.queue_names import queue_name
from wakeboard.worker.worktrees.reporting import Reporter
from wakeboard.worker.worktrees.repositories import Repositories
from wakeboard.worker.worktrees.repository import FETCHED, Repository, branch_of

_BEFORE = "query($id: ID!, $session: ID!) { card(id: $id) { title blockers } session(id: $session) { wakeReason } }"
_AFTER = "query($id: ID!) { card(id: $id) { title note gate { stage } change { handedInAt } } }"


class Worktrees:
    def __init__(self, client: AsyncClient, repositories: Repositories) -> None:
        self._client, self._repositories = client, repositories
        self._keepers: dict[Repository, Keeper] = {}
        self._in_use: dict[str, CardTree] = {}  # By the session whose run is there.

    async def keep(self) -> None:
        """Look after each repository's worktrees, until cancelled."""
        await asyncio.gather(*(self._keeper(repository).run() for repository in self._repositories))
        await asyncio.Event().wait()

    def _keeper(self, repository: Repository) -> Keeper:
        if repository not in self._keepers:
            self._keepers[repository] = Keeper(self._client, repository)
        return self._keepers[repository]

    @asynccontextmanager
    async def enter(self, run: Run) -> AsyncIterator[None]:
        """Move the run into a worktree, if it is to have one, and afterwards commit and report what it left there."""
        try:
            async with self._stay(run):
                yield
        except GitError as error:
            raise RunFailed("workspace_failed", str(error)) from None

    def _stay(self, run: Run) -> AbstractAsyncContextManager[None]:
        spec, session = run.agent.runner, run.session
        if (
            isinstance(spec, LocalRunner)
            and spec.workspace == "git-worktree"
            and (session.parent_id or session.card_id)
        ):
            keeper = self._keeper(self._repositories.at(run.cwd))
            if session.parent_id or not session.card_id:
                return self._delegate(run, keeper)
            return (self._review if session.cause == "REVIEW" else self._work)(run, keeper, session.card_id)
        if isinstance(spec, CliRunner) and checkout_of(run.cwd) and self._repositories.at(run.cwd).spec.land:
            keeper = self._keeper(self._repositories.at(run.cwd))
            if session.cause == "REVIEW" and session.card_id:
                return self._review(run, keeper, session.card_id)
            return self._read(run, keeper)
        return nullcontext()

    @asynccontextmanager
    async def _work(self, run: Run, keeper: Keeper, card_id: str) -> AsyncIterator[None]:
        reporter = Reporter(self._client, run, card_id)
        # With the session's token, since a worker's own key need not read boards.
        async with keeper.trees.hold(card_id), AsyncClient(run.url, run.token, retries=0) as reader:
            title, opened = "", list[Change]()

            async def plan() -> Start:
                nonlocal title
                read = persist(partial(reader.execute, _BEFORE, {"id": card_id, "session": run.session.id}))
                start, before = await asyncio.gather(newest_start(keeper.trees.repository), read)
                opened.append(await self._open_change(run, keeper.trees.repository, card_id))
                title, blockers = before["card"]["title"], before["card"]["blockers"]
                is_a_fire = run.session.cause == "SCHEDULE" and not before["session"]["wakeReason"]
                start = replace(start, afresh=is_a_fire)
                return await plan_for_card(keeper.trees, reader, opened[0], start, blockers, self._repositories)

            try:
                with keeper.starting():
                    tree = await keeper.trees.open(card_id, plan)
            except (UserError, OSError) as error:
                if opened:
                    await reporter.failure(str(error), fixable=False)
                raise GitError(str(error)) from None
            is_first = not opened[0].head and not opened[0].problem
            announcing = asyncio.create_task(_announce(run, reader, tree) if is_first else asyncio.sleep(0))
            try:
                async with self._running(run, tree):
                    yield
            finally:
                if not run.lease.lapsed:  # Else the card's next run may be at work, and that one commits it all.
                    await _despite_a_stop(self._finish(run, reader, reporter, tree, title, announcing))
                announcing.cancel()
                keeper.wake()

    async def _open_change(self, run: Run, repository: Repository, card_id: str) -> Change:
        call = partial(
            self._client.changes.open,
            card_id,
            run.session.id,
            branch_of(card_id),
            queue=await queue_name(repository),
            checks=bool(repository.spec.check),
        )
        pauses = backoff()
        while isinstance(reply := await persist(call), Refusal):
            if reply.code != "still_stopping":
                raise RunFailed(reply.code, reply.message)
            await asyncio.sleep(next(pauses))
        return reply

    @asynccontextmanager
    async def _running(self, run: Run, tree: CardTree) -> AsyncIterator[None]:
        where = f"You are in a git worktree on the branch {tree.branch}. Stay on this branch."
        notes = [f"{where} Changes that you leave are committed to it when you stop."]
        notes += await tree.begin_run(run.agent.name)
        if tree.record.left_out:
            notes.append(f"These files are here, but are not committed and will not be: {named(tree.record.left_out)}.")
        notes.append(setup_note(await tree.set_up()))
        place(run, tree.copy, notes, branch=tree.branch)
        self._in_use[run.session.id] = tree
        try:
            yield
        finally:
            del self._in_use[run.session.id]

    async def _finish(
        self, run: Run, reader: AsyncClient, reporter: Reporter, tree: CardTree, title: str, first: asyncio.Task[None]
    ) -> None:
        await first
        card_id, card = tree.record.subject, None
        with suppress(ClientError):  # The session may have been ended, and its token with it.
            card = (await persist(partial(reader.execute, _AFTER, {"id": card_id})))["card"]
        card = card or {"title": title, "note": None, "gate": None, "change": None}
        in_review = bool(card["gate"] and card["gate"]["stage"] == "IN_REVIEW")
        handed_in = in_review or bool(card["change"] and card["change"]["handedInAt"])
        parts = [card["title"], card["note"] if handed_in else None, f"Wakeboard-Card: {card_id}"]
        try:
            await tree.save("\n\n".join(part.strip() for part in parts if part), handed_in=handed_in)
            if tree.problems:
                await reporter.failure(" ".join(tree.problems), fixable=True)
                return
            await reporter.change(tree)
        except (UserError, OSError) as error:
            await reporter.failure(str(error), fixable=False)
            return
        if in_review and tree.repository.spec.check:
            await reporter.check(tree.repository, tree.record.head)

    @asynccontextmanager
    async def _delegate(self, run: Run, keeper: Keeper) -> AsyncIterator[None]:
        trees, subject = keeper.trees, run.session.id

        async def plan() -> Start:
            parent = self._in_use.get(run.session.parent_id or "")
            if parent and parent.repository is trees.repository:
                return Start(await parent.snapshot())
            start = await newest_start(keeper.trees.repository)
            return Start(await _work_on(trees.repository, run.session.card_id) or start.newest)

        async def finish() -> None:
            await tree.save(leftover_message(subject), handed_in=True)
            record = tree.record
            await despite_outages(partial(trees.repository.push, record.head, tree.branch))
            run.postscript = f"\nIts changes are on the git branch {tree.branch}, after the commit {record.base[:12]}."
            if tree.problems or record.left_out:
                lacks = [*tree.problems, f"Not committed: {named(record.left_out)}." * bool(record.left_out)]
                run.postscript += f" `wakeboard kept list` shows what is not there. {' '.join(lacks)}".rstrip()

        async with trees.hold(subject):
            with keeper.starting():
                tree = await trees.open(subject, plan)
            try:
                async with self._running(run, tree):
                    yield
            finally:
                if not run.lease.lapsed:
                    await _despite_a_stop(finish())
                keeper.wake()

    @asynccontextmanager
    async def _review(self, run: Run, keeper: Keeper, card_id: str) -> AsyncIterator[None]:
        """Each reviewer has a worktree of its own, so none can change the work or what another sees of it."""
        repository = keeper.trees.repository
        await despite_outages(repository.fetch)
        status = (await persist(partial(self._client.changes.of, [card_id]))).get(card_id)
        commit = await repository.commit(status.head) if status and status.head else await _work_on(repository, card_id)
        if not commit:  # The work was done elsewhere, and an empty worktree would only mislead.
            async with self._read(run, keeper) if repository.spec.land else nullcontext():
                yield
            return
        async with keeper.trees.borrow(run.session.id, commit) as copy:
            where = f"You are in a git worktree with the work to review, from {branch_of(card_id)}. Change nothing."
            place(run, copy, [where, setup_note(await copy.set_up())], branch=branch_of(card_id))
            yield
        keeper.wake()

    @asynccontextmanager
    async def _read(self, run: Run, keeper: Keeper) -> AsyncIterator[None]:
        land = keeper.trees.repository.spec.land
        note = f"You are in a read-only checkout of the newest code, with all that has landed on {land}."
        place(run, await newest_checkout(keeper.trees.repository), [note], branch=None, read_only=True)
        yield


async def _work_on(repository: Repository, card_id: str | None) -> str | None:
    if not card_id:
        return None
    branch = branch_of(card_id)
    return next(filter(None, await repository.commits(f"refs/heads/{branch}", f"{FETCHED}/{branch}")), None)


async def _despite_a_stop(work: Coroutine[Any, Any, None]) -> None:
    """A stop can come while the work is being saved, and that must still be finished. A second stop ends it."""
    task = asyncio.create_task(work)
    try:
        await asyncio.shield(task)
    except asyncio.CancelledError:
        await task
        raise


async def _announce(run: Run, reader: AsyncClient, tree: CardTree) -> None:
    """On the card, where people and reviewers on any machine see it."""
    link = link_of(tree.repository, tree.record.subject)
    try:
        await reader.board.comment(
            tree.record.subject, f"The work on this card is on the git branch {tree.branch}, in {link}."
        )
    except ClientError as error:
        run.output.program_line(f"[wakeboard] Cannot name the branch on the card: {error}")
