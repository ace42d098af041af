"""Two servers and two workers on their own PostgreSQL and Redis, with a proxy on every link between them.

Each worker has a clone of one repository, as workers on two machines would.
"""

import asyncio
import shutil
import signal
import subprocess
import sys
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from pathlib import Path
from types import SimpleNamespace

import aiohttp

from tests.faults import team
from tests.faults.proxy import Proxy
from tests.support import eventually, free_port, new_org
from tests.support.crew import bare_environment
from tests.support.landing import new_project
from tests.support.repositories import git
from tests.support.servers import WAKEBOARD, environment
from wakeboard.services import local_services

# Short, so that a fault of a few seconds outlasts a lease.
LEASE_SECONDS = 5
SETTINGS = {"lease_seconds": LEASE_SECONDS, "sweep_seconds": 1, "digest_seconds": 5, "drain_seconds": 1}
SETTINGS |= {"backoff_seconds": team.BACKOFF_SECONDS}


class Program:
    """A server or a worker."""

    def __init__(self, name, folder, command, settings, url=None):
        self.name, self.url, self.log_path = name, url, folder / f"{name}.log"
        self._command = [*command, f"--data={folder / name}"]
        self._env = environment(bare_environment(folder), **settings)
        self.process = None

    async def start(self):
        """A server that finds no database exits, so it is started again as a supervisor would."""
        logged = self.log_path.stat().st_size if self.log_path.exists() else 0
        await eventually(lambda: self._is_up(logged), timeout=240)

    async def _is_up(self, logged):
        if self.process is None or self.process.poll() is not None:
            with self.log_path.open("a") as log:
                log.truncate(logged)  # What a start that failed had to say is not held against it.
                self.process = subprocess.Popen(
                    self._command, env=self._env, stdin=subprocess.DEVNULL, stdout=log, stderr=log
                )
        if self.url is None:
            return True
        with suppress(aiohttp.ClientError, OSError):
            async with aiohttp.request("GET", f"{self.url}/healthz", timeout=aiohttp.ClientTimeout(2)) as response:
                return response.ok
        await asyncio.sleep(0.2)
        return False

    async def kill(self):
        if self.process:
            self.process.kill()
            await asyncio.to_thread(self.process.wait)

    def freeze(self):
        self.process.send_signal(signal.SIGSTOP)

    def thaw(self):
        self.process.send_signal(signal.SIGCONT)


class Cluster:
    def __init__(self, folder, services, stack):
        self.folder, self.services, self._stack = folder, services, stack
        self.servers, self.workers, self.links = [], [], []
        self.entrances = []  # The servers' addresses for clients.
        self.journal = folder / "runs.jsonl"  # Where the agents' processes say what they do.
        self.origin = folder / "origin.git"
        self._switch = folder / "sabotaged"

    @classmethod
    @asynccontextmanager
    async def running(cls, folder, sabotage=None):
        """`sabotage` names a function of sabotage.py, which takes effect at `break_safeguard()`."""
        async with AsyncExitStack() as stack:
            stack.callback(shutil.rmtree, folder / "services/postgres", ignore_errors=True)  # Only the logs stay.
            cluster = cls(folder, stack.enter_context(local_services(folder / "services", durable=True)), stack)
            await cluster._start(sabotage)
            yield cluster

    def break_safeguard(self):
        """From now on any write may fail, so a test makes those that it depends on first."""
        self._switch.touch()

    async def _start(self, sabotage):
        saboteur = [sys.executable, Path(__file__).with_name("sabotage.py"), sabotage, self._switch]
        launcher = saboteur if sabotage else WAKEBOARD
        ports = [await self._add_server(f"server{n}", launcher) for n in (1, 2)]
        await asyncio.gather(*(server.start() for server in self.servers))
        addresses = {"database_url": self.services.database_url, "redis_url": self.services.redis_url}
        self.org = await new_org(SimpleNamespace(url=self.servers[0].url, **addresses))
        self.team = await team.hire(self.org)
        git(self.folder, "clone", "--quiet", "--bare", new_project(self.folder / "project"), self.origin)
        git(self.origin, "config", "core.logAllRefUpdates", "always")  # So that the branch's every move is known.
        for name, preferred in (("worker1", ports), ("worker2", ports[::-1])):
            git(self.folder, "clone", "--quiet", self.origin, f"{name}-clone")
            team_file = team.write_file(self.folder / f"{name}-clone", self.journal)
            link = await self._link(f"{name} to the servers", *preferred)
            settings = {"url": link.url, "token": self.team.gateway_token}
            self.workers.append(self._own(Program(name, self.folder, [*WAKEBOARD, "worker", team_file], settings)))
            await self.workers[-1].start()

    async def _add_server(self, name, launcher):
        postgres = await self._link(f"{name} to PostgreSQL", self.services.postgres.sockets / ".s.PGSQL.5432")
        redis = await self._link(f"{name} to Redis", self.services.redis.socket_path)
        login = f"wakeboard:{self.services.postgres.password}"
        settings = SETTINGS | {
            "database_url": f"postgresql://{login}@127.0.0.1:{postgres.port}/postgres?sslmode=disable",
            "redis_url": f"redis://:{self.services.redis.password}@127.0.0.1:{redis.port}",
        }
        port = free_port()
        command = [*launcher, "serve", f"--port={port}"]
        self.servers.append(self._own(Program(name, self.folder, command, settings, f"http://127.0.0.1:{port}")))
        self.entrances.append((await self._link(f"clients to {name}", port)).url)
        return port

    async def _link(self, name, *targets):
        self.links.append(await self._stack.enter_async_context(Proxy(name, *targets)))
        return self.links[-1]

    def _own(self, program):
        self._stack.push_async_callback(program.kill)
        return program
