"""Strawberry and Tortoise as their manuals show them, over Wakeboard's tables, on uvicorn with uvloop.

It has no authentication, limits or board rules.
"""

import json
import os
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from datetime import UTC, datetime
from functools import cache
from types import NoneType
from typing import Annotated, Any, Literal, get_args, get_origin

import msgspec
import strawberry
import uvicorn
from redis.asyncio import Redis
from starlette.applications import Starlette
from starlette.responses import PlainTextResponse
from starlette.routing import Route
from strawberry.asgi import GraphQL
from strawberry.scalars import JSON
from tortoise import Tortoise
from tortoise.transactions import in_transaction

from wakeboard.client import types as client
from wakeboard.models.records import board, card, event, registry

BoardRow, CardRow, EventRow = board.Board.model, card.Card.model, event.Event.model
redis = Redis.from_url(os.environ["REDIS_URL"])


def declare(name: str, fields: dict[str, Any], *interfaces: type) -> Any:
    return strawberry.type(type(name, interfaces, {"__annotations__": fields}))


@cache
def graphql_type(kind: Any) -> Any:
    """For one of the Python client's types. It selects all their fields, so the schema must have them."""
    origin, arguments = get_origin(kind), get_args(kind)
    if origin is Literal:
        return str
    if origin is list:
        return list[graphql_type(arguments[0])]  # type: ignore[misc]
    if NoneType in arguments:
        return graphql_type(arguments[0]) | None
    if isinstance(kind, type) and issubclass(kind, client.Record):
        return declare(kind.__name__, {each.name: graphql_type(each.type) for each in msgspec.structs.fields(kind)})
    return JSON if kind is Any else kind


@strawberry.interface
class Refusal:
    code: str
    message: str


# The client asks for these details in every write.
DETAILS: dict[str, dict[str, Any]] = {
    "AlreadyClaimed": {"holder": str},
    "AlreadyWorking": {"card_id": str},
    "AlreadySuperseded": {"by": str},
    "AmbiguousColleague": {"session_ids": list[str]},
    "Blocked": {"blocked_by": list[str]},
    "InvalidInput": {"field": str},
    "DependencyCycle": {"path": list[str]},
    "GateFailed": {"clauses": list[str]},
    "WipLimit": {"stage": str, "cap": int},
}
UNASSIGNED = client.Waiting("UNASSIGNED", "Nobody is assigned. Assign it to start an agent.")


@strawberry.type
class Query:
    ready: bool = True  # A schema must have a query. Only writes are measured.


@strawberry.input
class EditCardInput:
    card_id: strawberry.ID
    title: str


@strawberry.type
class CardChanged:
    card: Any = strawberry.field(graphql_type=graphql_type(client.Card))


@strawberry.type
class UnknownCard(Refusal):
    pass


@strawberry.type
class Mutation:
    @strawberry.mutation
    async def edit_card(
        self, input: EditCardInput
    ) -> Annotated[CardChanged | UnknownCard, strawberry.union("EditCardResult")]:
        card: Any = await CardRow.get_or_none(id=input.card_id)
        if card is None:
            return UnknownCard(code="unknown_card", message="No such card.")
        changes = [["title", card.title, input.title]]
        card.title, card.version, card.updated_at = input.title, card.version + 1, datetime.now(UTC)
        snapshot = {"card_id": card.id, "title": card.title, "status": card.status, "version": card.version}
        async with in_transaction():
            await card.save(update_fields=["title", "version", "updated_at"])
            board = await BoardRow.select_for_update().get(id=card.board_id)
            board.last_event += 1
            await board.save(update_fields=["last_event"])
            await EventRow.create(
                board_id=board.id,
                number=board.last_event,
                era=board.era,
                kind="EDITED",
                actor_id="system",
                actor_name="system",
                at=card.updated_at,
                card_id=card.id,
                snapshot=snapshot,
                changes=changes,
                affected_ids=[],
                affects=[],
            )
        await redis.publish(board.id, json.dumps({"number": board.last_event, "card": snapshot}))
        card.parked, card.withheld = card.parked_because is not None, []
        card.waiting = None if card.assignee else UNASSIGNED
        card.created_by = client.Actor(card.created_by_id, card.created_by_name)
        return CardChanged(card=card)


@asynccontextmanager
async def lifespan(app: Starlette) -> AsyncIterator[None]:
    credentials = {name: os.environ[f"PG{name.upper()}"] for name in ("host", "user", "database")}
    connection = {"engine": "tortoise.backends.asyncpg", "credentials": {**credentials, "maxsize": 16}}
    tables = {"models": [registry.__name__]}
    await Tortoise.init(
        {"connections": {"default": connection}, "apps": {"wakeboard": tables}}, _enable_global_fallback=True
    )
    yield
    await Tortoise.close_connections()


if __name__ == "__main__":
    refusals = [declare(name, fields, Refusal) for name, fields in DETAILS.items()]
    routes = [
        Route("/graphql", GraphQL(strawberry.Schema(Query, Mutation, types=refusals))),
        Route("/readyz", PlainTextResponse("ready")),
    ]
    uvicorn.run(Starlette(routes=routes, lifespan=lifespan), port=int(os.environ["PORT"]), access_log=False)
