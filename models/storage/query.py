"""Named SQL that looks rows up by key. Any number of look-ups, of any kinds, load in one statement."""

import re
from collections.abc import Collection
from functools import lru_cache, partial
from typing import Any, Generic, NamedTuple, TypeVar

from wakeboard.models.storage.database import Connection
from wakeboard.models.storage.json_codec import decode_rows
from wakeboard.models.storage.rows import Row
from wakeboard.models.text import is_storable

R = TypeVar("R", bound=Row)


class NamedQuery(Generic[R]):
    """A query over the columns of `wanted`, which the keywords name and type. Call it with a key to get a Query."""

    def __init__(self, row: type[R], sql: str, /, **key: str) -> None:
        self.row = row
        self.sql = sql
        self.key = key
        self.decode = partial(decode_rows, row)

    def __call__(self, *key: Any) -> "Query[R]":
        return Query(self, key)


class Query(NamedTuple, Generic[R]):
    named: NamedQuery[R]
    key: tuple[Any, ...]


def query_for(row: type[R], sql: str, arguments: tuple[object, ...]) -> Query[R]:
    """A look-up for a query that was built per call. Its parameters are texts and whole numbers."""
    return Query(_named_for(row, sql, tuple(map(type, arguments))), arguments)


@lru_cache(maxsize=256)
def _named_for(row: type[Row], sql: str, kinds: tuple[type, ...]) -> NamedQuery[Any]:
    key = {f"p{n}": "text" if issubclass(kind, str) else "bigint" for n, kind in enumerate(kinds, 1)}
    return NamedQuery(row, re.sub(r"\$(\d+)", r"wanted.p\1", sql), **key)


async def load(connection: Connection, queries: Collection[Query[Any]]) -> dict[Query[Any], list[Any]]:
    found: dict[Query[Any], list[Any]] = {}
    by_name: dict[NamedQuery[Any], list[Query[Any]]] = {}
    for query in queries:
        found[query] = []
        # Such a key matches nothing, and sending it would fail everyone's look-ups.
        if all(is_storable(part) for part in query.key if isinstance(part, str)):
            by_name.setdefault(query.named, []).append(query)
    if not by_name:
        return found
    named_queries = tuple(sorted(by_name, key=id))
    columns = [
        column for named in named_queries for column in zip(*[query.key for query in by_name[named]], strict=True)
    ]
    (answers,) = await connection.fetch(_statement(named_queries), *columns)
    for named, texts in zip(named_queries, answers, strict=True):
        for query, text in zip(by_name[named], texts, strict=True):
            if text is not None:
                found[query] = named.decode(text)
    return found


@lru_cache(maxsize=256)
def _statement(named_queries: tuple[NamedQuery[Any], ...]) -> str:
    parts = []
    used = 0
    for named in named_queries:
        arrays = ", ".join(f"${used + n}::{kind}[]" for n, kind in enumerate(named.key.values(), 1))
        used += len(named.key)
        # A subquery for each key stays on its index, however stale the planner's statistics are.
        parts.append(
            f"ARRAY(SELECT (SELECT json_agg(found) FROM ({named.sql}) found)::text"
            f" FROM unnest({arrays}) wanted({', '.join(named.key)}))"
        )
    return "SELECT " + ", ".join(parts)
