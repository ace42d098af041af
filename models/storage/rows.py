"""What rules work on: immutable copies of rows, with a field for each column."""

from enum import StrEnum
from typing import Any, ClassVar

import msgspec
from tortoise import Model


class Choice(StrEnum):
    """An enum that is stored and published under its members' names."""

    @staticmethod
    def _generate_next_value_(name: str, start: int, count: int, last_values: list[Any]) -> str:
        return name


class Row(msgspec.Struct, frozen=True):
    # Set by `@table`. A row that a query works out, and that is never stored, has neither.
    table: ClassVar[str] = ""
    model: ClassVar[type[Model]]
    # Whether it holds text that erasure and retention must be able to remove, so that no copy of it may be kept.
    holds_content: ClassVar[bool] = False

    @classmethod
    def stand_ins(cls, stored: dict[str, Any], damaged: set[str]) -> dict[str, Any]:
        """JSON to read in place of these damaged fields. It must allow nothing that the lost value may have refused."""
        return {}


class Record(Row, frozen=True, kw_only=True):
    """A row that rules can look up and change."""

    # Whether storing it fails, instead of replacing a row with its id.
    insert_only: ClassVar[bool] = False

    id: str

    @property
    def lock_id(self) -> str | None:
        """The board or organization whose lock a write must hold to change this."""
        return None


class Count(Row, frozen=True):
    count: int
