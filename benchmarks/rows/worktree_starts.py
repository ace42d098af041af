"""From an assignment to the agent's first instruction in a worktree, against a checkout of the same repository.

The files have 10 kB each, ten to a folder. The agents run in the `workspace` sandbox, as `wakeboard init` has them.
The worker is idle before each sample, and has its spare worktrees. The checkout is `git worktree add` alone, with no
server, process or sandbox to start after it.
"""

import asyncio
import json
import os
import shutil
import subprocess
from pathlib import Path
from time import perf_counter, time

from benchmarks.contenders.base import Board
from benchmarks.contenders.wakeboard import COMMAND, Wakeboard, mutation
from benchmarks.harness.bench import Bench
from benchmarks.harness.checks import expect
from benchmarks.harness.load import fresh_title
from benchmarks.harness.processes import Program
from benchmarks.harness.results import Line, Sample, Series
from wakeboard.worker.sandbox import working_bubblewrap

ORDER = 96
FILES = 10_000
FILE_BYTES = 10_000
FILES_A_FOLDER = 10
FILES_A_COMMIT = 10
AT_ONCE = 8
QUIET_SECONDS = 2.5
CANCEL = mutation("cancelCard", "CardChanged", "card { id }")


def git(folder: Path, *arguments: str | Path) -> str:
    command = ["git", "-c", "user.name=bench", "-c", "user.email=bench@localhost", "-c", "gc.auto=0", *arguments]
    return subprocess.check_output(command, cwd=folder, env={"PATH": os.environ["PATH"]}, text=True).strip()


def file_at(checkout: Path, number: int) -> Path:
    folder = number // FILES_A_FOLDER
    return checkout / f"package{folder // 30}/module{folder}/file{number}.py"


def new_repository(checkout: Path, files: int) -> None:
    for number in range(files):
        path = file_at(checkout, number)
        path.parent.mkdir(parents=True, exist_ok=True)
        lines = (f"    value_{line} = compute({number}, {line * number % 977}, name='part')\n" for line in range(300))
        path.write_text("".join(lines)[:FILE_BYTES])
    git(checkout, "init", "--quiet", "--initial-branch=main")
    git(checkout, "add", "--all")
    git(checkout, "commit", "--quiet", "--message", "Begin")
    git(checkout, "gc", "--quiet")


class Trial:
    def __init__(self, server: Wakeboard, board: Board, files: int) -> None:
        self.server, self.board = server, board
        self.checkout, self.data = server.home / "repo", server.home / "worker"
        new_repository(self.checkout, files)

    def start_worker(self, *, setup: str | None) -> Program:
        server = self.server
        # It says which card it has only if it stands in a worktree with the project's files.
        script = f'test -f .git -a -f {file_at(Path(), 1)} && echo "$WAKEBOARD_CARD_ID" > "$0" && exec sleep 600'
        pipe = json.dumps(str(server.home / "starts"))
        runner = (
            f'kind = "command", argv = ["sh", "-c", {json.dumps(script)}, {pipe}], cwd = "repo", writable = [{pipe}]'
        )
        runner += ', workspace = "git-worktree", sandbox = "workspace"'
        table = '[[repositories]]\npath = "repo"\nbase = "main"\n' + (f'setup = "{setup}"\n' if setup else "")
        team = server.home / "team.toml"
        team.write_text(
            table + "".join(f'[[agents]]\nname = "{n}"\nrunner = {{ {runner} }}\n' for n in self.board.members)
        )
        folders = [Path(shutil.which("git") or "git").parent, working_bubblewrap().parent, os.defpath]
        env = {"WAKEBOARD_URL": server.url, "WAKEBOARD_TOKEN": server.token, "PATH": ":".join(map(str, folders))}
        self.worker = Program([*COMMAND, "worker", team, f"--data={self.data}"], server.home, env, "worker.log")
        return self.worker

    async def until_idle(self) -> None:
        tip = git(self.checkout, "rev-parse", "main")
        while True:
            self.worker.check_alive()
            await asyncio.sleep(0.2)
            try:
                spares = [(path.read_text(), path.stat().st_mtime) for path in self.data.glob("worktrees/*/spares/*")]
            except FileNotFoundError:
                continue
            are_ready = all(commit == tip and time() - changed > QUIET_SECONDS for commit, changed in spares)
            if are_ready and len(spares) >= AT_ONCE and not any(self.data.glob("worktrees/*/cards/*")):
                return

    async def checkout_ms(self) -> float:
        await self.until_idle()
        folder = self.server.home / "plain"
        began = perf_counter()
        git(self.checkout, "worktree", "add", "--quiet", "--detach", folder)
        elapsed = perf_counter() - began
        git(self.checkout, "worktree", "remove", folder)
        return elapsed * 1000

    async def start_ms(self, count: int, *, after_a_commit: bool = False) -> float:
        """Until the last of `count` agents has started."""
        server, board = self.server, self.board
        await self.until_idle()
        async with server.connections(1) as (connection,):
            cards = [await server.create(connection, board, fresh_title()) for _ in range(count)]
            starts = [server.stopwatch.start_of(card) for card in cards]
            if after_a_commit:
                for number in range(FILES_A_COMMIT):
                    file_at(self.checkout, number).write_text(fresh_title())
                git(self.checkout, "commit", "--quiet", "--all", "--message", "Move on")
            sent = perf_counter()
            for card, member in zip(cards, board.members, strict=False):
                await server.assign(connection, board, card, member)
            elapsed = max(await asyncio.gather(*starts)) - sent
        async with server.connections(1) as (connection,):
            for card in cards:
                await server.mutate(connection, CANCEL, cardId=card, reason="Timed")
        expect(server.stopwatch.unexpected, [])
        return elapsed * 1000


async def run(bench: Bench) -> list[Line]:
    checkout = Series("git worktree add")
    one, behind, several, with_setup = (Series(Wakeboard.name) for _ in range(4))
    files = bench.size(FILES)
    async with bench.fresh(Wakeboard(bench)) as server, server.awake(), asyncio.timeout(900):
        trial = Trial(server, await server.new_board(members=AT_ONCE), files)
        turns = [
            (None, checkout, trial.checkout_ms),
            (None, one, lambda: trial.start_ms(1)),
            (None, behind, lambda: trial.start_ms(1, after_a_commit=True)),
            (None, several, lambda: trial.start_ms(AT_ONCE)),
            ("true", with_setup, lambda: trial.start_ms(1)),
        ]
        for setup in (None, "true"):
            worker = trial.start_worker(setup=setup)
            try:
                await trial.start_ms(1)  # Unrecorded, since a worker's first run loads code and fills caches.
                for _ in range(bench.options.rounds):
                    for _, series, turn in (each for each in turns if each[0] == setup):
                        series.samples.append(Sample(await turn()))
                await trial.until_idle()
            finally:
                await worker.stop()
    return [
        Line(
            f"assignment to the first instruction in a worktree of {files:,} files", "ms", one, checkout, at_most=1 / 8
        ),
        Line(f"the same, just after a commit to {FILES_A_COMMIT} files", "ms", behind, checkout),
        Line("the same, with a `setup` that does nothing", "ms", with_setup, checkout),
        Line(f"{AT_ONCE} such cards at once, until the last has started", "ms", several, checkout, at_most=2),
    ]
