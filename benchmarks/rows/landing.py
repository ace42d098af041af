"""Twenty finished cards land through a real worker's queue, with a check that takes 5 s.

They are compared with one check a card: the same worker and queue, given each card only when the last has landed. Times
run from the first approval, which lets cards into the queue, until every card is done or sent back.
`--small` lands three cards with a check of 0.2 s.
"""

import asyncio
import json
import os
import subprocess
from pathlib import Path
from time import perf_counter

from benchmarks.contenders.wakeboard import COMMAND, Wakeboard
from benchmarks.harness.bench import Bench
from benchmarks.harness.checks import expect
from benchmarks.harness.processes import Program
from benchmarks.harness.results import Line, Sample, Series
from wakeboard.client import AsyncClient, accepted

ORDER = 97
LAND = "wakeboard/landed"
# The agent of each card leaves a file named for the card's title, and finishes it.
AGENT = """
import os, pathlib
from wakeboard.client import Client
client, card_id = Client(), os.environ["WAKEBOARD_CARD_ID"]
pathlib.Path(client.board.card(card_id).title).write_text(card_id)
client.board.update(card_id, "DONE", "Finished")
"""


def git(folder: Path, *arguments: str) -> str:
    identity = ["-c", "user.name=Bench", "-c", "user.email=bench@localhost"]
    env = {"PATH": os.environ["PATH"]}
    return subprocess.check_output(["git", "-C", str(folder), *identity, *arguments], env=env, text=True)


class Project:
    def __init__(self, client: AsyncClient, worker: Program, checkout: Path) -> None:
        self._client, self._worker, self._checkout = client, worker, checkout
        self._count = 0

    async def time_landing(self, cards: int, *, bad: int | None = None, one_by_one: bool = False) -> float:
        """`bad` is the place of the card that fails the check."""
        self._count += 1
        titles = ["bad" if place == bad else f"file-{self._count}-{place}" for place in range(cards)]
        ids = [accepted(await self._client.board.create(title, assignee="coder")).card.id for title in titles]
        heads = [await self._head_once(card_id, "APPROVAL") for card_id in ids]
        began = perf_counter()
        for start in range(0, cards, size := 1 if one_by_one else cards):
            batch = slice(start, start + size)
            await self._approve_together(ids[batch], heads[batch])
            for card_id, title in zip(ids[batch], titles[batch], strict=True):
                await (self._give_up(card_id) if title == "bad" else self._head_once(card_id, "LANDED"))
        seconds = perf_counter() - began
        landed = git(self._checkout, "ls-tree", "--name-only", LAND).split()
        expect([title for title in titles if title in landed], [title for title in titles if title != "bad"])
        return seconds

    async def _approve_together(self, ids: list[str], heads: list[str]) -> None:
        """With the worker frozen, so that it finds them all waiting, as it would after a long check."""
        self._worker.freeze()
        try:
            for card_id, head in zip(ids, heads, strict=True):
                accepted(await self._client.changes.approve(card_id, head))
        finally:
            self._worker.thaw()

    async def _head_once(self, card_id: str, state: str) -> str:
        while not ((change := await self._client.changes.get(card_id)) and change.state == state):
            self._worker.check_alive()
            await asyncio.sleep(0.05)
        return change.head or ""

    async def _give_up(self, card_id: str) -> None:
        while (card := await self._client.board.card(card_id)) and card.wake_count < 2:
            self._worker.check_alive()
            await asyncio.sleep(0.05)
        accepted(await self._client.board.cancel(card_id, "It fails the check."))


def write_team(folder: Path, checkout: Path, check_seconds: float) -> Path:
    argv = json.dumps([COMMAND[0], "-c", AGENT])
    runner = f'kind = "command", argv = {argv}, cwd = "{checkout}", workspace = "git-worktree"'
    table = f'path = "{checkout}"\nland = "{LAND}"\napprove = true\ncheck = "sleep {check_seconds}; ! test -e bad"\n'
    team = folder / "team.toml"
    team.write_text(f'[[agents]]\nname = "coder"\nrunner = {{ {runner} }}\n[[repositories]]\n{table}')
    return team


async def run(bench: Bench) -> list[Line]:
    cards, check_seconds = (3, 0.2) if bench.options.small else (20, 5)
    good, with_bad, singly = Series(Wakeboard.name), Series(Wakeboard.name), Series("one check a card")
    checkout = bench.new_folder()
    git(checkout, "init", "--quiet")
    git(checkout, "commit", "--quiet", "--allow-empty", "--message", "Begin")
    async with bench.fresh(Wakeboard(bench)) as server, server.awake(), AsyncClient(server.url, server.token) as client:
        accepted(await client.team.create("lead", ceo=True))
        accepted(await client.team.create("coder"))
        env = {"WAKEBOARD_URL": server.url, "WAKEBOARD_TOKEN": server.token}
        team = write_team(server.home, checkout, check_seconds)
        worker = Program([*COMMAND, "worker", team, f"--data={server.home / 'worker'}"], server.home, env, "worker.log")
        try:
            project = Project(client, worker, checkout)
            for number in range(bench.options.rounds):
                bad = (cards // 2 + 7 * number) % cards  # The number of checks depends on its place.
                for series, options in ((good, {}), (with_bad, {"bad": bad}), (singly, {"one_by_one": True})):
                    async with asyncio.timeout(cards * (check_seconds + 10) + 60):
                        series.samples.append(Sample(cards / await project.time_landing(cards, **options) * 60))
        finally:
            await worker.stop()
    work = f"{cards} finished cards land, with a {check_seconds:g} s check"
    return [
        Line(work, "cards/min", good, singly, at_least=6),
        Line(f"{work} and one bad card", "cards/min", with_bad, singly, at_least=2),
    ]
