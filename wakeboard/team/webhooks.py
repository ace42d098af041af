"""The `webhooks` section: who is told of a board's events."""

from typing import Annotated, Literal

from pydantic import BeforeValidator, Field

from wakeboard.team.fields import Name, Section, fold_key
from wakeboard.team.runners import HttpUrl, VariableName

EventType = Literal[
    "card.created",
    "card.moved",
    "card.assigned",
    "card.edited",
    "card.commented",
    "card.woken",
    "card.reported",
    "card.gate_attempted",
    "reply.changed",
    "attachment.changed",
    "session.changed",
    "board.changed",
]
_AnySpelling = BeforeValidator(lambda name: fold_key(name) if isinstance(name, str) else name)


def event_type(kind: str) -> str:
    """What receivers call an event of this kind."""
    return kind.lower().replace("_", ".") if kind.endswith("_CHANGED") else f"card.{kind.lower()}"


class WebhookSpec(Section):
    name: Name
    url: HttpUrl
    secret_env: VariableName
    board: Name | None = None
    events: Annotated[list[Annotated[EventType, _AnySpelling]], Field(min_length=1)] | None = None
