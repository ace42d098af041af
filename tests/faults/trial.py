"""One run from start to end: a cluster under load and watched by subscribers, and then its history."""

import asyncio
from collections import Counter
from contextlib import asynccontextmanager
from random import Random

import aiohttp

from tests.faults.audience import Audience
from tests.faults.calls import Calls
from tests.faults.checker import fires_of
from tests.faults.cluster import Cluster
from tests.faults.ending import Ending
from tests.faults.faults import Faults
from tests.faults.history import History
from tests.faults.load import Load


class Trial:
    def __init__(self, cluster, http, seed):
        self.cluster, self.history = cluster, History()
        self.calls = Calls(http, cluster, self.history, Random(f"calls {seed}"))
        self.faults = Faults(cluster, self.history, Random(f"faults {seed}"))
        self.operations = 0  # Those of the load that were answered, without the reads for the checker.


@asynccontextmanager
async def trial(folder, *, seed, rate, pause=1.25, visitors=2, sabotage=None, patience=120):
    """The load runs for the length of the block. After it, the trial's history is complete."""
    async with (
        Cluster.running(folder, sabotage) as cluster,
        aiohttp.ClientSession(connector=aiohttp.TCPConnector(limit=0), timeout=aiohttp.ClientTimeout(30)) as http,
    ):
        run, luck = Trial(cluster, http, seed), Random(seed)
        calls = run.calls
        audience = Audience(cluster, calls, run.history, luck)
        async with _background() as subscribers:
            await audience.join(subscribers)
            async with _background() as callers:
                callers.create_task(Load(cluster, calls, run.history, luck, rate, pause).run())
                for _ in range(visitors):
                    callers.create_task(audience.come_and_go())
                    callers.create_task(audience.watch_runs())
                yield run
            run.operations = run.history.outcomes["answered"]
            run.faults.note_exits([*cluster.servers, *cluster.workers])
            await Ending(cluster, calls, run.history).settle_and_read(patience)


class _Over(Exception):
    pass


@asynccontextmanager
async def _background():
    """A task group whose tasks are cancelled at the end of the block."""
    try:
        async with asyncio.TaskGroup() as group:
            yield group
            raise _Over
    except* _Over:
        pass


def summary(run):
    history = run.history
    sessions = history.sessions.values()
    return {
        "faults": history.faults.total(),
        "faults by kind": dict(history.faults),
        "operations answered": run.operations,
        "requests that failed": {code: count for code, count in history.outcomes.items() if code != "answered"},
        "acknowledged writes checked": len(history.acknowledged),
        "cards": len(history.cards),
        "gated cards done": sum(card["gate"] == {"stage": "DONE"} for card in history.cards.values()),
        "events": sum(map(len, history.events.values())),
        "notes": sum(map(len, history.notebooks.values())),
        "sessions by cause": dict(Counter(session["cause"] for session in sessions)),
        "sessions by stop reason": dict(Counter(session["stopReason"] for session in sessions)),
        "agent processes": len(history.processes),
        "cards landed": len({card_id for card_id, _ in history.branch.landed}),
        "commits landed": len(history.branch.landed),
        "moves of the branch": len(history.branch.positions),
        "cards sent back": sum(event["reason"] == "sent_back" for event in history.all_events()),
        "replies": len(history.replies),
        "replies that reached a process": len(history.replies_read),
        "lines of output": sum(entry["text"].count("\n") for entries in history.output.values() for entry in entries),
        "runs followed live": sum(stream.feed.startswith("output") for stream in history.streams),
        "fires": sum(len(fires_of(history, schedule)) for schedule in history.schedules),
        "subscribers": len(history.streams),
        "deliveries": sum(len(stream.seen) for stream in history.streams),
    }
