import asyncio
from collections.abc import Hashable
from weakref import WeakValueDictionary


class SemaphorePerKey:
    """A semaphore for each caller, say. One is forgotten when nobody holds it or waits for it."""

    def __init__(self, value: int) -> None:
        self._value = value
        self._semaphores: WeakValueDictionary[Hashable, asyncio.Semaphore] = WeakValueDictionary()

    def __getitem__(self, key: Hashable) -> asyncio.Semaphore:
        return self._semaphores.get(key) or self._semaphores.setdefault(key, asyncio.Semaphore(self._value))
