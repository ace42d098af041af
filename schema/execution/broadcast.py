"""Delivers numbered events to many subscribers at the cost of one.

Subscribers who get equal results and stand at the same event form a group. The group's one task reads the next events,
renders them once, and writes each result to every member's connection in one loop. The members' own tasks sleep.

A member whose connection is full leaves its group, and waits with nothing but the number of the last event that it got.
It then starts a group of its own, which merges with the others when it has caught up.

An event can show a card as it is now. A member gets only results that were begun after it joined, so what it sees is
never older than its request, and never goes back in time.
"""

import asyncio
from collections.abc import Hashable, Sequence
from contextlib import aclosing
from dataclasses import dataclass, field
from typing import Any

from wakeboard.schema.execution.batches import Batches, Numbered
from wakeboard.schema.execution.errors import Rejected
from wakeboard.schema.execution.subscriber import Subscriber

# What a group's members have in common, and the last event that they will have got once its present batch is sent.
_Place = tuple[Hashable, int]


@dataclass(slots=True, eq=False)
class _Member:
    subscriber: Subscriber
    # The number of the last event that it got.
    position: int
    # None once it has left.
    group: "_Group | None" = None
    # Resolves when it leaves: with whether there may be more events, or with the error that ends its subscription.
    left: asyncio.Future[bool | Rejected] = field(default_factory=asyncio.Future)


class Broadcaster:
    def __init__(self) -> None:
        self._groups: dict[_Place, _Group] = {}

    async def stream(self, subscriber: Subscriber, source: Batches[Any]) -> None:
        """Delivers the source's events until it ends or fails."""
        key, position = (subscriber.sharing_key, source.topic), source.start
        while True:
            await subscriber.client.wait_for_room()
            member = _Member(subscriber, position)
            group = self._groups.get((key, position)) or _Group(self._groups, (key, position), source)
            group.add(member)
            try:
                outcome = await member.left
            finally:
                if member.group:
                    member.group.remove(member, False)
            if isinstance(outcome, Rejected):
                raise Rejected(outcome.errors)
            if not outcome:
                return
            position = member.position


class _Group:
    def __init__(self, groups: dict[_Place, "_Group"], place: _Place, source: Batches[Any]) -> None:
        self._groups = groups
        self._place = place
        self._members: dict[_Member, None] = {}
        groups[place] = self
        self._task = asyncio.create_task(self._run(source))

    def add(self, member: _Member) -> None:
        """It gets the batches after the one that is being sent, if any."""
        member.group = self
        self._members[member] = None

    def remove(self, member: _Member, outcome: bool | Rejected) -> None:
        member.group = None
        del self._members[member]
        if not member.left.done():
            member.left.set_result(outcome)
        if not self._members:
            self._vacate_place()
            self._task.cancel()

    async def _run(self, source: Batches[Any]) -> None:
        outcome: bool | Rejected = False
        try:
            async with aclosing(source.after(self._place[1])) as batches:
                async for batch in batches:
                    self._vacate_place()
                    self._place = self._place[0], batch[-1].number
                    self._groups[self._place] = self
                    await self._send(batch)
                    if not self._members or self._merge():
                        return
        except Exception as error:
            outcome = Rejected.of(error)
        finally:
            for member in list(self._members):
                self.remove(member, outcome)

    def _vacate_place(self) -> None:
        if self._groups.get(self._place) is self:
            del self._groups[self._place]

    def _merge(self) -> bool:
        """Hands the members over to another group that has come to the same place, if there is one."""
        other = self._groups.setdefault(self._place, self)
        if other is self:
            return False
        for member in self._members:
            other.add(member)
        self._members.clear()
        return True

    async def _send(self, events: Sequence[Numbered]) -> None:
        audience = list(self._members)

        def is_wanted() -> bool:
            """Whether anyone has room. Those that have none leave, so that nothing is rendered for them alone."""
            while audience and not self._has_room(audience[-1]):
                audience.pop()
            return bool(audience)

        while events and audience:
            try:
                results = await audience[-1].subscriber.render(events, is_wanted)
                for event, result in zip(events, results, strict=False):
                    for member in audience:
                        if self._has_room(member):
                            member.position = event.number
                            await member.subscriber.deliver(result)
            except Rejected as error:
                for member in audience:
                    if member.group is self:
                        self.remove(member, error)
                return
            events = events[len(results) :]

    def _has_room(self, member: _Member) -> bool:
        if member.group is self and member.subscriber.client.is_full:
            self.remove(member, True)
        return member.group is self
