from datetime import datetime
from enum import auto
from typing import Annotated

import msgspec
from tortoise.fields.db_defaults import Now

from wakeboard.models.records.duty import Duty
from wakeboard.models.storage.columns import Column, References, table
from wakeboard.models.storage.rows import Choice, Record


class HoldReason(Choice):
    # The branch fails its check with no card on it.
    CHECK_FAILS = auto()
    BASE_CONFLICTS = auto()
    CHECKED_OUT = auto()
    # Git or the sandbox failed, as when the remote cannot be reached.
    GATEWAY_FAILED = auto()


class Hold(msgspec.Struct, frozen=True):
    reason: HoldReason
    message: str
    since: datetime
    # What the failing check printed.
    output: str | None = None


@table("landing_queues", indexes=[("organization_id", "id")])
class LandingQueue(Duty, frozen=True, kw_only=True):
    """One branch that cards land on. The cards that wait are those whose handed-in change has its name."""

    holds_content = True

    organization_id: Annotated[str, References("Organization")]
    name: str
    held: Hold | None = None
    mending_card_id: Annotated[str | None, References("Card", db_constraint=False)] = None

    @property
    def lock_id(self) -> str:
        return self.organization_id


@table("change_texts", indexes=[("organization_id", "created_at")])
class ChangeText(Record, frozen=True, kw_only=True):
    """A card's patch, or the output of its last check. They are kept apart so that reading cards never loads them."""

    holds_content = True

    organization_id: Annotated[str, References("Organization", db_constraint=False)]
    board_id: Annotated[str, References("Board")]
    text: str
    created_at: Annotated[datetime, Column(db_default=Now())]

    @property
    def lock_id(self) -> str:
        return self.board_id
