from collections.abc import Iterable
from dataclasses import dataclass
from typing import ClassVar

import strawberry

from wakeboard.models.markdown.renderer import Allowance
from wakeboard.models.records.caller import Caller
from wakeboard.models.store import Store


class Receiver:
    """Where a subscription's results go. This one always has room. The server's connections know better."""

    __slots__ = ()
    # If so, sending to it never waits unless `is_full`, and so one task may send to many.
    knows_when_full: ClassVar[bool] = False

    @property
    def is_full(self) -> bool:
        return False

    async def wait_for_room(self) -> None:
        """Returns once it is not full."""


@dataclass(slots=True)
class Context:
    store: Store
    caller: Caller
    client: Receiver = Receiver()  # noqa: RUF009 - it has no state
    # Of all the fields in the request's document, if the engine has noted them.
    field_names: frozenset[str] | None = None
    # Made when first needed. A subscription starts a new one for each batch of results.
    rendering: Allowance | None = None

    def may_select(self, names: Iterable[str]) -> bool:
        """Lets a resolver skip loading what the document does not ask for anywhere."""
        return self.field_names is None or not self.field_names.isdisjoint(names)

    async def html(self, markdown: str, board_id: str) -> str:
        self.rendering = self.rendering or Allowance()
        return await self.store.markdown.html(markdown, board_id, self.rendering)


Info = strawberry.Info[Context, None]
