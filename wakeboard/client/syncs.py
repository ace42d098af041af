"""`client.syncs`: cards that stand for things in another system, and whose turn it is to keep them in step."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Any

import msgspec

from wakeboard.client.link import given
from wakeboard.client.modes import Calls, Mode, call
from wakeboard.client.types import CardStatus, Record, Refusal, selection

_KEYS_AT_ONCE = 100
_SYNCED = "CardSynced { cardId }"


class SyncHeld(Record, frozen=True):
    lease_seconds: float


class CardResult(Record, frozen=True):
    id: str
    number: int
    status: CardStatus
    outcome: str | None
    note: str | None
    completed_at: datetime | None


class Work(Record, frozen=True):
    finished: bool
    landed_as: list[str]
    unlanded_branches: list[str]
    given_up: int


class SyncedCard(Record, frozen=True):
    key: str
    address: str
    sync: str
    seen: dict[str, str]
    card: CardResult
    work: Work


class SyncCalls(Calls[Mode]):
    @call
    async def claim(self, name: str, holder: str) -> SyncHeld | Refusal:
        return await self._link.mutate_for(SyncHeld, "claimSync", {"name": name, "holder": holder}, repeatable=True)

    @call
    async def renew(
        self, name: str, holder: str, problems: Mapping[str, str] | None = None, *, release: bool = False
    ) -> SyncHeld | Refusal:
        """`problems` has a message for each key. They replace those that Needs you lists for this sync."""
        listed = None if problems is None else [{"key": key, "message": said} for key, said in problems.items()]
        input = given(name=name, holder=holder, problems=listed, release=release)
        return await self._link.mutate_for(SyncHeld, "renewSync", input, repeatable=True)

    @call
    async def cards(self, keys: Sequence[str]) -> dict[str, SyncedCard]:
        """By key. A key that has no card is left out."""
        cards: list[SyncedCard] = []
        for start in range(0, len(keys), _KEYS_AT_ONCE):
            some = {"keys": keys[start : start + _KEYS_AT_ONCE]}
            cards += await self._read("$keys: [String!]!", "syncedCards(keys: $keys)", some)
        return {each.key: each for each in cards}

    @call
    async def unreported(self, name: str, first: int = 100) -> list[SyncedCard]:
        """Finished work whose result has not been sent, oldest first."""
        field = "unreportedCards(name: $name, first: $first)"
        return await self._read("$name: String!, $first: Int", field, {"name": name, "first": first})

    @call
    async def create_card(
        self,
        name: str,
        holder: str,
        key: str,
        *,
        address: str,
        title: str,
        body: str | None = None,
        board: str | None = None,
        assignee: str | None = None,
        labels: Sequence[str] | None = None,
        seen: Mapping[str, str] | None = None,
    ) -> str | Refusal:
        """Returns the id of the key's card. If it has one already, nothing changes."""
        input = given(name=name, holder=holder, key=key, address=address, title=title, body=body, board=board)
        return await self._write("createSyncedCard", input | given(assignee=assignee, labels=labels), seen)

    @call
    async def update_card(
        self,
        name: str,
        holder: str,
        key: str,
        *,
        seen: Mapping[str, str] | None = None,
        message: str | None = None,
        is_reply: bool = False,
        reported: datetime | None = None,
    ) -> str | Refusal:
        """The message is added only if `seen` has something new. `reported` is the card's `completed_at`."""
        input = given(name=name, holder=holder, key=key, message=message, isReply=is_reply, reported=reported)
        return await self._write("updateSyncedCard", input, seen)

    async def _read(self, declared: str, field: str, variables: dict[str, Any]) -> list[SyncedCard]:
        document = f"query({declared}) {{ found: {field} {{ {selection(SyncedCard)} }} }}"
        found = (await self._link.execute(document, variables, repeatable=True))["found"]
        return msgspec.convert(found, list[SyncedCard])

    async def _write(self, mutation: str, input: dict[str, Any], seen: Mapping[str, str] | None) -> str | Refusal:
        parts = [{"key": key, "version": version} for key, version in (seen or {}).items()]
        answer = await self._link.mutate(mutation, input | {"seen": parts}, _SYNCED, repeatable=True)
        return answer if isinstance(answer, Refusal) else str(answer["cardId"])
