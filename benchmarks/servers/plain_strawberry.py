"""Strawberry and Tortoise as their manuals show them, over Wakeboard's tables, on uvicorn with uvloop.

It has no authentication, limits or board rules.
"""

import json
import os
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from datetime import UTC, datetime
from typing import Annotated, Any

import strawberry
import uvicorn
from redis.asyncio import Redis
from starlette.applications import Starlette
from starlette.responses import PlainTextResponse
from starlette.routing import Route
from strawberry.asgi import GraphQL
from tortoise import Tortoise
from tortoise.transactions import in_transaction

from wakeboard.models.records import board, card, event, registry

BoardRow, CardRow, EventRow = board.Board.model, card.Card.model, event.Event.model
redis = Redis.from_url(os.environ["REDIS_URL"])


@strawberry.type
class Card:
    id: strawberry.ID
    board_id: strawberry.ID
    title: str
    body: str
    note: str | None
    status: str
    assignee: str | None
    priority: int
    version: int
    updated_at: datetime


@strawberry.type
class Query:
    ready: bool = True  # A schema must have a query. Only writes are measured.


@strawberry.input
class EditCardInput:
    card_id: strawberry.ID
    title: str


@strawberry.type
class CardChanged:
    card: Card


@strawberry.type
class UnknownCard:
    message: str


@strawberry.type
class Mutation:
    @strawberry.mutation
    async def edit_card(
        self, input: EditCardInput
    ) -> Annotated[CardChanged | UnknownCard, strawberry.union("EditCardResult")]:
        card: Any = await CardRow.get_or_none(id=input.card_id)
        if card is None:
            return UnknownCard(message="No such card.")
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
        return CardChanged(card=Card(**{field: getattr(card, field) for field in Card.__annotations__}))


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
    routes = [
        Route("/graphql", GraphQL(strawberry.Schema(Query, Mutation))),
        Route("/readyz", PlainTextResponse("ready")),
    ]
    uvicorn.run(Starlette(routes=routes, lifespan=lifespan), port=int(os.environ["PORT"]), access_log=False)
