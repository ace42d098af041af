from collections.abc import Iterable
from dataclasses import dataclass

import strawberry

from wakeboard.models.records.caller import Caller
from wakeboard.models.store import Store


@dataclass(slots=True)
class Context:
    store: Store
    caller: Caller
    # Of all the fields in the request's document, if the engine has noted them.
    field_names: frozenset[str] | None = None

    def may_select(self, names: Iterable[str]) -> bool:
        """Lets a resolver skip loading what the document does not ask for anywhere."""
        return self.field_names is None or not self.field_names.isdisjoint(names)


Info = strawberry.Info[Context, None]
