"""The faults, and the seeded order and moments in which they strike. Faults on different targets overlap."""

import asyncio
import time

from tests.faults.cluster import LEASE_SECONDS
from wakeboard.models.storage.database import STALL_SECONDS


class Faults:
    def __init__(self, cluster, history, luck):
        self._cluster, self._history, self._luck = cluster, history, luck
        self._struck = set()
        services = cluster.services
        self._kinds = [
            ("kill a server", self._kill, cluster.servers),
            ("kill a worker", self._kill, cluster.workers),
            ("restart PostgreSQL", self._restart, [services.postgres]),
            ("kill PostgreSQL", self._crash, [services.postgres]),
            ("kill Redis", self._crash, [services.redis]),
            ("freeze a server", self._freeze, cluster.servers),
            ("freeze a worker", self._freeze, cluster.workers),
            ("drop a link's connections", self._drop, cluster.links),
            ("stall a link", self._stall, cluster.links),
            ("cut a worker off", self._stall, [link for link in cluster.links if link.name.startswith("worker")]),
        ]
        # The product takes up to a minute to get over these.
        self._slow_kinds = [
            ("freeze a server until it loses its locks", self._freeze_for_long, cluster.servers),
            ("silence a link's connections", self._silence, cluster.links),
        ]

    async def strike(self, gap, enough, *, long=False):
        """One every `gap` seconds on average until `enough()`, in shuffled rounds. Returns when all are over."""
        kinds, deck = self._long_round() if long else self._kinds, []
        async with asyncio.TaskGroup() as group:
            while not enough():
                await asyncio.sleep(self._luck.uniform(0.2, 1.8) * gap)
                deck = deck or self._luck.sample(kinds, len(kinds))
                kind, fault, targets = deck.pop()
                # Half are brief, and the others outlast a lease.
                seconds = self._luck.choice([self._luck.uniform(0.1, 2), LEASE_SECONDS + self._luck.uniform(1, 5)])
                target = self._luck.choice(targets)
                while target in self._struck:
                    await asyncio.sleep(0.1)
                self._struck.add(target)
                self._history.faults[kind] += 1
                with (self._cluster.folder / "faults.log").open("a") as log:
                    print(f"{time.time():.2f} {kind}: {target.name}, {seconds:.1f} s", file=log)
                striking = group.create_task(fault(target, seconds))
                striking.add_done_callback(lambda _, target=target: self._struck.discard(target))

    def _long_round(self):
        """The slow kinds are rare, or little work would be under way. Drops are common, since they lose answers."""
        drops = [kind for kind in self._kinds if kind[1] == self._drop]
        return self._slow_kinds + 3 * self._kinds + 9 * drops

    def note_exits(self, programs):
        for program in programs:
            if program.process.poll() is not None:
                self._history.crashes.append(f"{program.name} exited by itself with {program.process.returncode}")

    async def _kill(self, program, seconds):
        self.note_exits([program])
        await program.kill()
        await asyncio.sleep(seconds / 4)
        await program.start()

    async def _restart(self, service, _):
        await asyncio.to_thread(service.start)

    async def _crash(self, service, seconds):
        await asyncio.to_thread(service.kill)
        await asyncio.sleep(seconds / 4)
        await asyncio.to_thread(service.start)

    async def _freeze(self, program, seconds):
        program.freeze()
        await asyncio.sleep(seconds)
        program.thaw()

    async def _freeze_for_long(self, program, seconds):
        await self._freeze(program, STALL_SECONDS + 2 + seconds / 2)

    async def _silence(self, link, _):
        link.silence()

    async def _drop(self, link, _):
        # With a moment's stall first, there are requests and replies on their way to be lost.
        link.stall()
        await asyncio.sleep(0.05)
        link.drop()
        link.resume()

    async def _stall(self, link, seconds):
        """What was held back then arrives late."""
        link.stall()
        await asyncio.sleep(seconds)
        link.resume()
