"""The writes that our own clients send, taken from those clients."""

import json
from collections.abc import Callable
from typing import NamedTuple

from benchmarks.contenders.documents import INTERCEPTING, dashboard_document, posted_by
from wakeboard.client.board import BoardCalls
from wakeboard.client.gates import GateCalls
from wakeboard.client.modes import Blocking


class Write(NamedTuple):
    document: str
    # Whether the client sends it with an Idempotency-Key, so that it can try again.
    has_key: bool


def _sent_by(call: Callable[..., object], *arguments: object) -> Write:
    """The arguments travel as variables, so any will do."""
    request = posted_by(lambda: call(*arguments))
    return Write(json.loads(request.body)["query"], "Idempotency-Key" in request.headers)


_board, _gates = BoardCalls(INTERCEPTING, Blocking()), GateCalls(INTERCEPTING, Blocking())

CREATE = _sent_by(_board.create, "title")
EDIT = _sent_by(_board.edit, "card")
ASSIGN = _sent_by(_board.assign, "card", "agent")
COMMENT = _sent_by(_board.comment, "card", "body")
UPDATE = _sent_by(_board.update, "card", "DOING")
CANCEL = _sent_by(_board.cancel, "card", "reason")
PLAN = _sent_by(_gates.plan, "card", "criteria", "agent")
SUBMIT = _sent_by(_gates.submit, "card", "artifact", [], 1)
REVIEW = _sent_by(_gates.review, "card", 1, "PASS")
CHECK = _sent_by(_gates.check, "card", 1)

DASHBOARD_EDIT = Write(dashboard_document("EditCard"), has_key=True)
