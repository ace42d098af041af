"""Each tool through /mcp against the same call through GraphQL, by one client with a session's token.

`delegate` and `ask_colleague` include the gateway's part, which is the same on both sides: it looks for the child or
the question until it is there, and answers at once. Through GraphQL a delegation is `createSession` and then a read of
the result.
"""

import asyncio
import statistics
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from dataclasses import dataclass
from functools import partial
from time import perf_counter
from typing import Any

import msgspec

from benchmarks.contenders.base import BRIEF, COMMENT, NOTE, Board
from benchmarks.contenders.wakeboard import Wakeboard, mutation
from benchmarks.harness import load
from benchmarks.harness.bench import Bench, Turn
from benchmarks.harness.checks import expect
from benchmarks.harness.http import Connection
from benchmarks.harness.load import fresh_title
from benchmarks.harness.results import Line, Sample

ORDER = 90
# Trees, notes and questions all have limits, so the session is replaced this often, with the stopwatch stopped.
CALLS_A_SESSION = 10
HEADERS = {"Accept": "application/json, text/event-stream", "Mcp-Protocol-Version": "2025-11-25"}

LINE = "id title status assignee blockedBy outcome priority labels parentId note"
CARD = f"{LINE} boardId body wokenSessionId reportedStatus wakeCount createdAt updatedAt metadata"
COMMENT_FIELDS = "id cardId author { id name } body createdAt"
LIST = f"{{ board {{ id cards {{ nodes {{ {LINE} }} pageInfo {{ hasNextPage endCursor }} }} }} }}"
ONE = f"""query ($id: ID!) {{ card(id: $id) {{
  {CARD} waiting {{ message }} children {{ totalCount nodes {{ {LINE} }} }}
  comments(last: 50) {{ totalCount nodes {{ {COMMENT_FIELDS} }} }} }} }}"""
AGENTS = "{ viewer { agent { roster } } agents(first: 100) { nodes { name description busy } } }"
QUEUED = "query ($agent: String!) { sessions(agent: $agent, status: [QUEUED]) { nodes { id } } }"
RESULT = "query ($id: ID!) { session(id: $id) { id agent status stopReason result } }"
QUESTIONS = "query ($id: ID!) { session(id: $id) { questions { nodes { id answer } } } }"
NOTES = "{ notes(input: {budget: 8000}) { text } }"
CREATE_SESSION = mutation("createSession", "SessionChanged", "session { id }")
START = mutation("startSession", "SessionStarted", "token")
END = mutation("endSession", "SessionChanged", "session { id }")


@dataclass
class Seat:
    """A running session of the board's owner, and a gateway beside it."""

    server: Wakeboard
    board: Board
    gateway: Connection
    connection: Connection
    session_id: str

    async def text(self, tool: str, **arguments: object) -> str:
        call = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": tool, "arguments": arguments}}
        answer = await self.connection.send("POST", "/mcp", msgspec.json.encode(call))
        return str(msgspec.json.decode(answer.rpartition(b"\ndata: ")[2])["result"]["content"][0]["text"])

    async def tool(self, tool: str, **arguments: object) -> Any:
        return msgspec.json.decode(await self.text(tool, **arguments))

    async def query(self, document: str, **variables: object) -> Any:
        return await self.server.execute(self.connection, document, **variables)

    async def write(
        self, name: str, success: str = "CardChanged", fields: str = f"card {{ {CARD} }}", **input: Any
    ) -> Any:
        return await self.server.mutate(self.connection, mutation(name, success, fields), **input)

    async def new_card(self) -> str:
        return await self.server.create(self.gateway, self.board, fresh_title())

    async def start_child(self) -> str:
        while not (
            found := (await self.server.execute(self.gateway, QUEUED, agent=self.board.members[0]))["sessions"]["nodes"]
        ):
            pass
        await self.server.mutate(self.gateway, START, sessionId=found[0]["id"], attempt="1")
        return str(found[0]["id"])

    async def end(self, session_id: str) -> None:
        await self.server.mutate(self.gateway, END, sessionId=session_id, stopReason="end_turn", result=NOTE)


async def timed(call: Awaitable[Any]) -> tuple[Any, float]:
    start = perf_counter()
    return await call, perf_counter() - start


# Each case makes one call, through /mcp or not, checks its answer, and returns how long it took.
Case = Callable[[Seat, bool], Awaitable[float]]


async def read_board(seat: Seat, mcp: bool) -> float:
    answer, took = await timed(seat.tool("board_read") if mcp else seat.query(LIST))
    cards = answer["cards"] if mcp else answer["board"]["cards"]["nodes"]
    expect([card["id"] for card in cards], seat.board.cards)
    return took


async def read_changed_board(seat: Seat, mcp: bool) -> float:
    await seat.server.retitle(seat.gateway, seat.board, seat.board.cards[0], fresh_title())
    return await read_board(seat, mcp)


async def read_card(seat: Seat, mcp: bool) -> float:
    card = await seat.new_card()
    await seat.server.comment(seat.gateway, seat.board, card)
    answer, took = await timed(seat.tool("board_read", card_id=card) if mcp else seat.query(ONE, id=card))
    expect((answer["comments"] if mcp else answer["card"]["comments"]["nodes"])[0]["body"], COMMENT)
    return took


async def create(seat: Seat, mcp: bool) -> float:
    title = fresh_title()
    answer, took = await timed(
        seat.tool("board_write", op="create", title=title, body=BRIEF)
        if mcp
        else seat.write("createCard", "CardCreated", f"created card {{ {CARD} }}", title=title, body=BRIEF)
    )
    expect((answer["created"], answer["card"]["title"]), (True, title))
    return took


async def wait(seat: Seat, mcp: bool) -> float:
    card, blockers = await seat.new_card(), seat.board.cards[:1]
    answer, took = await timed(
        seat.tool("board_wait", card_id=card, blocked_by=blockers)
        if mcp
        else seat.write("addBlockers", cardId=card, blockedBy=blockers)
    )
    expect(answer["card"]["status"].lower(), "blocked")
    return took


async def cancel(seat: Seat, mcp: bool) -> float:
    card = await seat.new_card()
    answer, took = await timed(
        seat.tool("board_cancel", card_id=card, reason=NOTE)
        if mcp
        else seat.write("cancelCard", cardId=card, reason=NOTE)
    )
    expect(answer["card"]["outcome"].lower(), "cancelled")
    return took


async def plan(seat: Seat, mcp: bool) -> float:
    gates = {"ceiling": ["src/**"], "reviewers": []}
    configure = mutation("configureBoard", "BoardConfigured", "board { id }")
    await seat.server.mutate(seat.gateway, configure, board=seat.board.id, gates=gates, paused=True)
    card, worker = await seat.new_card(), seat.board.members[0]
    answer, took = await timed(
        seat.tool("board_gate", op="plan", card_id=card, criteria=BRIEF, assignee=worker)
        if mcp
        else seat.write("planCard", cardId=card, criteria=BRIEF, assignee=worker)
    )
    expect(answer["card"]["assignee"], worker)
    return took


async def list_agents(seat: Seat, mcp: bool) -> float:
    answer, took = await timed(seat.tool("list_agents") if mcp else seat.query(AGENTS))
    agents = answer["agents"] if mcp else answer["agents"]["nodes"]
    expect(seat.board.members[0] in [agent["name"] for agent in agents], True)
    return took


async def delegate(seat: Seat, mcp: bool) -> float:
    start, agent = perf_counter(), seat.board.members[0]
    if mcp:
        waiting = asyncio.ensure_future(seat.tool("delegate", to=agent, task=BRIEF))
        await seat.end(await seat.start_child())
        child = await waiting
    else:
        creating = asyncio.ensure_future(
            seat.server.mutate(seat.connection, CREATE_SESSION, agent=agent, message=BRIEF)
        )
        await seat.end(await seat.start_child())
        child = (await seat.query(RESULT, id=(await creating)["session"]["id"]))["session"]
    expect(child["result"], NOTE)
    return perf_counter() - start


async def write_note(seat: Seat, mcp: bool) -> float:
    text = fresh_title()
    answer, took = await timed(
        seat.tool("notes_write", text=text)
        if mcp
        else seat.write("writeNote", "NoteWritten", "created note { number }", text=text)
    )
    expect(answer["created"], True)
    return took


async def read_notes(seat: Seat, mcp: bool) -> float:
    await seat.tool("notes_write", text=(text := fresh_title()))
    answer, took = await timed(seat.text("notes_read") if mcp else seat.query(NOTES))
    expect(text in (answer if mcp else answer["notes"]["text"]), True)
    return took


async def ask(seat: Seat, mcp: bool) -> float:
    server = seat.server
    await server.mutate(seat.connection, CREATE_SESSION, agent=seat.board.members[0], message=BRIEF)
    child = await seat.start_child()
    start = perf_counter()
    asking = asyncio.ensure_future(
        seat.tool("ask_colleague", to=child, question=BRIEF)
        if mcp
        else seat.write("askColleague", "Answered", "answer agent sessionId", to=child, question=BRIEF)
    )
    while not (asked := (await server.execute(seat.gateway, QUESTIONS, id=child))["session"]["questions"]["nodes"]):
        pass
    answer = mutation("answerQuestion", "Answered", "answer")
    await server.mutate(seat.gateway, answer, questionId=asked[0]["id"], answer=NOTE)
    expect((await asking)["answer"], NOTE)
    took = perf_counter() - start
    await seat.end(child)
    return took


CASES: dict[str, Case] = {
    "board_read, 50 cards, unchanged": read_board,
    "board_read, 50 cards, after a write": read_changed_board,
    "board_read, one card": read_card,
    "board_write": create,
    "board_wait": wait,
    "board_cancel": cancel,
    "board_gate": plan,
    "list_agents": list_agents,
    "delegate": delegate,
    "notes_write": write_note,
    "notes_read": read_notes,
    "ask_colleague": ask,
}


@asynccontextmanager
async def seated(server: Wakeboard, board: Board) -> AsyncIterator[Seat]:
    async with server.connections(1) as (gateway,):
        owner = await server.execute(gateway, "query ($id: ID) { board(ref: $id) { owner { name } } }", id=board.id)
        created = await server.mutate(gateway, CREATE_SESSION, agent=owner["board"]["owner"]["name"], message=BRIEF)
        session_id = created["session"]["id"]
        token = (await server.mutate(gateway, START, sessionId=session_id, attempt="1"))["token"]
        connection = await Connection.open(server.port, {"Authorization": f"Bearer {token}", **HEADERS})
        try:
            seat = Seat(server, board, gateway, connection, session_id)
            yield seat
            await seat.end(session_id)
        finally:
            connection.close()


async def prepare(case: Case, sides: list[bool], server: Wakeboard) -> Turn:
    mcp = sides.pop(0)
    board = await server.new_board(cards=50, members=1)

    async def turn(seconds: float) -> Sample:
        durations: list[float] = []
        # There are many lines, and a median settles quickly.
        for _ in load.until(perf_counter() + seconds / 4):
            async with seated(server, board) as seat:
                durations += [await case(seat, mcp) for _ in range(CALLS_A_SESSION)]
        return Sample(statistics.median(durations) * 1000)

    return turn


async def run(bench: Bench) -> list[Line]:
    lines = []
    async with bench.fresh(Wakeboard(bench)) as server:
        for name, case in CASES.items():
            mcp, graphql = await bench.compare([server, server], partial(prepare, case, [True, False]))
            graphql.name = "GraphQL"
            lines.append(Line(f"MCP {name}", "ms", mcp, graphql))
    return lines
