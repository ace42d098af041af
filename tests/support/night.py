"""A night's work for the real Claude Code and Codex, with a scripted model that meets what a night brings.

Each card has a `Fate`, which its title names. It strikes once, after the card is claimed and its work is done, and
before it is finished:

    async with night_in(folder, database_url, redis_url) as night:
        await night.add_cards([Fate.USAGE_LIMIT, Fate.PLAIN], agent="codex-1")
        await night.until_done()
"""

import re
import time
from collections import defaultdict
from contextlib import AsyncExitStack, asynccontextmanager
from enum import StrEnum, auto
from functools import partial

import msgspec

from tests.support.api import Org
from tests.support.coding_clis import KINDS, SHELL_TOOLS, cli_runner
from tests.support.crew import bare_environment, crew_of, toml
from tests.support.mock_model import Failure, MockModel, Shell, Stall, Tool, UsageLimit, card_in
from tests.support.sandbox import default_level
from tests.support.servers import Server
from tests.support.waiting import eventually
from wakeboard.client.credentials import FILE_NAME, Credentials

# Far longer than the first back-offs, so that only heeding the provider's time avoids a second probe.
LIMIT_SECONDS = 10
BURST_SECONDS = 1
IDLE_SECONDS = 10
_QUICK_RECOVERY = {"lease_seconds": 10, "backoff_seconds": 1, "sweep_seconds": 1}
PATIENCE_SECONDS = 150
_STEPS_BEFORE_FATE = 2


class Fate(StrEnum):
    PLAIN = auto()
    USAGE_LIMIT = auto()  # Its provider refuses every agent for LIMIT_SECONDS.
    SERVER_ERRORS = auto()  # Its provider answers every agent with a 500 for BURST_SECONDS.
    STALL = auto()  # One of its requests is never answered.
    FORGETFUL = auto()  # The model ends its turn without finishing the card.
    LONG_COMMAND = auto()  # It waits in a shell command: see `Night.interrupting`.


def fate_in(prompt):
    return Fate(re.search(r"Fate: (\w+)", prompt)[1])


def diligent(prompt):
    """The script of a model that does its work once, and claims its card again if an interruption took it away."""
    card_id, fate = card_in(prompt), fate_in(prompt)
    claim = Tool("board_write", op="update", card_id=card_id, status="doing")
    finish = Tool("board_write", op="update", card_id=card_id, status="done", body="Finished")
    yield claim
    yield Shell(f"echo {card_id} >> work.log")
    if fate is Fate.FORGETFUL and "You ended your turn" not in prompt:
        return "That should do it."
    if fate is Fate.LONG_COMMAND:
        yield Shell(f"touch {card_id}.waits; sleep 600")
    for _ in range(3):
        if '"status":"done"' in (yield finish):
            return "Finished."
        yield claim
    return "The board will not let me finish."


class Provider:
    """The troubles of one model API, as the `trouble` of its `MockModel`."""

    def __init__(self):
        self._struck = set()
        self._outages = []  # Each answer to give, and until when.

    def __call__(self, exchange):
        card_id, now = card_in(exchange.prompt), time.time()
        self._outages = [(answer, until) for answer, until in self._outages if now < until]
        if not self._outages and len(exchange.results) == _STEPS_BEFORE_FATE and card_id not in self._struck:
            self._struck.add(card_id)
            match fate_in(exchange.prompt):
                case Fate.STALL:
                    return Stall()
                case Fate.SERVER_ERRORS:
                    self._outages.append((Failure(500), now + BURST_SECONDS))
                case Fate.USAGE_LIMIT:
                    self._outages.append((UsageLimit(int(now) + LIMIT_SECONDS), int(now) + LIMIT_SECONDS))
        return self._outages[0][0] if self._outages else None


class Night:
    def __init__(self, server, crew, models, agents):
        self.server, self.crew = server, crew
        self.models = models  # By kind of runner.
        self.agents = agents  # Each one's kind, by its name.
        self.assignees = {}  # By card id.

    async def add_cards(self, fates, agent):
        for fate in fates:
            self.assignees[await self.crew.add(agent, f"Fate: {fate}")] = agent

    def exchanges(self):
        """The models' logs, by card id."""
        by_card = defaultdict(list)
        for model in self.models.values():
            for exchange in list(model.log):
                by_card[card_in(exchange.prompt)].append(exchange)
        return by_card

    def billed(self):
        """The tokens that the providers would bill, by card id."""
        exchanges = self.exchanges()
        return {card_id: sum(each.tokens for each in exchanges[card_id]) for card_id in self.assignees}

    async def cards(self):
        return [card async for card in self.crew.client.board.cards()]

    async def charged(self):
        return {card.id: card.usage.tokens for card in await self.cards()}

    async def sessions(self):
        """Those of the coding agents. Nothing runs the board's owner, whose digests stay queued."""
        return [session async for session in self.crew.client.sessions.all() if session.agent in self.agents]

    def work_done(self):
        """A card's id, for each time that its work was done."""
        return [card for log in self.crew.folder.glob("work/*/work.log") for card in log.read_text().split()]

    @asynccontextmanager
    async def interrupting(self):
        """Enters once every agent waits in a LONG_COMMAND, which only an interruption ends.

        Their usage has reached the server by then, so that even a SIGKILL loses none of it.
        """

        def waiting():
            return list(self.crew.folder.glob("work/*/*.waits"))

        async def all_wait():
            return len(waiting()) == len(self.agents) and await self.charged() == self.billed()

        await self._until(all_wait)
        for mark in waiting():
            mark.unlink()
        yield

    async def until_done(self):
        async def is_over():
            unfinished = [card for card in await self.cards() if card.status != "DONE"]
            return not unfinished and all(session.ended_at for session in await self.sessions())

        await self._until(is_over)

    async def _until(self, check):
        async def check_or_give_up():
            parked = [card.waiting.message for card in await self.cards() if card.parked]
            assert not parked, f"A person would have to help: {parked}"
            return await check()

        await eventually(check_or_give_up, PATIENCE_SECONDS, pause=0.5)


@asynccontextmanager
async def night_in(folder, database_url, redis_url, agents_per_cli=2):
    """`wakeboard serve team.toml` on a new database, with agents named `claude-code-1`, `codex-1` and so on."""
    async with AsyncExitStack() as stack:
        models = {kind: stack.enter_context(MockModel(diligent, trouble=Provider())) for kind in KINDS}
        agents = {f"{kind}-{number}": kind for kind in KINDS for number in range(1, agents_per_cli + 1)}
        # A folder each: in a shared one, two of Codex's own sandboxes race to make and remove their mount points.
        for name in agents:
            (folder / "work" / name).mkdir(parents=True)
        runner = partial(cli_runner, idle_timeout=IDLE_SECONDS, sandbox=default_level())
        team = [{"name": "boss", "ceo": True}] + [
            {
                "name": name,
                "runner": runner(
                    kind, models[kind], folder / name, cwd=f"work/{name}", allowed_tools=SHELL_TOOLS[kind]
                ),
            }
            for name, kind in agents.items()
        ]
        (folder / "team.toml").write_text(f"agents = {toml(team)}\n")

        server = Server(folder, database_url, redis_url, [folder / "team.toml"], **_QUICK_RECOVERY)
        server.inherited = bare_environment(folder)
        stack.callback(server.stop)
        server.start()
        await eventually(lambda: "Running " in server.log)  # The team is applied, and its worker has started.
        admin = msgspec.json.decode((server.data_dir / FILE_NAME).read_bytes(), type=Credentials)
        crew = await stack.enter_async_context(crew_of(Org("", server.url, admin.token), folder))
        yield Night(server, crew, models, agents)
