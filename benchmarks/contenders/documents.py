"""The requests that Wakeboard's own clients send, taken from those clients so that no copy can drift."""

import json
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any, cast

from wakeboard.client.board import BoardCalls
from wakeboard.client.link import Link
from wakeboard.client.modes import Blocking

CONTRACT = Path(__file__).parents[2] / "frontend-contract"

# Makes the body of a request for a board's first page of cards, from the board's id.
PageRequest = Callable[[str], bytes]


def dashboard_document(name: str) -> str:
    """The text in the file that the browser loads."""
    (literal,) = re.findall(rf'^export const {name} = (".*");$', (CONTRACT / "src/operations.js").read_text(), re.M)
    return str(json.loads(literal))


BOARD_CARDS = dashboard_document("BoardCards")
BOARD_CHANGED = dashboard_document("BoardChanged")


def dashboard_page(board: str) -> bytes:
    return json.dumps({"query": BOARD_CARDS, "variables": {"board": board, "after": None}}).encode()


class Intercepted(Exception):
    def __init__(self, body: bytes, headers: dict[str, str]) -> None:
        self.body, self.headers = body, headers


class _Interceptor:
    async def post(self, url: str, body: bytes, headers: dict[str, str], timeout: float) -> None:
        raise Intercepted(body, headers)


# For the Python client's calls, each of which then ends at its first request.
INTERCEPTING = Link(cast(Any, _Interceptor()), "http://127.0.0.1", "unused", timeout=1, retries=1)


def posted_by(call: Callable[[], object]) -> Intercepted:
    try:
        call()
    except Intercepted as request:
        return request
    raise AssertionError("The call posted nothing.")


def client_page(board: str) -> bytes:
    """What `client.board.cards(board)` posts."""
    return posted_by(lambda: next(BoardCalls(INTERCEPTING, Blocking()).cards(board))).body


PAGES: dict[str, PageRequest] = {"the dashboard's page": dashboard_page, "the Python client's page": client_page}
