from datetime import datetime
from typing import Annotated

import msgspec

from wakeboard.models.records.duty import Duty
from wakeboard.models.storage.columns import References, table


class SyncProblem(msgspec.Struct, frozen=True):
    key: str
    message: str
    since: datetime


@table("syncs", indexes=[("organization_id", "id")])
class Sync(Duty, frozen=True, kw_only=True):
    """The duty of keeping cards in step with another system. Its progress is on those cards, in `Card.source`."""

    organization_id: Annotated[str, References("Organization")]
    name: str
    problems: tuple[SyncProblem, ...] = ()

    @property
    def lock_id(self) -> str:
        return self.organization_id
