"""`scripts/bench [ROW ...]`: the table goes to standard output, progress to standard error."""

import argparse
import asyncio
import gc
import importlib
import resource
import signal
import sys
import tempfile
import time
from contextlib import AsyncExitStack, suppress
from importlib.metadata import version
from pathlib import Path

import uvloop

from benchmarks import rows
from benchmarks.harness import report
from benchmarks.harness.bench import Bench, Options
from benchmarks.harness.results import Line, Series
from benchmarks.harness.storage import Storage
from wakeboard.services import local_services

OPEN_FILES = 16_384


def parse_arguments() -> tuple[list[str], Options]:
    known = rows.every()
    parser = argparse.ArgumentParser(prog="scripts/bench", description="Measure Wakeboard and its peers in turn.")
    parser.add_argument("rows", nargs="*", metavar="ROW", help=f"any of {', '.join(known)}")
    parser.add_argument("--rounds", type=int, default=Options.rounds, help="turns for each contender (%(default)s)")
    parser.add_argument("--seconds", type=float, default=Options.seconds, help="length of a turn (%(default)s)")
    parser.add_argument("--only-ours", action="store_true", help="leave the peers out")
    parser.add_argument("--small", action="store_true", help="shrink the large sizes, to try a row out")
    parser.add_argument("--verbose", action="store_true", help="print the traceback of each failure")
    arguments = vars(parser.parse_args())
    chosen = [name.replace("-", "_") for name in arguments.pop("rows")]
    if unknown := [name for name in chosen if name not in known]:
        parser.error(f"no row is called {unknown[0]}; choose from {', '.join(known)}")
    options = Options(**arguments)
    if not (1 <= options.rounds <= 100 and 0 < options.seconds <= 60):
        parser.error("--rounds must be from 1 to 100, and --seconds above 0 and at most 60")
    return chosen or rows.by_default(), options


async def run_row(bench: Bench, name: str) -> list[Line]:
    started = time.monotonic()
    try:
        lines: list[Line] = await importlib.import_module(f"benchmarks.rows.{name}").run(bench)
    except Exception as error:
        lines = [Line(name, "", Series("the row", failure=bench.explain(error)))]
    print(f"{name}, in {time.monotonic() - started:.0f} s", file=sys.stderr)
    for line in lines:
        print("   ", " | ".join(filter(None, report.cells(line))), file=sys.stderr)
    return lines


async def run(names: list[str], options: Options, folder: Path, storage: Storage) -> bool:
    """Prints what was measured, even if interrupted. True if nothing failed; a missed target is no failure."""
    lines: list[Line] = []
    finished = False
    async with AsyncExitStack() as cleanup:
        bench = Bench(options, folder, storage, cleanup)
        task = asyncio.current_task()
        assert task
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            asyncio.get_running_loop().add_signal_handler(number, task.cancel)
        with suppress(asyncio.CancelledError):
            for name in names:
                lines += await run_row(bench, name)
            finished = True
        versions = {"Wakeboard": version("wakeboard"), "Strawberry": version("strawberry-graphql"), **bench.versions}
        print(report.results(lines), end="\n\n")
        print(f"Median (lowest{report.DASH}highest) of {options.rounds} rounds of {options.seconds:g} s.")
        print("A figure without brackets was measured once.")
        if options.small:
            print("Sizes were shrunk with --small, so these figures say nothing of the targets.")
        print(f"Hardware: {report.hardware()}, shared by the server, PostgreSQL, Redis and the load generator.")
        print(f"Versions: {', '.join(f'{name} {number}' for name, number in versions.items())}.", end="\n\n")
        print(report.cpu_costs(lines), flush=True)
    return finished and not any(line.failed for line in lines)


def main() -> None:
    names, options = parse_arguments()
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    most = OPEN_FILES if hard == resource.RLIM_INFINITY else min(OPEN_FILES, hard)
    resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, most), hard))
    gc.freeze()  # Or a full collection in the load generator would count as the server's latency.
    # Not in /tmp, which is often held in memory, where fsync is free.
    with (
        tempfile.TemporaryDirectory(prefix="wakeboard-bench-", dir="/var/tmp") as name,
        local_services(Path(name, "services")) as services,
    ):
        sound = uvloop.run(run(names, options, Path(name), Storage(services)))
    sys.exit(0 if sound else 1)


if __name__ == "__main__":
    main()
