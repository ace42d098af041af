"""The export's types against the stored records, and against the names that files already hold."""

import json
from pathlib import Path

import msgspec
import pytest
from msgspec import inspect

from wakeboard.models.transfer.format import EXPORTED, NOT_EXPORTED
from wakeboard.models.transfer.lines import FileLine

# Every member of format 1 as it was released, by its path, and whether a file must have it. Never edit this.
RELEASED = json.loads((Path(__file__).parent / "format_1.json").read_text())


def members(kind, path=""):
    if isinstance(kind, inspect.StructType):
        for position, field in enumerate(kind.fields):
            inner = f"{path}.{position if kind.array_like else field.encode_name}".lstrip(".")
            yield inner, field.required
            yield from members(field.type, inner)
    for inner in getattr(kind, "types", ()):
        yield from members(inner, path)
    for name in ("type", "item_type", "value_type"):
        if hasattr(kind, name):
            yield from members(getattr(kind, name), path)


@pytest.mark.parametrize("kind", EXPORTED)
def test_each_stored_field_is_exported_or_left_out_on_purpose(kind):
    record, exported = EXPORTED[kind]
    left_out = NOT_EXPORTED.get(record, set())
    advice = f"Make {exported.__name__} or NOT_EXPORTED in models/transfer/format.py match {record.__name__}."
    assert sorted(record.__struct_fields__) == sorted([*exported.__struct_fields__, *left_out]), advice
    assert not [field.name for field in msgspec.structs.fields(record) if field.required and field.name in left_out]


def test_format_1_keeps_every_name_that_it_was_released_with():
    assert RELEASED.keys() - dict(members(inspect.type_info(FileLine))).keys() == set()


def test_a_released_file_has_every_member_that_an_import_needs():
    needed = [path for path, required in members(inspect.type_info(FileLine)) if required]
    # What a new optional value needs inside itself is no demand on older files.
    assert [path for path in needed if path.rpartition(".")[0] in RELEASED and not RELEASED.get(path)] == []
