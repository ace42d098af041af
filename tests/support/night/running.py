"""One night, from the first card to the morning. Once the cards are made, nothing here writes to the board."""

import asyncio
import json
import signal
import subprocess
import threading
import time
from collections import Counter
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from pathlib import Path

import httpx

from tests.support.api import GraphQLErrors, Org
from tests.support.calls import must
from tests.support.coding_clis import KINDS
from tests.support.crew import bare_environment
from tests.support.night.model import Provider, Story
from tests.support.night.plan import Trouble
from tests.support.night.project import make_repository, write_team_file
from tests.support.servers import WAKEBOARD, Server, environment

_CARDS = "{ board { cards(first: 500) { nodes { id status parked version } } } }"
_SESSIONS = "{ sessions(first: 500) { nodes { stopReason } } }"


@dataclass
class Morning:
    story: Story
    checkout: Path
    seconds: float  # From the worker's start to the last card that became done.
    done: set[str]  # By the board's word.
    stop_reasons: Counter
    mishaps: list[str]  # Tracebacks, and processes that ended otherwise than they were told to.


class Processes:
    """`wakeboard serve` and `wakeboard worker`, each started again at once when it is struck, as by systemd."""

    def __init__(self, folder, wakeboard, database_url, redis_url, settings):
        self.wakeboard, self.env = wakeboard, bare_environment(folder, str(folder / "homes"))
        self.server = Server(folder, database_url, redis_url, **settings)
        self.server.program, self.server.inherited = wakeboard, self.env
        self._folder, self._worker, self._worker_starts = folder, None, 0
        self._mishaps, self._is_over = [], False
        self._one_at_a_time = threading.Lock()

    def start_worker(self, team_file, token):
        self._team_file, self._token = team_file, token
        self._worker_starts += 1
        command = [*self.wakeboard, "worker", team_file, "--data", self._folder / "worker"]
        env = environment(self.env, url=self.server.url, token=token)
        with (self._folder / "worker.log").open("a") as log:
            self._worker = subprocess.Popen(command, env=env, stdin=subprocess.DEVNULL, stdout=log, stderr=log)

    def strike(self, trouble):
        """Returns once the process has ended, so the run that asked carries on without it."""
        is_server = trouble in (Trouble.RESTART_SERVER, Trouble.KILL_SERVER)
        is_kill = trouble in (Trouble.KILL_SERVER, Trouble.KILL_WORKER)
        with self._one_at_a_time:
            if self._is_over:
                return
            self._wait_until_up()
            process = self.server.process if is_server else self._worker
            process.send_signal(signal.SIGKILL if is_kill else signal.SIGTERM)
            if process.wait() != (-signal.SIGKILL if is_kill else 0):
                self._mishaps.append(f"{trouble} ended with the status {process.returncode}")
            if is_server:
                self.server.start(wait=False)
            else:
                self.start_worker(self._team_file, self._token)

    def _wait_until_up(self):
        self.server.wait_until_ready()
        while self._worker.poll() is None and self._worker_log().count(" Running ") < self._worker_starts:
            time.sleep(0.1)

    def _worker_log(self):
        return (self._folder / "worker.log").read_text()

    def mishaps(self):
        logs = {"server": self.server.log, "worker": self._worker_log()}
        return self._mishaps + [
            f"the {name} logged a traceback: {log[log.index('Traceback') :][:3000]}"
            for name, log in logs.items()
            if "Traceback" in log
        ]

    def stop(self):
        self._is_over = True
        with self._one_at_a_time:
            for process in filter(None, (self._worker, self.server.process)):
                process.terminate()
                with suppress(subprocess.TimeoutExpired):
                    process.wait(30)
                process.kill()
                process.wait()


async def run_night(plan, folder, database_url, redis_url, *, wakeboard=WAKEBOARD, patience=300):
    """It ends when every card is done, or when no card has changed for `patience` seconds."""
    checkout = make_repository(folder / "project", plan.files)
    processes = Processes(folder, wakeboard, database_url, redis_url, plan.server_settings)
    story, server = Story(plan, checkout, processes.strike), processes.server
    with ExitStack() as stack:
        models = {kind: stack.enter_context(Provider(kind, story)) for kind in KINDS}
        stack.callback(processes.stop)
        server.start(wait=False)
        team_file = write_team_file(checkout, wakeboard, processes.env, plan, models)
        server.wait_until_ready()
        org = Org("", server.url, json.loads((server.data_dir / "credentials.json").read_text())["token"])
        env = environment(processes.env, url=org.url, token=org.token)
        subprocess.run([*wakeboard, "apply", team_file], env=env, check=True, stdout=subprocess.DEVNULL)
        await _add_cards(org, story)
        key = await must(org, "createKey", name="worker", scopes=["sessions:write", "agents:read"])

        processes.start_worker(team_file, key["token"])
        done, seconds = await _watch(org, story, patience)
        await asyncio.to_thread(server.wait_until_ready)
        sessions = (await org.gql(_SESSIONS))["sessions"]["nodes"]
        stop_reasons = Counter(session["stopReason"] for session in sessions if session["stopReason"])
        return Morning(story, checkout, seconds, done, stop_reasons, processes.mishaps())


async def _add_cards(org, story):
    ids = []
    for card in story.plan.cards:
        blockers = [ids[number] for number in card.blockers]
        made = await must(org, "createCard", title=f"Write {card.path}", assignee=card.agent, blockedBy=blockers)
        ids.append(made["card"]["id"])
        story.cards[ids[-1]] = card


async def _watch(org, story, patience):
    """The cards that are done in the end, and after how many seconds the last of them was."""
    began = changed_at = done_at = time.monotonic()
    cards, done = [], set()
    while len(done) < len(story.cards) and time.monotonic() < changed_at + patience:
        await asyncio.sleep(0.5)
        with suppress(httpx.TransportError, GraphQLErrors):  # The server is being struck.
            before, cards = cards, (await org.gql(_CARDS))["board"]["cards"]["nodes"]
            story.parked = [card["id"] for card in cards if card["parked"]]
            if cards != before:
                changed_at = time.monotonic()
            if (now_done := {card["id"] for card in cards if card["status"] == "DONE"} & story.cards.keys()) != done:
                done, done_at = now_done, changed_at
    return done, done_at - began
