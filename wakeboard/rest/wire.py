"""The JSON that the routes take and give. The OpenAPI document is made from these, docstrings included."""

from datetime import datetime
from typing import TYPE_CHECKING, Annotated, Any, Generic, Literal, TypeVar

from msgspec import UNSET, Meta, Struct, UnsetType

from wakeboard.models import text
from wakeboard.models.cards.blockers import MOST_BLOCKERS
from wakeboard.models.records.event import EventKind

T = TypeVar("T")

Status = Literal["todo", "doing", "blocked", "done"]
# The limits are published here and enforced by the models, so that every interface refuses in the same words.
Title = Annotated[str, Meta(extra_json_schema={"minLength": 1, "maxLength": text.TITLE})]
Prose = Annotated[str, Meta(extra_json_schema={"maxLength": text.PROSE})]
Blockers = Annotated[list[str], Meta(extra_json_schema={"maxItems": MOST_BLOCKERS})]
Labels = Annotated[list[str], Meta(extra_json_schema={"maxItems": text.LABELS})]
Priority = Annotated[int, Meta(extra_json_schema={"minimum": -(2**31), "maximum": 2**31 - 1})]
Moment = Annotated[datetime, Meta(tz=True)]
Archived = Literal["exclude", "include", "only"]
SessionStatus = Literal["queued", "running", "completed", "failed", "cancelled"]
if TYPE_CHECKING:
    Kind = str
else:
    Kind = Literal[tuple(kind.lower() for kind in EventKind)]


# A stored idempotency key is checked against the encoded body. So add a field last and with the default UNSET, which
# leaves that encoding as it was.
class Input(Struct, forbid_unknown_fields=True):
    def given(self, *names: str) -> dict[str, Any]:
        """Those of the named fields that the request holds."""
        return {name: value for name in names if (value := getattr(self, name)) is not UNSET}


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
    label: Annotated[str, Meta(description="Only cards with this label.")] | UnsetType = UNSET
    search: Annotated[str, Meta(description="Only cards with these words in their text or comments.")] | UnsetType = (
        UNSET
    )
    archived: Annotated[Archived, Meta(description="Omitted: exclude, or with `search` include.")] | UnsetType = UNSET


class BoardFilter(Paging):
    archived: Annotated[Archived, Meta(description="What to do with archived boards.")] = "exclude"


class EventFilter(Paging):
    kind: Annotated[Kind, Meta(description="Only events of this kind.")] | UnsetType = UNSET
    actor: Annotated[str, Meta(description="Only events by this actor: an id or a name.")] | UnsetType = UNSET
    since: Annotated[Moment, Meta(description="Only events at or after this time.")] | UnsetType = UNSET
    until: Annotated[Moment, Meta(description="Only events before this time.")] | UnsetType = UNSET


class SessionFilter(Paging):
    agent_id: Annotated[str, Meta(description="Only this agent's sessions.")] | UnsetType = UNSET
    status: Annotated[SessionStatus, Meta(description="Only sessions with this status.")] | UnsetType = UNSET


class NewBoard(Input):
    """Whose board to make sure of."""

    agent_id: str


class BoardEdit(Input):
    """What is left out stays as it is. A paused board starts nothing."""

    paused: bool | UnsetType = UNSET
    max_wakes: int | UnsetType = UNSET
    max_cards: int | UnsetType = UNSET


class OldCards(Input):
    """The cards that became done before this time."""

    done_before: Moment


class ArchivedCards(Input):
    """The cards that were archived at or after this time."""

    archived_since: Moment


class NewCard(Input):
    """A new card. Creating again with the same `key` returns the same card."""

    title: Title
    body: Prose | None = None
    status: Status | None = None
    assignee: str | None = None
    blocked_by: Blockers | None = None
    key: str | None = None
    priority: Priority | UnsetType | None = UNSET
    labels: Labels | UnsetType | None = UNSET


class CardEdit(Input):
    """What is left out stays as it is. Writing `assignee` clears the wake, and null unassigns."""

    title: Title | UnsetType = UNSET
    body: Prose | UnsetType | None = UNSET
    note: Prose | UnsetType | None = UNSET
    status: Status | UnsetType = UNSET
    assignee: str | UnsetType | None = UNSET
    blocked_by: Blockers | UnsetType | None = UNSET
    priority: Priority | UnsetType | None = UNSET
    labels: Labels | UnsetType | None = UNSET


class NewComment(Input):
    """A comment. Its author is the caller."""

    body: Prose


class NewSession(Input):
    """A run to queue. Name the agent by `agent_id` or by `agent`, its name."""

    message: Prose
    agent_id: str | None = None
    agent: str | None = None
    parent_id: str | None = None
    metadata: dict[str, Any] | UnsetType | None = UNSET


class Output(Struct, tag_field="object"):
    pass


class Counts(Struct):
    """How many cards stand in each column. Archived ones are not among them."""

    todo: int
    doing: int
    blocked: int
    done: int


class Board(Output, tag="board"):
    """One agent's board."""

    id: str
    agent_id: str
    cards: Counts
    archived_cards: int
    paused: bool
    max_wakes: int
    max_cards: int
    archived_at: datetime | None
    created_at: datetime


class Card(Output, tag="board_card"):
    """A hand-over. `body` is the brief, `note` is what its holder wrote back, and `blocked_by` its open blockers."""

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
    priority: int
    labels: tuple[str, ...]
    created_at: datetime
    updated_at: datetime
    archived_at: datetime | None


class FieldChange(Struct):
    """One field that an event changed. Names and values are spelled as in GraphQL."""

    field: str
    before: Any
    after: Any


class Event(Output, tag="board_event"):
    """One change to a board. Pass its `cursor` as `after` to get what has happened since."""

    cursor: str
    number: int
    board_id: str
    kind: Kind
    reason: str | None
    actor_id: str
    actor_name: str
    card_id: str | None
    comment_id: str | None
    session_id: str | None
    changes: list[FieldChange]
    created_at: datetime


class Batch(Struct):
    """How many cards this request changed. Repeat it while `has_more` is true."""

    count: int
    has_more: bool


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


class ListedSession(Output, tag="session"):
    """One run of an agent, without its texts. `consumed_micro_usd` is the same as `usage.micro_usd`."""

    id: str
    agent_id: str
    agent: str
    status: SessionStatus
    cause: str
    stop_reason: str | None
    card_id: str | None
    board_id: str | None
    parent_id: str | None
    metadata: dict[str, Any]
    usage: Usage
    consumed_micro_usd: int
    created_at: datetime
    started_at: datetime | None
    ended_at: datetime | None


class Session(ListedSession, tag="session"):
    """One run of an agent. `message` and `result` are null for a key without content:read."""

    message: str | None
    result: str | None


# A caller that may write one of these but not read it gets these fields, and of the others only what it sent.
ALWAYS_SHOWN: dict[type[Output], tuple[str, ...]] = {
    Board: ("object", "id", "agent_id"),
    Card: ("object", "id", "board_id"),
    Session: ("object", "id", "agent_id", "status", "cause"),
}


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
