"""`client.landing`: the landing queues, and the calls with which a gateway runs one."""

from collections.abc import AsyncGenerator, Mapping, Sequence
from contextlib import aclosing
from datetime import datetime
from typing import Any, Literal, TypeAlias

import msgspec

from wakeboard.client.changes import Change, SendBackCause, named_paths, output_fields, sendable
from wakeboard.client.link import given
from wakeboard.client.modes import Calls, Mode, call, stream
from wakeboard.client.types import Record, Refusal, selection

HoldReason: TypeAlias = Literal["CHECK_FAILS", "BASE_CONFLICTS", "CHECKED_OUT", "GATEWAY_FAILED"]


class Hold(Record, frozen=True):
    reason: HoldReason
    message: str
    since: datetime


class LandingQueue(Record, frozen=True):
    name: str
    claimed: bool
    held: Hold | None
    mending_card_id: str | None


class QueuedCard(Record, frozen=True):
    id: str
    title: str
    note: str | None
    assignee: str | None
    change: Change


class QueueWithCards(LandingQueue, frozen=True):
    cards: list[QueuedCard]  # In the order in which they land.


class LandingQueueClaimed(Record, frozen=True):
    queue: LandingQueue
    lease_seconds: float


class HandIn(Record, frozen=True):
    card_id: str
    head: str


class StackedHandIn(HandIn, frozen=True):
    commit: str  # As which it lands.


_WITH_CARDS = f"{selection(LandingQueue)} cards(first: $first) {{ {selection(QueuedCard)} }}"


class LandingCalls(Calls[Mode]):
    @call
    async def hold_output(self, queue: str) -> str | None:
        """What the check that holds a queue printed. It needs content:read, and the read goes into the audit log."""
        document = "query($name: String!) { landingQueue(name: $name) { held { output } } }"
        found = (await self._link.execute(document, {"name": queue}, repeatable=True))["landingQueue"]
        return found["held"]["output"] if found and found["held"] else None

    @stream
    def all(self) -> AsyncGenerator[LandingQueue, None]:
        return self._link.records(LandingQueue, "landingQueues", {})

    @call
    async def get(self, name: str, *, first: int = 500) -> QueueWithCards | None:
        document = f"query($name: String!, $first: Int) {{ landingQueue(name: $name) {{ {_WITH_CARDS} }} }}"
        found = (await self._link.execute(document, {"name": name, "first": first}, repeatable=True))["landingQueue"]
        return msgspec.convert(found, QueueWithCards) if found else None

    @stream
    async def watch(self, name: str, *, first: int = 500) -> AsyncGenerator[QueueWithCards, None]:
        """The queue as it stands, once it exists, and again after each change and each outage."""
        field = f"it: landingQueueChanged(name: $name) {{ {_WITH_CARDS} }}"
        document = f"subscription($name: String!, $first: Int) {{ {field} }}"
        async with aclosing(self._link.subscribe(document, lambda: {"name": name, "first": first})) as results:
            async for result in results:
                yield msgspec.convert(result["it"], QueueWithCards)

    @call
    async def claim(self, queue: str, holder: str) -> LandingQueueClaimed | Refusal:
        input = {"queue": queue, "holder": holder}
        return await self._link.mutate_for(LandingQueueClaimed, "claimLandingQueue", input, repeatable=True)

    @call
    async def renew(self, queue: str, holder: str, *, release: bool = False) -> LandingQueue | Refusal:
        """A refusal means that another gateway has taken over."""
        return await self._update("renewLandingQueue", given(queue=queue, holder=holder, release=release))

    @call
    async def hold(
        self, queue: str, holder: str, reason: HoldReason, message: str, *, output: str | None = None
    ) -> LandingQueue | Refusal:
        input = given(queue=queue, holder=holder, reason=reason, message=sendable(message[:10_000]))
        return await self._update("holdLandingQueue", input | given(output=output_fields(output).get("output")))

    @call
    async def resume(self, queue: str, holder: str) -> LandingQueue | Refusal:
        return await self._update("resumeLandingQueue", given(queue=queue, holder=holder))

    @call
    async def check(self, queue: str, holder: str, hand_ins: Sequence[HandIn]) -> LandingQueue | Refusal:
        named = [HandIn(each.card_id, each.head) for each in hand_ins]
        return await self._update("checkChanges", given(queue=queue, holder=holder, handIns=named))

    @call
    async def reserve(
        self,
        queue: str,
        holder: str,
        hand_ins: Sequence[StackedHandIn],
        *,
        output: str | None = None,
        output_cut: bool = False,
    ) -> LandingQueue | Refusal:
        """Before moving the branch. `output` is that of the check that passed."""
        input = given(queue=queue, holder=holder, handIns=hand_ins) | output_fields(output, output_cut)
        return await self._update("reserveChanges", input)

    @call
    async def release(self, queue: str, holder: str) -> LandingQueue | Refusal:
        """Put the cards that are being checked, and those that are reserved, back in line."""
        return await self._update("releaseChanges", given(queue=queue, holder=holder))

    @call
    async def land(self, queue: str, hand_ins: Sequence[StackedHandIn]) -> LandingQueue | Refusal:
        """After moving the branch."""
        return await self._update("landChanges", given(queue=queue, handIns=hand_ins))

    @call
    async def send_back(
        self,
        queue: str,
        holder: str,
        hand_in: HandIn,
        cause: SendBackCause,
        *,
        paths: Sequence[str] = (),
        output: str | None = None,
        output_cut: bool = False,
    ) -> LandingQueue | Refusal:
        input = given(queue=queue, holder=holder, cardId=hand_in.card_id, head=hand_in.head, cause=cause)
        input |= {"paths": named_paths(paths)} | output_fields(output, output_cut)
        return await self._update("sendBackChange", input)

    @call
    async def request_approval(self, queue: str, holder: str, hand_in: HandIn) -> LandingQueue | Refusal:
        input = given(queue=queue, holder=holder, cardId=hand_in.card_id, head=hand_in.head)
        return await self._update("requestApproval", input)

    async def _update(self, mutation: str, input: Mapping[str, Any]) -> LandingQueue | Refusal:
        return await self._link.mutate_for(LandingQueue, mutation, input, "LandingQueueUpdated.queue", repeatable=True)
