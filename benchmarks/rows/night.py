"""A hundred cards for eight agents on the real `claude` and `codex`, through limits, errors, restarts and kills.

It runs three nights, once each: with faults, without them, and with faults on the released version. The rows
`night_with_faults`, `night_without_faults` and `night_released` run one each.
"""

from dataclasses import replace

from benchmarks.harness.bench import Bench
from benchmarks.harness.nights import once, our_night, released_night
from benchmarks.harness.results import Line

ORDER = 200
ON_REQUEST = True


async def run(bench: Bench) -> list[Line]:
    lines, time = await our_night(bench, faults=True)
    calm_lines, calm_time = await our_night(bench, faults=False)
    lost = once("", time.ours.values[0] - calm_time.ours.values[0])
    lines += [replace(time, against=calm_time.ours), Line("the night: time lost to faults", "s", lost), *calm_lines]
    return lines if bench.options.only_ours else lines + await released_night(bench)
