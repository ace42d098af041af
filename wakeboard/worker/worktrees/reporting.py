"""Telling the server what a run has left on its card's branch, or why its work is not there."""

import logging
from collections.abc import Awaitable, Callable
from functools import partial

from wakeboard.client import AsyncClient, Refusal
from wakeboard.client.changes import PATCH_CHARACTERS, Change, FileChange
from wakeboard.worker.lease import persist
from wakeboard.worker.run import Run
from wakeboard.worker.worktrees.card_tree import CardTree
from wakeboard.worker.worktrees.checking import check_commit
from wakeboard.worker.worktrees.git import split_paths
from wakeboard.worker.worktrees.newest import despite_outages
from wakeboard.worker.worktrees.repository import Repository

log = logging.getLogger(__name__)
_PATCH_BYTES = PATCH_CHARACTERS * 4 + 4  # More than is sent, in any script, so that the client knows it for cut.


class Reporter:
    def __init__(self, client: AsyncClient, run: Run, card_id: str) -> None:
        self._changes, self._run, self._ids = client.changes, run, (card_id, run.session.id)

    async def change(self, tree: CardTree) -> None:
        repository, record = tree.repository, tree.record
        await despite_outages(partial(repository.push, record.head, tree.branch))
        diff = ["diff-tree", "-r", record.base, record.head]
        # Without renames, so that a file that is moved out of a gated card's scope shows under both names.
        counts = split_paths(await repository.git(*diff, "--no-renames", "--numstat", "-z"))
        report = partial(
            self._changes.report,
            *self._ids,
            base=record.base,
            head=record.head,
            files=[_file_change(*entry.split("\t", 2)) for entry in counts],
            patch=await repository.git(*diff, "--find-renames", "--patch", limit=_PATCH_BYTES) + "\n" * bool(counts),
            left_out=record.left_out,
            needs_approval=repository.spec.approve,
        )
        await self._send(report)

    async def failure(self, problem: str, *, fixable: bool) -> None:
        self._run.output.program_line(f"[wakeboard] Its work is not committed. {problem}")
        await self._send(partial(self._changes.report_failure, *self._ids, problem, fixable=fixable))

    async def check(self, repository: Repository, head: str) -> None:
        result = await check_commit(repository, head)
        await self._send(
            partial(self._changes.report_check, *self._ids, head, passed=result.passed, output=result.output)
        )

    async def _send(self, call: Callable[[], Awaitable[Change | Refusal]]) -> None:
        if isinstance(reply := await persist(call), Refusal):
            log.warning("The server did not take the report on %s: %s", self._ids[0], reply.message)


def _file_change(added: str, removed: str, path: str) -> FileChange:
    return FileChange(path) if added == "-" else FileChange(path, int(added), int(removed))
