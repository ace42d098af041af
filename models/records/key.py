from datetime import datetime
from typing import Annotated

from tortoise import fields

from wakeboard.models.records.caller import Scope
from wakeboard.models.storage.columns import Column, References, table
from wakeboard.models.storage.query import NamedQuery
from wakeboard.models.storage.rows import Record


@table("keys", indexes=[("organization_id", "id")])
class Key(Record, frozen=True, kw_only=True):
    organization_id: Annotated[str, References("Organization")]
    name: str
    token_hash: Annotated[str, Column(fields.CharField, max_length=64, unique=True)]
    scopes: tuple[Scope, ...]
    person: str | None
    person_id: str | None
    agents: tuple[str, ...] | None
    created_at: datetime
    expires_at: datetime | None = None
    revoked_at: datetime | None = None

    @property
    def lock_id(self) -> str:
        return self.organization_id


KEY = NamedQuery(Key, "SELECT * FROM keys WHERE id = wanted.id", id="text")
