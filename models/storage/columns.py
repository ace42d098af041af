"""Derives a record's Tortoise model from its annotations, so that each column is declared once.

Partial indexes, checks and triggers, which Tortoise cannot declare, are SQL in the migrations.
"""

from collections.abc import Callable, Sequence
from datetime import date, datetime
from functools import partial
from types import NoneType, UnionType
from typing import Annotated, Any, TypeAlias, TypeVar, Union, get_args, get_origin

import msgspec
from tortoise import Model, fields
from tortoise.contrib.postgres.fields import ArrayField

from wakeboard.models.storage.rows import Row

R = TypeVar("R", bound=Row)

# Each record that has a table. `records/registry.py` imports them all.
STORED: list[type[Row]] = []

_FIELD_OF_TYPE: dict[object, Callable[..., Any]] = {
    bool: fields.BooleanField,
    int: fields.IntField,
    float: fields.FloatField,
    datetime: fields.DatetimeField,
    date: fields.DateField,
}


class Column:
    """In `Annotated`: the Tortoise field to use, or its options, where the type alone does not say.

    `attribute` is another name for querysets to use, where the column's own is taken by a relation.
    """

    def __init__(self, field: Callable[..., Any] | None = None, *, attribute: str = "", **options: Any) -> None:
        self.attribute = attribute
        self.field = field
        self.options = options


class References(Column):
    """In `Annotated`, on `NAME_id`: a foreign key to the record of this name. Querysets follow it as `NAME`.

    docs/architecture.md says which ones have `db_constraint=False`, and why.
    """

    def __init__(self, record: str, *, db_constraint: bool = True, on_delete: Any = fields.NO_ACTION) -> None:
        to = partial(fields.ForeignKeyField, f"wakeboard.{record}Row")
        super().__init__(to, related_name=False, on_delete=on_delete, db_constraint=db_constraint)


def _id_field(**options: Any) -> Any:
    field = fields.CharField(max_length=64, **options)
    # Tortoise validates the values of filters too, and an id that is too long must simply match nothing.
    field.validators.clear()
    return field


PRIMARY_KEY = Column(_id_field, primary_key=True)
BigInt: TypeAlias = Annotated[int, Column(fields.BigIntField)]


def table(
    name: str,
    *,
    unique: Sequence[tuple[str, ...]] = (),
    indexes: Sequence[tuple[str, ...]] = (),
    model_name: str | None = None,
    **meta_options: Any,
) -> Callable[[type[R]], type[R]]:
    """Store a record in the table `name`. Its Tortoise model becomes its `model`."""

    def declare(record: type[R]) -> type[R]:
        columns = dict(map(_column, msgspec.structs.fields(record)))
        if not any(column.pk for column in columns.values()):
            columns = {"id": fields.BigIntField(primary_key=True), **columns}  # Tortoise needs a primary key.
        options = {"table": name, "unique_together": tuple(unique), "indexes": tuple(indexes), **meta_options}
        attributes = {**columns, "Meta": type("Meta", (), options), "__module__": __name__}
        record.table, record.model = name, type(model_name or f"{record.__name__}Row", (Model,), attributes)
        STORED.append(record)
        return record

    return declare


def marked(record: type[msgspec.Struct], mark: object) -> list[msgspec.structs.FieldInfo]:
    """The fields that have `mark` in their `Annotated`, in the order of their declaration."""
    return [field for field in msgspec.structs.fields(record) if mark in _unwrap(field.type)[1]]


def _column(declared: msgspec.structs.FieldInfo) -> tuple[str, Any]:
    """The field's name in querysets, and its Tortoise field."""
    name, (kind, marks) = declared.name, _unwrap(declared.type)
    unmarked = PRIMARY_KEY if name == "id" else Column()
    column = next((mark for mark in reversed(marks) if isinstance(mark, Column)), unmarked)
    field = next((mark.field for mark in [column, *marks] if isinstance(mark, Column) and mark.field), _field_for(kind))
    options = {"null": NoneType in marks or kind is Any, **column.options}
    if isinstance(column, References):
        return name.removesuffix("_id"), field(**options)
    return (column.attribute, field(source_field=name, **options)) if column.attribute else (name, field(**options))


def _unwrap(annotation: Any) -> tuple[Any, list[Any]]:
    """The type inside `Annotated` and `| None`, with the marks around it. Being optional is the mark `NoneType`."""
    if get_origin(annotation) not in (Annotated, Union, UnionType):
        return annotation, []
    inner, *outer_marks = get_args(annotation)
    kind, marks = _unwrap(inner)
    return kind, marks + outer_marks


def _field_for(kind: Any) -> Callable[..., Any]:
    if _is_text(kind):
        return fields.TextField
    if get_origin(kind) is tuple and _is_text(get_args(kind)[0]):
        return lambda **options: ArrayField("text", **options)
    return _FIELD_OF_TYPE.get(kind, fields.JSONField)


def _is_text(kind: Any) -> bool:
    return get_origin(kind) is None and isinstance(kind, type) and issubclass(kind, str)
