"""Marks, for use in `Annotated`, that say how history treats a field of a card or of its gate."""

from typing import Any

import msgspec

from wakeboard.models.storage.columns import marked

# A change to the field is an event that lists it, and raises the card's version.
TRACKED = object()
# Every event of the card holds the field's value.
IN_SNAPSHOT = object()


def tracked_fields(record: type[msgspec.Struct], **shown_as: str) -> tuple[str, ...]:
    """`shown_as` names the property that readers see in place of a stored field."""
    return tuple(shown_as.get(field.name, field.name) for field in marked(record, TRACKED))


def snapshot_fields(record: type[msgspec.Struct], *, always_written: tuple[str, ...]) -> list[Any]:
    """For `msgspec.defstruct`. A field keeps its default, which is its value in snapshots that are older than it."""
    fields = marked(record, IN_SNAPSHOT)
    required = [field for field in fields if field.required or field.name in always_written]
    optional = [(field.name, field.type, _default_of(field)) for field in fields if field not in required]
    return [(field.name, field.type) for field in required] + optional


def _default_of(field: msgspec.structs.FieldInfo) -> Any:
    return msgspec.field(default_factory=field.default_factory) if field.default is msgspec.NODEFAULT else field.default
