"""What Wakeboard, Mercurius and plain Strawberry have in common: the harness speaks GraphQL to them."""

import random
from typing import Any

import msgspec

from benchmarks.contenders import client_writes
from benchmarks.contenders.base import Board, Contender, Listed
from benchmarks.harness.checks import WrongAnswer, expect
from benchmarks.harness.http import Connection

CARD_FIELDS = "id boardId title body note status assignee priority version updatedAt"


class Usage(msgspec.Struct):
    tokens: int


class Card(Listed):
    usage: Usage


class Cards(msgspec.Struct):
    nodes: list[Card]


class BoardCards(msgspec.Struct):
    cards: Cards


class ReadData(msgspec.Struct):
    board: BoardCards


class ReadAnswer(msgspec.Struct, forbid_unknown_fields=True):
    data: ReadData


class GraphQLContender(Contender):
    # Whether its subscribers are promised a board's events in the order of their numbers.
    keeps_order = True

    async def execute(self, connection: Connection, query: str, **variables: object) -> Any:
        """The answer's `data`, if it has no errors."""
        answer = await connection.json("POST", "/graphql", {"query": query, "variables": variables})
        if "errors" in answer:
            raise WrongAnswer(f"{answer['errors']!r:.300}")
        return answer["data"]

    async def mutate(self, connection: Connection, query: str, **fields: object) -> Any:
        """The result of a mutation that takes `$input` and selects `__typename`, unless it is a refusal."""
        (result,) = (await self.execute(connection, query, input=fields)).values()
        if result.keys() <= {"__typename", "code", "message"}:
            raise WrongAnswer(f"refused: {result}")
        return result

    async def write(self, connection: Connection, write: client_writes.Write, **fields: object) -> Any:
        """Like `mutate`, as one of our own clients sends it."""
        request = msgspec.json.encode({"query": write.document, "variables": {"input": fields}})
        key = b"Idempotency-Key: %032x\r\n" % random.getrandbits(128) if write.has_key else b""
        answer = msgspec.json.decode(await connection.send("POST", "/graphql", request, key))
        if "errors" in answer:
            raise WrongAnswer(f"{answer['errors']!r:.300}")
        (result,) = answer["data"].values()
        if "message" in result:
            raise WrongAnswer(f"refused: {result}")
        return result

    async def retitle(
        self,
        connection: Connection,
        board: Board,
        card: str,
        title: str,
        edit: client_writes.Write = client_writes.EDIT,
    ) -> None:
        changed = (await self.write(connection, edit, cardId=card, title=title))["card"]
        expect((changed["id"], changed["title"]), (card, title))

    def listed(self, answer: bytes) -> list[Card]:
        try:
            return msgspec.json.decode(answer, type=ReadAnswer).data.board.cards.nodes
        except msgspec.ValidationError as error:
            raise WrongAnswer(f"{error}: {answer[:300]!r}") from None
