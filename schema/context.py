from dataclasses import dataclass

import strawberry

from wakeboard.models.records.caller import Caller
from wakeboard.models.store import Store


@dataclass(slots=True)
class Context:
    store: Store
    caller: Caller


Info = strawberry.Info[Context, None]
