from collections.abc import Hashable
from datetime import datetime
from enum import StrEnum
from typing import Any

import msgspec

from wakeboard.models.errors import Forbidden, Unauthenticated
from wakeboard.models.ids import board_of
from wakeboard.models.storage.rows import Row


class Scope(StrEnum):
    AGENTS_READ = "agents:read"
    AGENTS_WRITE = "agents:write"
    SESSIONS_WRITE = "sessions:write"
    CHECKS_WRITE = "checks:write"
    CONTENT_READ = "content:read"
    ADMIN = "admin"


class Tool(StrEnum):
    """What a session can do. An agent's `tools` list narrows these on every interface."""

    BOARD_READ = "board_read"
    BOARD_WRITE = "board_write"
    BOARD_WAIT = "board_wait"
    BOARD_CANCEL = "board_cancel"
    BOARD_GATE = "board_gate"
    LIST_AGENTS = "list_agents"
    DELEGATE = "delegate"
    NOTES_WRITE = "notes_write"
    NOTES_READ = "notes_read"
    ASK_COLLEAGUE = "ask_colleague"
    ASK_PERSON = "ask_person"


_SHADOW_MAY_NOT = {
    Tool.BOARD_WRITE,
    Tool.BOARD_WAIT,
    Tool.BOARD_CANCEL,
    Tool.BOARD_GATE,
    Tool.NOTES_WRITE,
    Tool.ASK_PERSON,
}


class Actor(msgspec.Struct, frozen=True):
    id: str
    name: str


class Caller(Row, frozen=True, kw_only=True):
    """A key, a session or the clock. `id` and `name` sign its writes."""

    id: str
    name: str
    organization_id: str
    token_hash: str = ""
    # The owner of its default board: a session's seat, or for a key the CEO.
    home: str | None = None

    key_id: str | None = None
    expires_at: datetime | None = None
    scopes: frozenset[Scope] = frozenset()
    # The folded names of the only agents whose sessions the key may run.
    agents: frozenset[str] | None = None

    session_id: str | None = None
    agent_id: str | None = None
    root_id: str | None = None
    tools: frozenset[Tool] | None = None
    shadow: bool = False
    ended: bool = False
    # Set for the two calls that an ended session may still make: heartbeat and end.
    signing_off: bool = False
    # The `receipts.IdempotencyKey` of a request that has an idempotency key.
    idempotency: Any = None

    @property
    def agent(self) -> str | None:
        return self.name if self.session_id else None

    @property
    def is_key(self) -> bool:
        return self.key_id is not None

    @property
    def is_person(self) -> bool:
        return self.id.startswith("usr_")

    @property
    def home_board(self) -> str | None:
        return self.home and board_of(self.home)

    @property
    def rights(self) -> Hashable:
        """Callers for whom this is equal get equal answers about a board, its cards and its history."""
        return self.organization_id, self.is_key, self.scopes, self.home, self.tools, self.ended

    def has(self, scope: Scope) -> bool:
        return scope in self.scopes or Scope.ADMIN in self.scopes

    def can_use(self, tool: Tool) -> bool:
        return (self.tools is None or tool in self.tools) and not (self.shadow and tool in _SHADOW_MAY_NOT)

    def require_live(self) -> None:
        if self.ended:
            raise session_over()

    def require(self, scope: Scope, or_tool: Tool | None = None) -> None:
        """A key needs the scope. A session needs the tool; where there is none, this is for keys only."""
        if self.session_id is None:
            if not self.has(scope):
                raise Forbidden(f"This needs a key with the {scope} scope.")
            return
        self.require_live()
        if or_tool is None:
            raise Forbidden(f"A session cannot do this. It needs a key with the {scope} scope.")
        if self.shadow and or_tool in _SHADOW_MAY_NOT:
            raise Forbidden("A shadow session reads but writes nothing.")
        if not self.can_use(or_tool):
            raise Forbidden(f"This agent's tools do not include {or_tool}.")


SYSTEM = Caller(id="system", name="system", organization_id="")


def session_over() -> Unauthenticated:
    return Unauthenticated("This session has ended, so its token no longer works. Stop the run.")
