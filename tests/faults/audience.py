"""Subscribers over WebSockets and SSE. Each resumes from the last thing it saw, through either server."""

import asyncio
from contextlib import aclosing, suppress
from itertools import count

import aiohttp
import msgspec

from tests.faults import team
from tests.faults.history import Stream, event_mark, text_mark

_EVENTS = """subscription($board: ID, $after: String) {
    r: boardChanged(board: $board, after: $after) { cursor number kind cardId at card { status } } }"""
_NOTES = "subscription($board: ID, $after: Int) { r: noteWritten(board: $board, after: $after) { number text } }"
_OUTPUT = """subscription($session: ID!, $after: String) {
    r: sessionOutput(sessionId: $session, after: $after) { cursor ended entries { number text } } }"""
_RUNNING = "{ r: sessions(status: [RUNNING], first: 20) { nodes { id } } }"
_RECENT = "query($board: ID) { r: board(ref: $board) { events(last: 20) { nodes { cursor number } } } }"
# Longer than the server leaves a stream without a keep-alive.
_QUIET_SECONDS = 15


class Audience:
    def __init__(self, cluster, calls, history, luck):
        self._boards, self._calls, self._history, self._luck = cluster.team.boards, calls, history, luck
        self._visits = count(1)

    async def join(self, group):
        """Start the subscribers that stay to the end."""
        for owner, board in self._boards.items():
            for transport in (self._websocket, self._sse) if owner in team.BUSY_BOARDS else (self._websocket,):
                start = (await self._calls.query(_RECENT, seconds=60, board=board))["events"]["nodes"]
                cursor, number = await self._start_of(board, start)
                stream = Stream(f"{transport.__name__[1:]} on {owner}'s board", board, number)
                group.create_task(self._follow(stream, transport, _EVENTS, cursor, board=board))
        board = self._boards["boss"]
        group.create_task(self._follow(Stream("notes", f"notes of {board}"), self._websocket, _NOTES, 0, board=board))

    async def _start_of(self, board, recent):
        if recent:
            return recent[0]["cursor"], recent[0]["number"]
        document = "query($board: ID) { r: board(ref: $board) { cursor } }"
        return (await self._calls.query(document, seconds=60, board=board))["cursor"], 0

    async def come_and_go(self):
        """One visitor after another, until cancelled. Each starts a little in the past and leaves abruptly."""
        while True:
            board = self._luck.choice(list(self._boards.values()))
            found = await self._calls.query(_RECENT, board=board)
            if found and (recent := found["events"]["nodes"]):
                stream = Stream(f"visitor {next(self._visits)}", board, recent[0]["number"], stays=False)
                transport = self._luck.choice([self._websocket, self._sse])
                with suppress(TimeoutError):
                    async with asyncio.timeout(self._luck.uniform(0.05, 4)):
                        await self._follow(stream, transport, _EVENTS, recent[0]["cursor"], board=board)
            await asyncio.sleep(self._luck.uniform(0.1, 1))

    async def watch_runs(self):
        """Follow the output of one live run after another to its end, until cancelled."""
        while True:
            if (found := await self._calls.query(_RUNNING)) and found["nodes"]:
                session_id = self._luck.choice(found["nodes"])["id"]
                stream = Stream(f"a follower of {session_id}", f"output of {session_id}", stays=False)
                transport = self._luck.choice([self._websocket, self._sse])
                await self._follow(stream, transport, _OUTPUT, None, session=session_id)
            await asyncio.sleep(0.5)

    async def _follow(self, stream, transport, document, after, **variables):
        self._history.streams.append(stream)
        while not stream.saw_the_end:
            request = {"query": document, "variables": variables | {"after": after}}
            with suppress(aiohttp.ClientError, OSError):
                async with aclosing(transport(self._luck.choice(self._calls.entrances), request)) as results:
                    async for result in results:
                        if errors := result.get("errors"):
                            self._history.outcomes[errors[0]["extensions"]["code"]] += 1
                            break
                        item = result["data"]["r"]
                        if "entries" in item:
                            stream.seen += map(text_mark, item["entries"])
                            stream.saw_the_end = item["ended"]
                        else:
                            stream.seen.append(event_mark(item) if "cursor" in item else text_mark(item))
                        after = item.get("cursor") or item["number"]
            await asyncio.sleep(0.3)

    @property
    def _authorization(self):
        return {"Authorization": f"Bearer {self._calls.token}"}

    async def _websocket(self, entrance, request):
        async with self._calls.http.ws_connect(
            f"{entrance}/graphql",
            protocols=["graphql-transport-ws"],
            heartbeat=_QUIET_SECONDS,
            timeout=aiohttp.ClientWSTimeout(ws_close=0.1),
        ) as socket:
            await socket.send_json({"type": "connection_init", "payload": self._authorization})
            async for frame in socket:
                match msgspec.json.decode(frame.data) if frame.type is aiohttp.WSMsgType.TEXT else None:
                    case {"type": "connection_ack"}:
                        await socket.send_json({"type": "subscribe", "id": "1", "payload": request})
                    case {"type": "next", "payload": result}:
                        yield result
                    case {"type": "error", "payload": errors}:
                        yield {"errors": errors}
                    case {"type": "ping"}:
                        await socket.send_json({"type": "pong"})
                    case _:
                        return

    async def _sse(self, entrance, request):
        timeout = aiohttp.ClientTimeout(sock_read=_QUIET_SECONDS)
        headers = self._authorization | {"Accept": "text/event-stream"}
        async with self._calls.http.post(
            f"{entrance}/graphql", json=request, headers=headers, timeout=timeout
        ) as response:
            async for line in response.content:
                if line.startswith(b"data: {") and line.endswith(b"\n"):
                    yield msgspec.json.decode(line.removeprefix(b"data: "))
