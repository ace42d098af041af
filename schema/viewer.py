"""The caller itself, and look-up by any id."""

from collections.abc import Awaitable, Callable
from typing import Annotated

from strawberry import ID

from wakeboard.models.agents.queries import agent_by_id
from wakeboard.models.boards.queries import find_board
from wakeboard.models.cards.queries import find_card
from wakeboard.models.comments.queries import find_comment
from wakeboard.models.records.agent import Agent
from wakeboard.models.records.board import Board
from wakeboard.models.records.caller import Caller
from wakeboard.models.records.session import Session
from wakeboard.models.schedules.queries import find_schedule
from wakeboard.models.sessions.queries import find_session
from wakeboard.models.store import Store
from wakeboard.schema.agents import AgentType
from wakeboard.schema.boards import BoardType
from wakeboard.schema.connections import Node
from wakeboard.schema.context import Info
from wakeboard.schema.declare import about, field, plain, shows
from wakeboard.schema.sessions import SessionType

_FINDERS: dict[str, Callable[[Store, Caller, str], Awaitable[object]]] = {
    "agt": agent_by_id,
    "bcm": find_comment,
    "brd": find_board,
    "crd": find_card,
    "dep": find_schedule,
    "ses": find_session,
}


@shows(Caller)
class ViewerType:
    """Whoever holds the token."""

    id: ID = plain("The id that signs its writes.")
    name: str = plain("The name that signs its writes.")
    organization_id: ID = plain("Its organization.")

    @field(list[str])
    @staticmethod
    def scopes(root: Caller) -> list[str]:
        """A key's scopes. A session has none."""
        return sorted(root.scopes)

    @field(AgentType | None)
    @staticmethod
    async def agent(root: Caller, info: Info) -> Agent | None:
        """For a session, its agent."""
        return await agent_by_id(info.context.store, root, root.agent_id) if root.agent_id else None

    @field(SessionType | None)
    @staticmethod
    async def session(root: Caller, info: Info) -> Session | None:
        """For a session, itself."""
        return await find_session(info.context.store, root, root.session_id) if root.session_id else None

    @field(BoardType | None)
    @staticmethod
    async def board(root: Caller, info: Info) -> Board | None:
        """A session's seat, or for a key the company board."""
        return await find_board(info.context.store, root, None)


@field(ViewerType)
def viewer(info: Info) -> Caller:
    """Whoever holds the token."""
    info.context.caller.require_live()
    return info.context.caller


@field(Node | None)
async def node(info: Info, id: Annotated[ID, about("Its id.")]) -> object:
    """Anything, by its id. Null if it does not exist or is not the caller's to see."""
    info.context.caller.require_live()
    find = _FINDERS.get(id[:3])
    return await find(info.context.store, info.context.caller, id) if find else None
