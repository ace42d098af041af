from collections.abc import Iterable
from dataclasses import dataclass

import strawberry

from wakeboard.models.records.caller import Caller
from wakeboard.models.store import Store


class Receiver:
    """Where a subscription's results go. This one always has room. The server's connections know better."""

    __slots__ = ()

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

    def may_select(self, names: Iterable[str]) -> bool:
        """Lets a resolver skip loading what the document does not ask for anywhere."""
        return self.field_names is None or not self.field_names.isdisjoint(names)


Info = strawberry.Info[Context, None]
