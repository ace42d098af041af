"""A team on a real server, run by a real `wakeboard worker` process."""

import json
import os
import shutil
import subprocess
import sys
import textwrap
import zlib
from contextlib import asynccontextmanager, suppress
from pathlib import Path

import psutil

from tests.support.sandbox import host_pids, runnable, why_no_sandbox
from tests.support.servers import WAKEBOARD
from tests.support.waiting import eventually
from wakeboard.client import AsyncClient, accepted
from wakeboard.team import apply_team, load_team
from wakeboard.worker.sandbox import working_bubblewrap

# Without the virtual environment, which the `workspace` sandbox covers if the checkout lies in /tmp.
BARE_PYTHON = os.path.realpath(sys.executable)
_PRELUDE = """
import os, subprocess, sys, time
from pathlib import Path
from wakeboard.client import Client, Usage, accepted
client, card_id = Client(retries=100), os.environ.get("WAKEBOARD_CARD_ID")
def wait_for(name):
    while not Path(name).exists():
        time.sleep(0.02)
"""


def python_runner(code, **options):
    """A runner for `code`, which can use `client`, `card_id` and `wait_for(file_name)`."""
    return {"kind": "command", "argv": [sys.executable, "-c", _PRELUDE + textwrap.dedent(code)], **options}


def shell_runner(script, **options):
    return {"kind": "command", "argv": ["sh", "-c", script], **options}


def environment_runner(**options):
    """Prints its environment for `environment_in`. In hex, since masking would hide a secret that had reached it."""
    code = "import json, os, zlib; print(zlib.compress(json.dumps(dict(os.environ)).encode()).hex())"
    return {"kind": "command", "argv": [BARE_PYTHON, "-c", code], **options}


def environment_in(result):
    return json.loads(zlib.decompress(bytes.fromhex(result)))


def toml(value):
    if isinstance(value, dict):
        return "{" + ", ".join(f"{json.dumps(key)} = {toml(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(toml, value)) + "]"
    return json.dumps(value, ensure_ascii=False)


def bare_environment(folder, home=None):
    """The least that a worker needs."""
    path = f"{Path(shutil.which('git')).parent}:{os.defpath}"
    if not why_no_sandbox():
        path += f":{working_bubblewrap().parent}"  # Or it would install another, without our cache's setting.
    # The worker records its data folder in the user's own, which tests must leave alone.
    return {"PATH": path} | ({"HOME": home} if home else {"XDG_DATA_HOME": str(folder / "data-home")})


def is_alive(pid):
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


class Crew:
    def __init__(self, org, client, folder):
        self.org, self.client, self.folder = org, client, folder
        self.team_file, self.data_dir = folder / "team.toml", folder / "data"
        self.workers = []
        self.launcher, self.variables = [], {}  # A command to start each worker through, and defaults for it.

    async def apply(self, *agents, boss=None, **sections):
        """Write and apply a team of these agents, under the CEO `boss`: by default one that nothing runs."""
        sections["agents"] = [runnable(agent) for agent in ((boss or {"name": "boss"}) | {"ceo": True}, *agents)]
        self.team_file.write_text("".join(f"{name} = {toml(value)}\n" for name, value in sections.items()))
        # Crews in different folders may share a server, and each lists the same CEO.
        return await apply_team(self.client, load_team(self.team_file), take_over=True)

    async def start_worker(self, **env):
        """With a key that can only do what the team file asks, and no environment but a PATH and `env`."""
        team = load_team(self.team_file)
        lands = any(spec.land for spec in team.repositories)
        scopes = ["agents:read", "agents:write"] if team.github else ["agents:read"] * lands
        self.key = accepted(await self.client.keys.create("worker", ["sessions:write", *scopes]))
        env = (
            bare_environment(self.folder, env.get("HOME"))
            | self.variables
            | {"WAKEBOARD_URL": self.org.url, "WAKEBOARD_TOKEN": self.key.token}
            | env
        )
        command = [*self.launcher, *WAKEBOARD, "worker", self.team_file, "--data", self.data_dir]
        self.workers.append(subprocess.Popen(command, env=env, stdin=subprocess.DEVNULL))
        return self.workers[-1]

    async def start(self, *agents, **sections):
        await self.apply(*agents, **sections)
        return await self.start_worker()

    async def add(self, assignee, title="Do it", **fields):
        return accepted(await self.client.board.create(title, assignee=assignee, **fields)).card.id

    async def card(self, card_id, status):
        """The card, once it has this status."""

        async def check():
            card = await self.client.board.card(card_id)
            return card.status == status and card

        return await eventually(check)

    async def ended(self, card_id):
        """The card's first session to end."""

        async def check():
            sessions = [session async for session in self.client.sessions.of_card(card_id)]
            return next((session for session in sessions if session.status not in ("QUEUED", "RUNNING")), None)

        return await eventually(check)

    async def run_again(self, card_id):
        """Return a blocked card to its assignee. The result is the session that follows, once it has ended."""
        await self.card(card_id, "BLOCKED")
        earlier = {session.id async for session in self.client.sessions.of_card(card_id)}
        accepted(await self.client.board.update(card_id, "TODO"))

        async def newer():
            return [session.id async for session in self.client.sessions.of_card(card_id) if session.id not in earlier]

        return await self.session_ended((await eventually(newer))[0])

    async def session_ended(self, session_id):
        async def check():
            session = await self.client.sessions.get(session_id)
            return session.status not in ("QUEUED", "RUNNING") and session

        return await eventually(check)

    async def pids(self, name):
        """The processes whose ids the only run has written to a file. In a sandbox they have other ids than here."""
        written = (await self.written(name)).split()
        return host_pids(self.workers[0].pid, written)

    async def written(self, name):
        """The text of a file that an agent writes beside the team file."""
        path = self.folder / name
        return await eventually(lambda: path.exists() and path.read_text())


@asynccontextmanager
async def crew_of(org, folder):
    async with AsyncClient(org.url, org.token) as client:
        crew = Crew(org, client, folder)
        try:
            yield crew
        finally:
            for worker in crew.workers:
                worker.terminate()
                with suppress(subprocess.TimeoutExpired):
                    worker.wait(30)
                worker.kill()
                worker.wait()
