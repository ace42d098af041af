"""Mercurius with JIT: see servers/mercurius.mjs."""

import shutil
from pathlib import Path

from benchmarks.contenders.documents import CONTRACT
from benchmarks.contenders.twin import Twin
from benchmarks.contenders.wakeboard import Wakeboard
from benchmarks.harness import installs

PACKAGES = {
    "mercurius": "16.14.2",
    "fastify": "5.12.10",
    "graphql": "16.16.0",
    "pg": "8.23.1",
    "mqemitter-redis": "7.2.1",
}


class Mercurius(Twin):
    name = "Mercurius"
    keeps_order = False  # Concurrent writes publish as each finishes.

    async def start(self) -> None:
        node = await installs.node()
        # ES modules look for packages only beside and above themselves.
        (self.home / "node_modules").symlink_to(await installs.npm_packages("mercurius", PACKAGES))
        script = shutil.copy(Path(__file__).parent.parent / "servers/mercurius.mjs", self.home)
        self.bench.versions |= {"Mercurius": PACKAGES["mercurius"], "Node": installs.NODE}
        ours = await self.bench.shared(Wakeboard)
        env = {
            **ours.database.variables,
            "REDIS_SOCKET": str(self.bench.storage.services.redis.socket_path),
            "REDIS_PASSWORD": self.bench.storage.services.redis.password,
            "SCHEMA": str(CONTRACT / "schema.graphql"),
            "PORT": str(self.port),
            "NODE_ENV": "production",
        }
        await self.launch([node, script], env, ready="/readyz")
