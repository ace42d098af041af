"""Bounds the memory of subscriptions that wait for their client to read, for each caller and in all.

A board's events are given up while their subscriber waits (broadcast.py). Any other source is suspended with whatever
it has loaded. That is measured here, so a source needs no accounting of its own, and a new one cannot forget it.
"""

import gc
import sys
from collections import Counter
from dataclasses import fields, is_dataclass
from types import AsyncGeneratorType, CellType, FunctionType
from typing import Any

import msgspec

from wakeboard.models.storage.paging import Page
from wakeboard.schema.context import Context
from wakeboard.schema.execution.limits import Limits
from wakeboard.web.rates import RateLimited

# Through these a source can reach its data. Any other object, such as the store, is not the source's own.
_LIST_ITERATOR: type = type(iter([]))
_HOLDERS = (AsyncGeneratorType, CellType, Page, dict, frozenset, list, set, tuple, _LIST_ITERATOR)


class WaitingRoom:
    def __init__(self, limits: Limits) -> None:
        self._limits = limits
        self._by_caller: Counter[str] = Counter()
        self._total = 0

    async def wait(self, context: Context, holding: object) -> None:
        """Returns once the client has room. Raises RateLimited if what it is `holding` cannot be kept that long."""
        if not context.client.is_full:
            return
        caller_id, size, limits = context.caller.id, bytes_held_by(holding), self._limits
        del holding  # Or an error's traceback would keep it.
        if (
            self._by_caller[caller_id] + size > limits.waiting_bytes_a_caller
            or self._total + size > limits.waiting_bytes_in_all
        ):
            raise RateLimited("This client is too far behind for the server to keep its results. Subscribe again.")
        self._by_caller[caller_id] += size
        self._total += size
        try:
            await context.client.wait_for_room()
        finally:
            self._total -= size
            self._by_caller[caller_id] -= size
            if not self._by_caller[caller_id]:
                del self._by_caller[caller_id]


def bytes_held_by(root: object) -> int:
    """The size of the records, texts and collections that it holds, those in a generator's variables included."""
    size, seen = 0, set()
    unvisited: list[Any] = [root]
    while unvisited:
        value = unvisited.pop()
        if id(value) in seen:
            continue
        seen.add(id(value))
        size += sys.getsizeof(value)
        if isinstance(value, msgspec.Struct):
            unvisited += msgspec.structs.astuple(value)
        elif _is_frozen_dataclass(value):
            unvisited += (getattr(value, field.name) for field in fields(value))
        elif isinstance(value, FunctionType):
            unvisited += value.__closure__ or ()
        elif isinstance(value, _HOLDERS):
            unvisited += gc.get_referents(value)
    return size


def _is_frozen_dataclass(value: Any) -> bool:
    """Those are data. The other dataclasses, such as a request's context, lead to what all requests share."""
    return is_dataclass(type(value)) and value.__dataclass_params__.frozen
