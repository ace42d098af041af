from contextlib import nullcontext
from types import SimpleNamespace

from benchmarks.harness import load
from benchmarks.harness.results import Cpu


async def test_a_turn_that_is_over_before_it_begins_still_gives_a_figure():
    server = SimpleNamespace(
        is_peer=False, cpu=lambda: Cpu(0, 0, 0), connections=lambda count: nullcontext([None] * count)
    )

    async def takes_two_seconds(connection):
        return 2

    assert (await load.median_ms(server, takes_two_seconds, seconds=0)).value == 2000
