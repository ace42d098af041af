"""`client.changes`: the work on a card's branch, and the calls with which a gateway reports it."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Any, Literal, TypeAlias

import msgspec

from wakeboard.client.link import given
from wakeboard.client.modes import Calls, Mode, call
from wakeboard.client.types import Card, CardStatus, Record, Refusal, selection

ChangeState: TypeAlias = Literal["OPEN", "APPROVAL", "QUEUED", "CHECKING", "LANDED"]
SendBackCause: TypeAlias = Literal["CONFLICT", "CHECK", "COMMIT", "SCOPE", "MISSING", "REQUEST"]

# What the server keeps. More is not sent, so that no report is refused for its size.
PATCH_CHARACTERS = 500_000
OUTPUT_CHARACTERS = 20_000
_MOST_FILES = 1_000
_MOST_NAMED_PATHS = 100
_PATCH_BYTES = 600_000
_FILES_BYTES = 300_000
_PATHS_BYTES = 50_000
_PAGE = 500


class FileChange(Record, frozen=True):
    path: str
    added: int | None = None  # None for a binary file.
    removed: int | None = None


class SendBack(Record, frozen=True):
    cause: SendBackCause
    paths: list[str]


class Change(Record, frozen=True):
    branch: str
    state: ChangeState
    queue: str | None
    mends: bool
    session_id: str | None
    running: bool
    problem: str | None
    base: str | None
    head: str | None
    file_count: int
    left_out: list[str]
    approved_by: str | None
    handed_in_at: datetime | None
    reserved_as: list[str]
    sent_back: SendBack | None
    conflicts: int
    landed_head: str | None
    landed_as: str | None


class Check(Record, frozen=True):
    head: str
    passed: bool
    output: str | None  # None without content:read.
    output_cut: bool


class ChangeWithDiff(Change, frozen=True):
    files: list[FileChange]
    patch: str | None  # None without content:read.
    patch_cut: bool
    check: Check | None


class BranchStatus(Record, frozen=True):
    card_id: str
    status: CardStatus
    outcome: str | None
    state: ChangeState | None
    head: str | None
    landed_head: str | None
    landed_as: str | None


class _WithChange(Record, frozen=True):
    change: Change | None


class _WithDiff(Record, frozen=True):
    change: ChangeWithDiff | None


class ChangeCalls(Calls[Mode]):
    @call
    async def get(self, card_id: str) -> Change | None:
        """None if there is no such card, or if it has no branch."""
        card = await self._link.fetch(_WithChange, "($id: ID!)", "card(id: $id)", {"id": card_id})
        return card.change if card else None

    @call
    async def diff(self, card_id: str) -> ChangeWithDiff | None:
        """With its files, patch and last check. Reading those goes into the audit log."""
        card = await self._link.fetch(_WithDiff, "($id: ID!)", "card(id: $id)", {"id": card_id})
        return card.change if card else None

    @call
    async def of(self, card_ids: Sequence[str]) -> dict[str, BranchStatus]:
        """By card id, without the cards that do not exist. A gateway's key may ask this."""
        document = f"query($ids: [ID!]!) {{ branchStatuses(cardIds: $ids) {{ {selection(BranchStatus)} }} }}"
        found: list[BranchStatus] = []
        for start in range(0, len(card_ids), _PAGE):
            data = await self._link.execute(document, {"ids": list(card_ids[start : start + _PAGE])}, repeatable=True)
            found += msgspec.convert(data["branchStatuses"], list[BranchStatus])
        return {status.card_id: status for status in found}

    @call
    async def approve(
        self, card_id: str, head: str, *, approved: bool = True, notes: str | None = None
    ) -> Card | Refusal:
        input = given(cardId=card_id, head=head, approved=approved, notes=notes)
        return await self._link.change(Card, "approveChange", input)

    @call
    async def open(
        self, card_id: str, session_id: str, branch: str, *, queue: str | None = None, checks: bool = False
    ) -> Change | Refusal:
        """Before the agent starts. From then on the card cannot be done until its work has been reported."""
        input = given(cardId=card_id, sessionId=session_id, branch=branch, queue=queue, checks=checks)
        return await self._report("openChange", input)

    @call
    async def adopt(self, card_id: str, branch: str, *, queue: str) -> Change | Refusal:
        """For a card whose branch was never reported. It cannot be done until a run has reported its work."""
        return await self._report("adoptChange", given(cardId=card_id, branch=branch, queue=queue))

    @call
    async def report(
        self,
        card_id: str,
        session_id: str,
        *,
        base: str,
        head: str,
        files: Sequence[FileChange],
        patch: str,
        patch_cut: bool = False,
        left_out: Sequence[str] = (),
        needs_approval: bool = False,
    ) -> Change | Refusal:
        """After the run has stopped and its work is committed, and before the session is ended."""
        listed = [msgspec.structs.replace(file, path=sendable(file.path)) for file in files[:_MOST_FILES]]
        input = given(cardId=card_id, sessionId=session_id, base=base, head=head, needsApproval=needs_approval)
        input |= given(files=_fitting(listed, _FILES_BYTES), fileCount=len(files), leftOut=named_paths(left_out))
        kept = _start_of_patch(patch)
        input |= given(patch=kept, patchCut=patch_cut or len(kept) < len(patch))
        return await self._report("reportChange", input)

    @call
    async def report_failure(
        self, card_id: str, session_id: str, problem: str, *, fixable: bool = False
    ) -> Change | Refusal:
        """In place of `report`. If the agent can cure it, a handed-in card is sent back. Otherwise it is parked."""
        problem = sendable(problem[:OUTPUT_CHARACTERS])
        input = given(cardId=card_id, sessionId=session_id, problem=problem, fixable=fixable)
        return await self._report("reportFailedCommit", input)

    @call
    async def report_check(
        self, card_id: str, session_id: str, head: str, *, passed: bool, output: str, output_cut: bool = False
    ) -> Change | Refusal:
        """After `report`, for a check outside any queue. It supplies a gated card's `tests` clause."""
        input = given(cardId=card_id, sessionId=session_id, head=head, passed=passed) | output_fields(
            output, output_cut
        )
        return await self._report("reportCheck", input)

    async def _report(self, mutation: str, input: Mapping[str, Any]) -> Change | Refusal:
        return await self._link.mutate_for(Change, mutation, input, "ChangeReported.change", repeatable=True)


def sendable(text: str) -> str:
    """Git gives bytes, and JSON cannot carry the surrogates that stand for those which are not UTF-8."""
    return text.encode(errors="replace").decode()


def named_paths(paths: Sequence[str]) -> list[str]:
    return _fitting([sendable(path) for path in paths[:_MOST_NAMED_PATHS]], _PATHS_BYTES)


def output_fields(output: str | None, cut: bool = False) -> dict[str, Any]:
    if output is None:
        return {}
    return {"output": sendable(output[-OUTPUT_CHARACTERS:]), "outputCut": cut or len(output) > OUTPUT_CHARACTERS}


def _fitting(items: list[Any], room: int) -> list[Any]:
    for count, item in enumerate(items):
        room -= len(msgspec.json.encode(item))
        if room < 0:
            return items[:count]
    return items


def _start_of_patch(patch: str) -> str:
    """As much as the server keeps and a request has room for. In JSON, one character can take six bytes."""
    kept = sendable(patch[:PATCH_CHARACTERS])
    while (size := len(msgspec.json.encode(kept))) > _PATCH_BYTES:
        kept = kept[: len(kept) * _PATCH_BYTES // size - 1]
    return kept
