"""Relay connections over the models' pages."""

from typing import Any, NamedTuple

import strawberry

from wakeboard.models.storage.paging import Page
from wakeboard.schema.declare import field, lazy_type, versioned
from wakeboard.schema.execution import Cache


class _Edge(NamedTuple):
    cursor: str
    node: Any


@strawberry.interface(description="Anything that `Query.node` can fetch.")
class Node:
    id: strawberry.ID = versioned("A prefix that tells its kind, an underscore and 26 characters.")


@strawberry.type(description="Where a page stands in its list.")
class PageInfo:
    has_next_page: bool = versioned("Whether more entries follow.")
    has_previous_page: bool = versioned("Whether this page starts partway into the list.")
    start_cursor: str | None = versioned("The first entry's cursor. Null on an empty page.")
    end_cursor: str | None = versioned("Pass it as `after` for the next page. Null on an empty page.")


def connection(name: str, node: Any, *, counted: bool = False, base: type = object) -> Any:
    edge_fields = {
        "__annotations__": {"cursor": str, "node": node},
        "cursor": versioned("Pass it as `after` to go on from this entry."),
        "node": versioned("The entry."),
    }
    edge: Any = strawberry.type(type(f"{name}Edge", (), edge_fields), description="An entry with its cursor.")

    def edges(root: Page[Any]) -> list[_Edge]:
        """The entries with their cursors."""
        return [_Edge(root.cursor_of(each), each) for each in root.nodes]

    def page_info(root: Page[Any]) -> Page[Any]:
        """Where this page stands."""
        return root

    async def total_count(root: Page[Any]) -> int:
        """How many entries all the pages hold."""
        assert root.count
        return await root.count()

    fields = {
        "__annotations__": {"nodes": list[node]},
        "nodes": versioned("The entries."),
        "edges": field(list[edge], cache=Cache.BY_BOARD_VERSION)(edges),
        "page_info": field(PageInfo, cache=Cache.BY_BOARD_VERSION)(page_info),
    }
    if counted:
        fields["total_count"] = field(int, cache=Cache.BY_BOARD_VERSION)(total_count)
    return strawberry.type(type(f"{name}Connection", (base,), fields), description=f"A page of {name} entries.")


@strawberry.type
class _Followable:
    event_cursor: str = versioned(
        "The first page's on every later page. Following boardChanged from it misses no change to any page."
    )


AgentConnection = connection("Agent", lazy_type("agents", "AgentType"))
BoardConnection = connection("Board", lazy_type("boards", "BoardType"))
CardConnection = connection("Card", lazy_type("cards", "CardType"), counted=True, base=_Followable)
ChildCardConnection = connection("ChildCard", lazy_type("cards", "CardType"), counted=True)
TreeCardConnection = connection("TreeCard", lazy_type("cards", "CardType"))
CardSnapshotConnection = connection("CardSnapshot", lazy_type("events", "CardSnapshotType"))
CommentConnection = connection("Comment", lazy_type("cards", "CommentType"), counted=True)
EventConnection = connection("Event", lazy_type("events", "EventType"))
KeyConnection = connection("Key", lazy_type("keys", "KeyType"))
SessionConnection = connection("Session", lazy_type("sessions", "SessionType"), counted=True)
