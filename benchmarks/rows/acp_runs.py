"""Runs of an ACP agent that needs no time itself, from `createSession` until a follower has all their output.

A step is thirteen messages of the protocol: a reply in ten chunks, a tool call, its result, and the reply's usage.
"""

import asyncio
import json
import sys
from pathlib import Path
from time import perf_counter

from benchmarks.contenders import sessions
from benchmarks.contenders.printing import Batch, following, worker_with
from benchmarks.contenders.wakeboard import Wakeboard
from benchmarks.harness.bench import Bench
from benchmarks.harness.checks import expect
from benchmarks.harness.results import Line, Sample, Series

ORDER = 98
STEPS = (1, 1_000, 10_000)
AGENT = Path(__file__).parents[1] / "servers/acp_agent.py"
ENDING = "query ($id: ID!) { session(id: $id) { stopReason usage { tokens } } }"


async def time_run(server: Wakeboard, agent: str, steps: int) -> float:
    """In milliseconds."""
    results: list[str] = []
    ended = asyncio.Event()

    def receive(batch: Batch) -> None:
        results.extend(entry["text"] for entry in batch["entries"] if entry["kind"] == "TOOL_RESULT")
        if batch["ended"]:
            ended.set()

    async with server.connections(1) as (connection,):
        start = perf_counter()
        created = await server.mutate(connection, sessions.CREATE, agent=agent, message=f"Steps: {steps}")
    async with following(server, created["session"]["id"], receive):
        await ended.wait()
        took = perf_counter() - start
    async with server.connections(1) as (connection,):
        session = (await server.execute(connection, ENDING, id=created["session"]["id"]))["session"]
    expect(session, {"stopReason": "end_turn", "usage": {"tokens": 100 * steps}})
    expect(results, [str(step) for step in range(steps)])
    return took * 1000


async def run(bench: Bench) -> list[Line]:
    sizes = [min(steps, bench.size(steps)) for steps in STEPS]
    times, memory = [Series(Wakeboard.name) for _ in sizes], Series(Wakeboard.name)
    runner = f'kind = "acp", program = {json.dumps(sys.executable)}, args = {json.dumps(["-S", str(AGENT)])}'
    async with bench.fresh(Wakeboard(bench)) as server, server.awake(), asyncio.timeout(300):
        (agent,) = (await server.new_board(members=1)).members
        async with worker_with(server, agent, runner, 1) as worker:
            await time_run(server, agent, 1)  # So that the worker's own start-up is not timed.
            for _ in range(bench.options.rounds):
                for series, steps in zip(times, sizes, strict=True):
                    series.samples.append(Sample(await time_run(server, agent, steps)))
                memory.samples.append(Sample(worker.resident_bytes() / 1e6))
    lines = [Line(f"an ACP run, steps: {steps:,}", "ms", series) for series, steps in zip(times, sizes, strict=True)]
    return [*lines, Line("after those ACP runs, the worker's memory", "MB", memory)]
