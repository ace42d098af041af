"""The third night of the row `night`, by itself."""

from benchmarks.harness.bench import Bench
from benchmarks.harness.nights import released_night
from benchmarks.harness.results import Line

ORDER = 203
ON_REQUEST = True


async def run(bench: Bench) -> list[Line]:
    return await released_night(bench)
