"""A subscription source that has several events ready at a time."""

from collections.abc import AsyncGenerator, Sequence
from contextlib import aclosing
from typing import Generic, TypeVar

T = TypeVar("T")


class Batches(Generic[T]):
    """A subscription resolver may return this. The engine then renders a batch's events in one round of loads.

    To Strawberry it is an ordinary stream of single events.
    """

    def __init__(self, batches: AsyncGenerator[Sequence[T], None]) -> None:
        self.batches = batches

    async def __aiter__(self) -> AsyncGenerator[T, None]:
        async with aclosing(self.batches) as batches:
            async for batch in batches:
                for event in batch:
                    yield event


async def batches_of_one(events: AsyncGenerator[T, None]) -> AsyncGenerator[Sequence[T], None]:
    async with aclosing(events):
        async for event in events:
            yield [event]
