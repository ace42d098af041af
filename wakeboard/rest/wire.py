"""The JSON that the routes take and give. The OpenAPI document is made from these, docstrings included."""

from datetime import datetime
from typing import Annotated, Any, Generic, Literal, TypeVar

from msgspec import UNSET, Meta, Struct, UnsetType

from wakeboard.models import text
from wakeboard.models.cards.blockers import MOST_BLOCKERS

T = TypeVar("T")

Status = Literal["todo", "doing", "blocked", "done"]
# The limits are published here and enforced by the models, so that every interface refuses in the same words.
Title = Annotated[str, Meta(extra_json_schema={"minLength": 1, "maxLength": text.TITLE})]
Prose = Annotated[str, Meta(extra_json_schema={"maxLength": text.PROSE})]
Blockers = Annotated[list[str], Meta(extra_json_schema={"maxItems": MOST_BLOCKERS})]


class Input(Struct, forbid_unknown_fields=True):
    pass


class Nothing(Input):
    pass


class Paging(Input):
    limit: Annotated[int, Meta(ge=1, le=100, description="How many entries a page holds.")] = 20
    after: Annotated[str, Meta(description="The `next_cursor` of the page before.")] | UnsetType = UNSET

    @property
    def page(self) -> dict[str, Any]:
        return {"first": self.limit, "after": None if self.after is UNSET else self.after}


class CardFilter(Paging):
    status: Annotated[Status, Meta(description="Only this column.")] | UnsetType = UNSET
    assignee: Annotated[str, Meta(description="Only this agent's cards, by name.")] | UnsetType = UNSET


class NewBoard(Input):
    """Whose board to make sure of."""

    agent_id: str


class NewCard(Input):
    """A new card. Creating again with the same `key` returns the same card."""

    title: Title
    body: Prose | None = None
    status: Status | None = None
    assignee: str | None = None
    blocked_by: Blockers | None = None
    key: str | None = None


class CardEdit(Input):
    """What is left out stays as it is. Writing `assignee` clears the wake, and null unassigns."""

    title: Title | UnsetType = UNSET
    body: Prose | UnsetType | None = UNSET
    note: Prose | UnsetType | None = UNSET
    status: Status | UnsetType = UNSET
    assignee: str | UnsetType | None = UNSET
    blocked_by: Blockers | UnsetType | None = UNSET


class NewComment(Input):
    """A comment. Its author is the caller."""

    body: Prose


class NewSession(Input):
    """A run to queue. Name the agent by `agent_id` or by `agent`, its name."""

    message: Prose
    agent_id: str | None = None
    agent: str | None = None
    parent_id: str | None = None


class Output(Struct, tag_field="object"):
    pass


class Counts(Struct):
    """How many cards stand in each column."""

    todo: int
    doing: int
    blocked: int
    done: int


class Board(Output, tag="board"):
    """One agent's board. A key without agents:read gets only the ids."""

    id: str
    agent_id: str
    cards: Counts
    created_at: datetime


class Card(Output, tag="board_card"):
    """A hand-over. `body` is the brief, `note` is what its holder wrote back, and `blocked_by` its open blockers.

    A key without agents:read gets only the ids and the fields that it sent.
    """

    id: str
    board_id: str
    title: str
    body: str
    note: str | None
    status: Status
    outcome: Literal["completed", "cancelled"] | None
    assignee: str | None
    blocked_by: tuple[str, ...]
    woken_session_id: str | None
    reported_status: Status | None
    wake_count: int
    created_at: datetime
    updated_at: datetime


class Comment(Output, tag="board_comment"):
    """A remark on a card. `author` is a ses_, usr_ or key_ id, or `system`."""

    id: str
    card_id: str
    author: str
    body: str
    created_at: datetime


class Agent(Output, tag="agent"):
    """A member of the team. `board_id` is the board that its sessions work on."""

    id: str
    name: str
    description: str
    ceo: bool
    board: bool
    roster: tuple[str, ...]
    board_id: str | None
    created_at: datetime


class Usage(Struct):
    """What a run has used. Money is in millionths of a US dollar."""

    tokens: int
    micro_usd: int


class Session(Output, tag="session"):
    """One run of an agent. `message` and `result` are null for a key without content:read."""

    id: str
    agent_id: str
    agent: str
    status: Literal["queued", "running", "completed", "failed", "cancelled"]
    cause: str
    message: str | None
    result: str | None
    stop_reason: str | None
    card_id: str | None
    board_id: str | None
    parent_id: str | None
    metadata: dict[str, Any]
    usage: Usage
    created_at: datetime


class Me(Output, tag="me"):
    """Whoever holds the token. `board_id` is a session's seat, or for a key the company board."""

    id: str
    name: str
    organization_id: str
    scopes: list[str]
    agent_id: str | None
    board_id: str | None


class Page(Struct, Generic[T]):
    """Part of a list. Pass `next_cursor` as `after` for the next part."""

    data: list[T]
    has_more: bool
    next_cursor: str | None


class ErrorDetail(Struct):
    """For a refusal, `message` starts with its code. `param` is the input at fault."""

    type: str
    code: str
    message: str
    request_id: str | None
    param: str | None


class Error(Struct):
    """Why the request failed."""

    error: ErrorDetail
