"""Wakeboard as shipped: `wakeboard serve` with its default settings, in one process, called with its admin key."""

import asyncio
import json
import sys

from benchmarks.contenders import client_writes, seeding
from benchmarks.contenders.base import BRIEF, COMMENT, NOTE, Board
from benchmarks.contenders.graphql import GraphQLContender
from benchmarks.harness.checks import expect
from benchmarks.harness.http import LOOPBACK, Connection
from benchmarks.harness.load import fresh_title
from benchmarks.harness.processes import Program, cpu_seconds
from benchmarks.harness.results import Cpu
from benchmarks.harness.stopwatch import Stopwatch

COMMAND = [sys.executable, "-m", "wakeboard"]


def mutation(name: str, success: str, fields: str) -> str:
    """A document for `GraphQLContender.mutate`."""
    return (
        f"mutation ($input: {name[0].upper()}{name[1:]}Input!) {{ {name}(input: $input) "
        f"{{ __typename ... on {success} {{ {fields} }} ... on Refusal {{ message }} }} }}"
    )


CREATE_AGENT = mutation("createAgent", "AgentChanged", "agent { id }")
ENSURE_BOARD = mutation("ensureBoard", "BoardEnsured", "board { id }")
CREATE = mutation("createCard", "CardCreated", "created card { id title }")
COMMENT_ON = mutation("commentOnCard", "CommentAdded", "comment { id body }")
UPDATE = mutation("updateCard", "CardChanged", "card { id status }")


class Wakeboard(GraphQLContender):
    name = "Wakeboard"
    is_peer = False

    async def start(self) -> None:
        self.database = await self.bench.storage.new_database()
        self.url = f"http://{LOOPBACK}:{self.port}"
        self._workers: list[Program] = []
        self.stopwatch = Stopwatch(self.home, "WAKEBOARD_CARD_ID")
        self.cleanup.callback(self.stopwatch.close)
        await self.launch(
            [*COMMAND, "serve", f"--port={self.port}", f"--data={self.home / 'data'}"],
            {"WAKEBOARD_DATABASE_URL": self.database.url, "WAKEBOARD_REDIS_URL": self.bench.storage.services.redis_url},
            ready="/readyz",
        )
        self.cleanup.push_async_callback(self.stop_workers)
        credentials = self.home / "data/credentials.json"
        async with asyncio.timeout(30):
            while not credentials.exists():
                await asyncio.sleep(0.02)
        self.token = json.loads(credentials.read_text())["token"]
        self.headers = {"Authorization": f"Bearer {self.token}"}

    async def new_board(self, cards: int = 0, members: int = 0) -> Board:
        names = [self.bench.new_name("member") for _ in range(members)]
        async with self.connections(1) as (connection,):
            for name in names:
                await self.mutate(connection, CREATE_AGENT, name=name)
            lead = await self.mutate(
                connection, CREATE_AGENT, name=self.bench.new_name("lead"), board=True, roster=names
            )
            ensured = await self.mutate(connection, ENSURE_BOARD, agentId=lead["agent"]["id"])
            board = Board(ensured["board"]["id"], members=names)
            if cards:
                first = await self.create(connection, board, "Card 0")
        if cards:
            async with self.database.connect() as sql:
                board.cards = await seeding.fill_board(sql, board.id, first, cards)
        return board

    async def running_board(self, members: int, sandbox: str = "private") -> Board:
        """A board whose members are run by a `wakeboard worker`, until `stop_workers`."""
        board = await self.new_board(members=members)
        script = json.dumps(str(self.stopwatch.script))
        runner = f'runner = {{ kind = "command", argv = [{script}], sandbox = "{sandbox}" }}'
        team = self.home / f"{board.id}.toml"
        team.write_text("".join(f'[[agents]]\nname = "{name}"\n{runner}\n' for name in board.members))
        env = {"WAKEBOARD_URL": self.url, "WAKEBOARD_TOKEN": self.token}
        worker = Program([*COMMAND, "worker", team, f"--data={self.home / board.id}"], self.home, env, "worker.log")
        self._workers.append(worker)
        async with self.connections(1) as (connection,):
            card = await self.create(connection, board, fresh_title())
            started = self.stopwatch.start_of(card)
            await self.assign(connection, board, card, board.members[0])
        while not started.done():
            worker.check_alive()
            await asyncio.sleep(0.05)
        return board

    def cpu(self) -> Cpu:
        used = super().cpu()
        return used._replace(server=used.server + sum(cpu_seconds(worker.pid) for worker in self._workers))

    async def stop_workers(self) -> None:
        while self._workers:
            await self._workers.pop().stop()

    async def create(self, connection: Connection, board: Board, title: str) -> str:
        result = await self.write(connection, client_writes.CREATE, board=board.id, title=title, body=BRIEF)
        expect((result["created"], result["card"]["title"]), (True, title))
        return str(result["card"]["id"])

    async def assign(self, connection: Connection, board: Board, card: str, member: str) -> None:
        changed = (await self.write(connection, client_writes.ASSIGN, cardId=card, assignee=member))["card"]
        expect((changed["id"], changed["assignee"]), (card, member))

    # Assigning a card is all that it takes to start its agent.
    hand_over = assign

    async def comment(self, connection: Connection, board: Board, card: str) -> None:
        added = await self.write(connection, client_writes.COMMENT, cardId=card, body=COMMENT)
        expect(added["comment"]["body"], COMMENT)

    async def finish(self, connection: Connection, board: Board, card: str) -> None:
        changed = (await self.write(connection, client_writes.UPDATE, cardId=card, status="DONE", note=NOTE))["card"]
        expect((changed["id"], changed["status"]), (card, "DONE"))
