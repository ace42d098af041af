"""GraphQL cannot leave a field out, so what a write withholds is empty. A blank must never pass for a real value."""

from collections.abc import Iterable, Iterator
from typing import Any

from pydantic.alias_generators import to_snake

from wakeboard.models.access.withholding import is_partial, is_withheld
from wakeboard.models.errors import Forbidden
from wakeboard.schema.execution.strawberry_internals import SelectedField, Selection


def refuse_misleading_blanks(info: Any, payload: object) -> None:
    """A status, flag, number or time has no empty value. Only a document that selects `withheld` gets their blanks."""
    if any(map(is_partial, vars(payload).values())):
        selections = [each for field in info.selected_fields for each in field.selections]
        if names := sorted(set(_misleading(payload, selections))):
            raise Forbidden(
                f"The write was made, but this caller may not read {', '.join(names)}."
                " Leave that out, or select `withheld` beside it to accept blanks."
            )


def _misleading(record: object, selections: list[Selection]) -> Iterator[str]:
    fields = list(_fields(selections))
    accepts_blanks = any(field.name == "withheld" for field in fields)
    for field in fields:
        name = to_snake(field.name)
        value = getattr(record, name, None)
        if is_partial(value):
            merged = [each for other in fields if other.name == field.name for each in other.selections]
            yield from _misleading(value, merged)
        elif is_withheld(record, name) and not accepts_blanks and value not in (None, "", (), [], {}):
            yield f"`{field.name}`"


def _fields(selections: Iterable[Selection]) -> Iterator[SelectedField]:
    for selection in selections:
        yield from [selection] if isinstance(selection, SelectedField) else _fields(selection.selections)
