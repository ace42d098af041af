"""Finished cards in a real repository, handed in as any gateway would, for a real worker's queue to land."""

import os
import subprocess
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from tests.support.repositories import git, new_repository
from tests.support.waiting import eventually
from tests.support.worktrees import opened_repository
from wakeboard.client import accepted
from wakeboard.client.changes import FileChange
from wakeboard.worker.worktrees.merging import Conflicted, starting_point
from wakeboard.worker.worktrees.queue_names import queue_name

LAND = "wakeboard/landed"
# It fails if there is a file named `bad`, or if `left` and `right` meet.
CHECK = "echo checking; ! test -e bad && ! { test -e left && test -e right; }"


class Landed(NamedTuple):
    card_id: str
    commit: str


def passes(files):
    return "bad" not in files and not {"left", "right"} <= set(files)


def new_project(folder):
    checkout = new_repository(folder)
    git(checkout, "branch", "--move", "main")
    git(checkout, "config", "core.logAllRefUpdates", "always")
    return checkout


def commit_files(checkout, parent, files, *more_parents):
    """A commit on top of `parent`, made without touching the checkout. A file's text is None to delete it."""
    env = {"PATH": os.environ["PATH"], "GIT_INDEX_FILE": str(Path(checkout, ".git", "test-index"))}

    def run(*arguments, text=""):
        return subprocess.check_output(["git", "-C", checkout, *arguments], input=text, env=env, text=True).strip()

    run("read-tree", parent)
    for name, text in files.items():
        entry = f"0 {'0' * 40}" if text is None else f"100644 {run('hash-object', '-w', '--stdin', text=text)}"
        run("update-index", "--index-info", text=f"{entry}\t{name}\n")
    parents = [word for each in (parent, *more_parents) for word in ("-p", each)]
    return git(checkout, "commit-tree", *parents, "-m", "Work", run("write-tree"))


def positions_of_branch(repository):
    """Every commit that the branch has stood at, oldest first."""
    if not git(repository, "branch", "--list", LAND):
        return []
    return git(repository, "reflog", "--format=%H", LAND).split()[::-1]


def landed_commits(repository):
    """The cards' commits on the branch, oldest first."""
    if not git(repository, "branch", "--list", LAND):
        return []
    listed = git(repository, "log", "--reverse", "--format=%(trailers:key=Wakeboard-Card,valueonly,separator=) %H", LAND)  # fmt: skip # noqa: E501
    return [Landed(*line.split()) for line in listed.splitlines() if len(line.split()) == 2]


class Project:
    """A crew's repository. By default its agent, `coder`, has no runner, and `hand_in` does the work."""

    def __init__(self, crew, checkout, *, origin=None, **settings):
        self.crew, self.client, self.checkout, self.origin = crew, crew.client, checkout, origin or checkout
        self.settings = {"base": "main", "land": LAND, "check": CHECK} | ({"remote": "origin"} if origin else {})
        self.settings |= settings

    async def apply(self, coder=None, *others, **sections):
        # A team with no runner at all needs the sandbox for its check, which not every machine has.
        idle = {"name": "idle", "runner": {"kind": "command", "argv": ["true"]}}
        table = {"path": str(self.checkout), **self.settings}
        await self.crew.apply(coder or {"name": "coder"}, idle, *others, repositories=[table], **sections)
        with self._opened() as repository:
            self.queue = await queue_name(repository)
        return self

    def _opened(self):
        return opened_repository(self.checkout, self.crew.folder / "gateway", **self.settings)

    async def hand_in(self, files, card_id=None, *, on=None, **fields):
        """Do a card's run, which leaves these files. Without `card_id` it is a new card. Returns its id."""
        card_id = card_id or await self.crew.add("coder", ", ".join(files), **fields)

        async def woken():
            return (await self.client.board.card(card_id)).woken_session_id

        session_id, branch = await eventually(woken), f"wakeboard/{card_id}"
        accepted(await self.client.sessions.start(session_id))
        accepted(await self.client.changes.open(card_id, session_id, branch, queue=self.queue, checks=True))
        base, *merged = [on] if on else await self._start()
        head = commit_files(self.checkout, base, files, *merged)
        git(self.checkout, "update-ref", f"refs/heads/{branch}", head)
        if self.origin != self.checkout:
            git(self.checkout, "push", "--quiet", "--force", "origin", branch)
        accepted(await self.client.board.update(card_id, "DONE", "Finished"))
        changed = [FileChange(name, 1, 0) for name in files]
        accepted(await self.client.changes.report(card_id, session_id, base=base, head=head, files=changed, patch=""))
        await self.client.sessions.end(session_id)
        return card_id

    async def _start(self):
        with self._opened() as repository:
            await repository.fetch()
            start = await starting_point(repository, *await repository.tips())
        return [start.ours, start.theirs] if isinstance(start, Conflicted) else [start.commit]

    async def change(self, card_id, holds):
        """The card's change, once `holds` is true of it."""

        async def check():
            change = await self.client.changes.diff(card_id)
            return holds(change) and change

        return await eventually(check)

    async def landed(self, *card_ids):
        for card_id in card_ids:
            await self.crew.card(card_id, "DONE")

    async def sent_back(self, card_id):
        return await self.change(card_id, lambda change: change.sent_back)

    async def held(self, reason):
        async def check():
            queue = await self.client.landing.get(self.queue)
            return (queue.held and queue.held.reason) == reason and queue

        return await eventually(check)

    def commit_to_base(self, files):
        """As the user would, in their checkout."""
        git(self.checkout, "merge", "--quiet", "--ff-only", commit_files(self.checkout, "main", files))

    def files(self, commit=LAND):
        return set(git(self.origin, "ls-tree", "--name-only", commit).split()) - {"shared.txt"}

    def positions(self):
        return positions_of_branch(self.origin)

    def history(self):
        return landed_commits(self.origin)

    async def assert_sound(self, *card_ids):
        """Exactly these cards have landed, once each, and the branch has only moved forward, to commits that pass."""
        history, positions = self.history(), self.positions()
        assert sorted(each.card_id for each in history) == sorted(card_ids)
        for card_id, commit in history:
            assert (await self.client.changes.get(card_id)).landed_as == commit
        assert [position for position in positions if not passes(self.files(position))] == []
        for older, newer in pairwise(positions):
            assert git(self.origin, "merge-base", older, newer) == older
