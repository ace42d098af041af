"""Many subscribers to one board. Each must get every event once, in order, with the title that was written."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, field

import msgspec

from benchmarks.contenders.base import Board
from benchmarks.contenders.documents import BOARD_CHANGED
from benchmarks.contenders.graphql import GraphQLContender
from benchmarks.harness.checks import WrongAnswer, expect
from benchmarks.harness.http import Connection
from benchmarks.harness.load import fresh_title, together
from benchmarks.harness.websocket import Subscriber

CONNECTING_AT_ONCE = 50


@dataclass(slots=True)
class Edit:
    card: str
    missing: int
    number: int = 0
    everywhere: asyncio.Event = field(default_factory=asyncio.Event)


class Audience:
    def __init__(self, server: GraphQLContender, board: Board, size: int) -> None:
        self._server = server
        self._board = board
        self._by_title: dict[str, Edit] = {}
        # Subscribers get equal bytes for one event, so only the first to arrive is decoded.
        self._by_message: dict[bytes, Edit] = {}
        self._failure: Exception | None = None
        self._subscribers = [self._subscriber() for _ in range(size)]

    @asynccontextmanager
    async def listening(self) -> AsyncIterator[None]:
        server, waiting = self._server, iter(self._subscribers)

        async def connect() -> None:
            for subscriber in waiting:
                await subscriber.subscribe(server.port, server.headers, BOARD_CHANGED, {"board": self._board.id})

        try:
            await together(connect() for _ in range(CONNECTING_AT_ONCE))
            await self._until_all_hear()
            yield
        finally:
            for subscriber in self._subscribers:
                subscriber.close()

    async def broadcast(self, connection: Connection, card: str) -> None:
        """Retitles a card, and waits until every subscriber has heard of it."""
        await self._heard(await self._edit(connection, card))

    async def _edit(self, connection: Connection, card: str) -> Edit:
        title = fresh_title()
        edit = self._by_title[title] = Edit(card, len(self._subscribers))
        await self._server.retitle(connection, self._board, card, title)
        return edit

    async def _heard(self, edit: Edit) -> None:
        if not self._failure:
            await edit.everywhere.wait()
        if self._failure:
            raise self._failure

    async def _until_all_hear(self) -> None:
        """The protocol does not confirm a subscription, so write until one event reaches everybody."""
        for card in self._board.cards:
            async with self._server.connections(1) as (connection,):
                edit = await self._edit(connection, card)
            with suppress(TimeoutError):
                return await asyncio.wait_for(self._heard(edit), 0.5 + len(self._subscribers) / 4000)
        raise WrongAnswer("some subscribers never heard of any write")

    def _subscriber(self) -> Subscriber:
        last, keeps_order = 0, self._server.keeps_order

        def receive(message: bytes) -> None:
            nonlocal last
            edit = self._by_message.get(message) or self._decode(message)
            if edit is None:
                subscriber.pong()
                return
            if not edit.missing or (keeps_order and last and edit.number != last + 1):
                raise WrongAnswer(f"event {edit.number} came after event {last}")
            last = edit.number
            edit.missing -= 1
            if not edit.missing:
                edit.everywhere.set()

        subscriber = Subscriber(receive, self._fail)
        return subscriber

    def _decode(self, message: bytes) -> Edit | None:
        decoded = msgspec.json.decode(message)
        if decoded["type"] == "ping":
            return None
        if decoded["type"] != "next" or decoded["payload"].get("errors"):
            raise WrongAnswer(repr(message[:300]))
        event = decoded["payload"]["data"]["boardChanged"]
        edit = self._by_title.get(event["card"]["title"])
        if edit is None:
            raise WrongAnswer(f"nobody wrote this: {message[:300]!r}")
        expect((event["kind"], event["card"]["id"]), ("EDITED", edit.card))
        expect(event["number"], edit.number or event["number"])
        edit.number = event["number"]
        self._by_message[message] = edit
        return edit

    def _fail(self, error: Exception) -> None:
        self._failure = self._failure or error
        for edit in self._by_title.values():
            edit.everywhere.set()
