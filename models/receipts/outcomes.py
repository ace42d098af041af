"""What a rule returned, as JSON and back."""

from dataclasses import asdict
from functools import cache
from typing import Any

import msgspec

from wakeboard.models.errors import IdempotencyConflict
from wakeboard.models.refusals import Refusal, UnreadReply
from wakeboard.models.storage.query import NamedQuery
from wakeboard.models.storage.rows import Record, Row
from wakeboard.models.unit_of_work import UnitOfWork


def needs_receipt(outcome: Any) -> bool:
    """A refused request leaves its key free, unless the refusal delivered replies: a repeat must get those too."""
    return bool(outcome.reply_ids) if isinstance(outcome, UnreadReply) else not isinstance(outcome, Refusal)


def pack(uow: UnitOfWork, value: Any) -> Any:
    if isinstance(value, UnreadReply):
        # Redaction finds a receipt by the owner that its fields name.
        return {"kind": UnreadReply.code, "fields": asdict(value) | {"organization_id": uow.caller.organization_id}}
    assert not isinstance(value, Refusal)
    if isinstance(value, Row) and value.holds_content:
        # Only by id, so that erasure and retention leave no copy behind.
        return {"kind": type(value).__name__, "id": value.id}  # type: ignore[attr-defined]
    if isinstance(value, Row):
        return {"kind": type(value).__name__, "fields": msgspec.to_builtins(value)}
    return [pack(uow, item) for item in value] if isinstance(value, tuple) else value


def unpack(uow: UnitOfWork, packed: Any) -> Any:
    if isinstance(packed, list):
        return tuple(unpack(uow, item) for item in packed)
    if not isinstance(packed, dict):
        return packed
    if packed["kind"] == UnreadReply.code:
        return UnreadReply(packed["fields"]["message"], packed["fields"]["reply_ids"])
    if "fields" in packed:
        return msgspec.convert(packed["fields"], _kinds()[packed["kind"]])
    record = uow.get(_by_id(packed["kind"])(packed["id"]))
    if record is None:
        raise IdempotencyConflict("This request was carried out, and what it made has been deleted.")
    return record


@cache
def _by_id(kind: str) -> NamedQuery[Record]:
    record: Any = _kinds()[kind]
    return NamedQuery(record, f"SELECT * FROM {record.table} WHERE id = wanted.id", id="text")


def _kinds(base: type[Row] = Row) -> dict[str, type[Row]]:
    return {name: kind for sub in base.__subclasses__() for name, kind in {sub.__name__: sub, **_kinds(sub)}.items()}
