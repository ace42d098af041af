"""The second night of the row `night`, by itself."""

from benchmarks.harness.bench import Bench
from benchmarks.harness.nights import our_night
from benchmarks.harness.results import Line

ORDER = 202
ON_REQUEST = True


async def run(bench: Bench) -> list[Line]:
    lines, time = await our_night(bench, faults=False)
    return [*lines, time]
