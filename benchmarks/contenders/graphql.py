"""What Wakeboard, Mercurius and plain Strawberry have in common: the harness speaks GraphQL to them."""

from typing import Any

import msgspec

from benchmarks.contenders.base import Board, Contender, Listed
from benchmarks.harness.checks import WrongAnswer, expect
from benchmarks.harness.http import Connection

CARD_FIELDS = "id boardId title body note status assignee priority version updatedAt"
RETITLE = """mutation Retitle($input: EditCardInput!) {
  editCard(input: $input) { __typename ... on CardChanged { card { id title version } } }
}"""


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

    async def retitle(self, connection: Connection, board: Board, card: str, title: str) -> None:
        changed = (await self.mutate(connection, RETITLE, cardId=card, title=title))["card"]
        expect((changed["id"], changed["title"]), (card, title))

    def listed(self, answer: bytes) -> list[Card]:
        try:
            return msgspec.json.decode(answer, type=ReadAnswer).data.board.cards.nodes
        except msgspec.ValidationError as error:
            raise WrongAnswer(f"{error}: {answer[:300]!r}") from None
