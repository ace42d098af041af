"""A small schema with every shape that the executor must handle, and a switch for every way to fail."""

import asyncio
from collections import Counter
from collections.abc import AsyncGenerator
from dataclasses import dataclass, field
from datetime import UTC, datetime
from enum import StrEnum
from typing import Annotated, Any

import msgspec
import strawberry
from strawberry.scalars import JSON

from wakeboard.models.errors import BadInput, Forbidden
from wakeboard.schema.execution import Batches
from wakeboard.schema.execution.hints import Cache, Hints

VERSIONED = {Hints: Hints(cache=Cache.BY_BOARD_VERSION)}


def versioned(resolver=None):
    return strawberry.field(resolver, metadata=VERSIONED)


@strawberry.enum
class Status(StrEnum):
    TODO = "todo"
    DONE = "done"


class CardRow(msgspec.Struct, frozen=True):
    id: str
    title: Any
    priority: Any
    note: str | None = None
    status: Status = Status.TODO
    outcome: Status | None = None
    labels: Any = ("a", "b")
    metadata: Any = None
    created_at: datetime = datetime(2030, 1, 2, tzinfo=UTC)
    number: int = 0


class BoardRow(msgspec.Struct, frozen=True):
    id: str
    version: int


class EventRow(msgspec.Struct, frozen=True):
    board_id: str
    number: int


class Refused(msgspec.Struct, frozen=True):
    id: str
    message: str


GOOD = [CardRow(f"c{n}", f"Card {n} é", n, note=None if n % 2 else "n", metadata={"n": [n]}) for n in range(4)]
BAD = [
    CardRow("untitled", None, 1),
    CardRow("huge", "t", 2**40, outcome=Status.DONE),
    CardRow("odd", 7, True, labels=["a", None]),
    CardRow("text", "t", 1, labels="not a list"),
]


@dataclass
class World:
    """The store of the toy resolvers."""

    version: int = 1
    title: str = "first"
    calls: Counter = field(default_factory=Counter)
    gate: asyncio.Event | None = None
    failing: bool = False
    written: list = field(default_factory=list)
    events: int = 0
    changed: asyncio.Condition = field(default_factory=asyncio.Condition)

    async def visit(self, name):
        self.calls[name] += 1
        await (self.gate.wait() if self.gate else asyncio.sleep(0))
        if self.failing:
            raise BadInput("failing")

    async def publish(self, count=1):
        async with self.changed:
            self.events += count
            self.changed.notify_all()


world = World()


def reset():
    world.__init__()
    return world


@strawberry.interface
class Node:
    id: strawberry.ID = versioned()


@strawberry.type
class Card(Node):
    title: str = versioned()
    priority: int
    note: str | None = versioned()
    status: Status
    outcome: Status | None
    labels: list[str] = versioned()
    metadata: JSON | None
    created_at: datetime

    @classmethod
    def is_type_of(cls, value, _):
        return isinstance(value, CardRow)

    @strawberry.field
    async def related(self, first: int | None = 2) -> list["Card"]:
        await asyncio.sleep(0)
        return GOOD[: min(first or 0, self.priority, 2)]

    @strawberry.field
    @staticmethod
    def parent(card: strawberry.Parent[CardRow]) -> "Card | None":
        return {"c1": GOOD[0], "c2": BAD[0]}.get(card.id)

    @strawberry.field
    async def secret(root) -> str | None:
        if root.id == "c1":
            raise Forbidden("Not yours.")
        return root.id

    @versioned
    def fragile(self) -> str:
        if self.id == "c3":
            raise RuntimeError("password=hunter2")
        return self.id

    @strawberry.field
    def viewer(self, info: strawberry.Info) -> str:
        return info.context.caller.id


@strawberry.type
class Refusal(Node):
    message: str

    @classmethod
    def is_type_of(cls, value, _):
        return isinstance(value, Refused)


Result = Annotated[Card | Refusal, strawberry.union("Result")]


@strawberry.type
class Board:
    id: strawberry.ID

    @versioned
    async def cards(self, info: strawberry.Info, first: int | None = 50, label: str | None = None) -> list[Card] | None:
        title = world.title
        await world.visit("cards")
        return [CardRow(self.id, title, 0, note=label, labels=[str(info.context.caller.rights)])]


@strawberry.type
class Event:
    number: int = versioned()

    @versioned
    async def card(self, label: str | None = None) -> Card:
        title = world.title
        await world.visit("card")
        return CardRow(self.board_id, title, 0, note=label)

    @versioned
    async def affected(self) -> list[Card]:
        await world.visit("card")
        return GOOD[:2]


@strawberry.input
class Inner:
    status: Status = Status.DONE
    more: list["Inner"] | None = None


@strawberry.input
class Outer:
    card_id: strawberry.ID
    note: str | None
    assignee: strawberry.Maybe[str | None]
    title: strawberry.Maybe[str]
    body: str | None = strawberry.UNSET
    inner: Inner | None = None
    metadata: JSON | None = None


@strawberry.type
class Query:
    @strawberry.field
    def board(self, ref: str = "b1") -> Board:
        return BoardRow(ref, world.version)

    @strawberry.field
    async def cards(self, first: int | None = 50) -> list[Card] | None:
        return GOOD[:first]

    @strawberry.field(metadata={Hints: Hints(most=10)})
    def damaged(self) -> list[Card | None]:
        return [*GOOD, None, *BAD]

    @strawberry.field
    def lone(self, index: int) -> Card | None:
        return [*GOOD, *BAD][index]

    @strawberry.field(metadata={Hints: Hints(most=10)})
    def grid(self) -> list[list[Card] | None]:
        return [GOOD[:2], [], None, GOOD[2:], BAD[:1]]

    @strawberry.field(metadata={Hints: Hints(most=10)})
    def results(self) -> list[Result | None]:
        return [GOOD[0], Refused("r", "no"), None, GOOD[3], "neither"]

    @strawberry.field(metadata={Hints: Hints(most=10)})
    async def nodes(self) -> list[Node]:
        return [Refused("r", "no"), *GOOD[:2]]

    @strawberry.field
    def echo(self, input: Outer, extra: strawberry.Maybe[int | None] = None) -> str:
        return f"{input!r} {extra!r}"

    @strawberry.field
    def same(self, text: str) -> str:
        return text


@strawberry.type
class Mutation:
    @strawberry.mutation
    async def write(self, text: str) -> Result:
        await world.visit("write")
        if text == "fail":
            raise BadInput("No.")
        world.written.append(text)
        return CardRow("new", text, 0)


@strawberry.type
class Subscription:
    @strawberry.subscription(metadata=VERSIONED)
    async def board_changed(
        self, board: str = "b1", after: int = 0, until: int | None = None
    ) -> AsyncGenerator[Event, None]:
        if board == "hidden":
            raise Forbidden("Not your board.")
        world.calls["following"] += 1
        try:
            while after != until:
                if world.events <= after:
                    async with world.changed:
                        await world.changed.wait_for(lambda after=after: world.events > after)
                after += 1
                world.calls["yielded"] += 1
                yield EventRow(board, after)
        finally:
            world.calls["following"] -= 1

    @strawberry.subscription(metadata=VERSIONED)
    async def broadcast(self, board: str = "b1", after: int = 0) -> AsyncGenerator[Event, None]:
        async def batches(after):
            world.calls["following"] += 1
            try:
                while True:
                    async with world.changed:
                        await world.changed.wait_for(lambda after=after: world.events > after)
                    batch = [EventRow(board, number) for number in range(after + 1, world.events + 1)]
                    after = world.events
                    yield batch
            finally:
                world.calls["following"] -= 1

        world.calls["subscribed"] += 1
        return Batches(board, after, batches)

    @strawberry.subscription
    async def every_card(self) -> AsyncGenerator[Card, None]:
        async def batches(_):
            yield GOOD + BAD
            yield GOOD[:1]

        return Batches("cards", 0, batches)


schema = strawberry.Schema(Query, Mutation, Subscription)
