"""What a card carries once a gateway has given it a git branch. The server runs no git: it stores what is reported."""

from datetime import datetime
from enum import auto
from typing import Annotated

import msgspec

from wakeboard.models.records.tracking import TRACKED, tracked_fields
from wakeboard.models.storage.rows import Choice


class ChangeState(Choice):
    OPEN = auto()
    APPROVAL = auto()
    QUEUED = auto()
    CHECKING = auto()
    LANDED = auto()


class SendBackCause(Choice):
    CONFLICT = auto()
    CHECK = auto()
    # The run's work could not be committed.
    COMMIT = auto()
    # On a gated board: the diff has paths outside the card's scope.
    SCOPE = auto()
    # The queue cannot find the commit that was handed in.
    MISSING = auto()
    # A person asked for changes.
    REQUEST = auto()


class FileChange(msgspec.Struct, frozen=True, array_like=True):
    path: str
    # Lines. Both are None for a binary file.
    added: int | None = None
    removed: int | None = None


class Check(msgspec.Struct, frozen=True):
    head: str
    passed: bool
    output_id: str
    output_cut: bool


class SendBack(msgspec.Struct, frozen=True):
    cause: SendBackCause
    paths: tuple[str, ...] = ()


class Change(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True):
    branch: Annotated[str, TRACKED]
    state: Annotated[ChangeState, TRACKED]
    # The name of the landing queue. Without one, the card is done once its work is committed.
    queue: str | None = None
    # Whether that queue runs a check, and whether this is the card that was made to mend its branch.
    checks: bool = False
    mends: bool = False

    # The last session that worked on the branch, and whether its gateway has yet to report what came of that.
    session_id: str | None = None
    running: bool = False
    # Why some of the work may not be on the branch.
    problem: Annotated[str | None, TRACKED] = None

    # The diff from `base` to `head` is what is reviewed, approved and landed.
    base: Annotated[str | None, TRACKED] = None
    head: Annotated[str | None, TRACKED] = None
    files: tuple[FileChange, ...] = ()
    file_count: int = 0
    left_out: tuple[str, ...] = ()
    patch_id: str | None = None
    patch_cut: bool = False
    # Those of the sessions that wrote the patch, which a session gains by reading it.
    labels: tuple[str, ...] = ()
    check: Check | None = None
    needs_approval: bool = False
    approved_by: Annotated[str | None, TRACKED] = None

    # Set from the move to done until the card has landed, been sent back or been withdrawn.
    handed_in_at: Annotated[datetime | None, TRACKED] = None
    handed_in_by: str | None = None  # An agent's id.
    # The commits as which it may be landing just now. There are several if a gateway died before it could say.
    reserved_as: tuple[str, ...] = ()
    sent_back: SendBack | None = None
    conflicts: int = 0

    # Its last landing. These stay when the card is reopened.
    landed_head: str | None = None
    landed_as: Annotated[str | None, TRACKED] = None

    @property
    def reserved(self) -> bool:
        return bool(self.reserved_as)

    @property
    def has_work_to_land(self) -> bool:
        if self.queue is None or self.head in (None, self.landed_head):
            return False
        # A conflict with the base can be resolved by a merge that changes no file.
        return self.file_count > 0 or (self.mends and self.head != self.base)

    @property
    def paths(self) -> tuple[str, ...]:
        """For judging scope. Unlisted files could be anywhere, so they count as a path that only `**` covers."""
        unlisted = ("**/**",) if self.file_count > len(self.files) else ()
        return (*(file.path for file in self.files), *unlisted)


TRACKED_FIELDS = tracked_fields(Change)
