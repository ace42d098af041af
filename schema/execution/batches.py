"""A subscription source whose events are numbered, so that it can be read from any place and by many at once."""

from collections.abc import AsyncGenerator, Callable, Hashable, Sequence
from contextlib import aclosing
from dataclasses import dataclass
from typing import Generic, Protocol, TypeVar


class Numbered(Protocol):
    @property
    def number(self) -> int: ...


T = TypeVar("T", bound=Numbered)


@dataclass(frozen=True, slots=True)
class Batches(Generic[T]):
    """A subscription resolver may return this, and the engine then broadcasts it: see broadcast.py.

    To Strawberry it is an ordinary stream of single events.
    """

    # Equal for two sources only if they give the same events after the same number.
    topic: Hashable
    # The subscriber wants the events after this number.
    start: int
    after: Callable[[int], AsyncGenerator[Sequence[T], None]]

    async def __aiter__(self) -> AsyncGenerator[T, None]:
        async with aclosing(self.after(self.start)) as batches:
            async for batch in batches:
                for event in batch:
                    yield event
