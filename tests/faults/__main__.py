"""`python -m tests.faults long` and `python -m tests.faults soak`. Both exit with 1 if a guarantee was broken."""

import shutil
import tempfile
import time
from pathlib import Path

import msgspec
import typer
import uvloop

from tests.faults import soak as watching
from tests.faults.checker import check
from tests.faults.trial import summary, trial

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False)


@app.command()
def long(seed: int = 1, faults: int = 1000, rate: int = 30, gap: float = 2.5):
    """Strike every GAP seconds, or when the target has got over its last fault, under RATE operations a second."""

    async def run(folder):
        async with trial(folder, seed=seed, rate=rate, pause=1.5, patience=300) as running:
            history = running.history

            def is_enough():
                print(
                    f"{history.faults.total()} faults, {history.outcomes['answered']} operations", end="\r", flush=True
                )
                return history.faults.total() >= faults

            await running.faults.strike(gap, is_enough, long=True)
        return running, {}

    _report(run)


@app.command()
def soak(seed: int = 1, rate: int = 40, minutes: float = 20):
    """Run RATE operations a second with no faults, while subscribers come and go."""

    async def run(folder):
        async with trial(folder, seed=seed, rate=rate, visitors=8, patience=300) as running:
            samples = await watching.watch(running.cluster, minutes * 60)
        for (name, measure), quarters in watching.by_quarter(samples).items():
            print(f"{name} {measure}, median of each quarter: {quarters}")
        growing = watching.growing(samples)
        return running, {"flat": growing} if growing else {}

    _report(run)


def _report(run):
    folder, began = Path(tempfile.mkdtemp(prefix="wakeboard-faults-")), time.monotonic()
    print(f"The logs are in {folder}, and are kept if anything is wrong.", flush=True)
    finished, violations = uvloop.run(run(folder))
    violations |= check(finished.history)
    print(f"\nminutes: {(time.monotonic() - began) / 60:.1f}")
    for name, value in summary(finished).items():
        print(f"{name}: {value}")
    for guarantee, found in violations.items():
        print(f"BROKEN {guarantee}, {len(found)} times:", *found[:10], sep="\n  ")
    if violations:
        (folder / "history.json").write_bytes(msgspec.json.encode(finished.history))
        raise typer.Exit(1)
    print("Every guarantee held.")
    shutil.rmtree(folder)


app()
