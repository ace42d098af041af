"""A card's change, as it is read. Its mutations are in change_writes.py, and the queue is in landing.py."""

from datetime import datetime

import strawberry
from strawberry import ID

from wakeboard.models.landing import inputs, queries
from wakeboard.models.records.change import Change, ChangeState, Check, FileChange, SendBack, SendBackCause
from wakeboard.schema.context import Info
from wakeboard.schema.declare import field, shows, versioned
from wakeboard.schema.execution import Cache

strawberry.enum(ChangeState, description="How far a change is on its way to the landing branch.")
strawberry.enum(SendBackCause, description="Why finished work was returned to its agent.")


@shows(FileChange)
class FileChangeType:
    """One file of a diff. A renamed file is listed under both its names."""

    path: str = versioned("From the repository's root.")
    added: int | None = versioned("Lines added. Null for a binary file.")
    removed: int | None = versioned("Lines removed. Null for a binary file.")


@shows(Check)
class ChangeCheckType:
    """A run of the repository's check."""

    head: str = versioned("The head that it judged.")
    passed: bool = versioned("Whether it passed.")
    output_cut: bool = versioned(f"Whether `output` is only the last {inputs.OUTPUT_CHARACTERS:,} characters.")

    @field(str | None)
    @staticmethod
    async def output(root: Check, info: Info) -> str | None:
        """What it printed. Null without content:read, and once it is erased."""
        return await queries.change_text(info.context.store, info.context.caller, root.output_id)


@shows(SendBack)
class SendBackType:
    """Why a card was returned to its agent."""

    cause: SendBackCause = versioned("The cause.")
    paths: list[str] = versioned("The files that conflict, or that lie outside its scope.")


@shows(Change)
class ChangeType:
    """The work on a card's git branch, as its gateway reported it."""

    branch: str = versioned("The card's own branch.")
    state: ChangeState = versioned("OPEN until it is handed in and committed, and for good if it has nothing to land.")
    queue: str | None = versioned("The name of the queue that lands it. Null: it is done once it is committed.")
    mends: bool = versioned("Whether this is the card that is to mend its queue's branch.")
    session_id: ID | None = versioned("The last session that worked on the branch. Null after adoptChange.")
    running: bool = versioned("Whether that session's work has yet to be committed and reported.")
    problem: str | None = versioned("Why some of the work is not on the branch. The card cannot be done meanwhile.")
    base: str | None = versioned("The commit that the diff starts from. Null before the first report.")
    head: str | None = versioned("The branch's newest commit, by which a hand-in is known.")
    file_count: int = versioned("How many files the diff has in all.")
    left_out: list[str] = versioned("Files that the gateway did not commit, such as secrets.")
    patch_cut: bool = versioned(
        f"Whether `patch` is only the diff's start: it holds at most {inputs.PATCH_CHARACTERS:,} characters."
    )
    check: ChangeCheckType | None = versioned("The last check that judged it.")
    approved_by: str | None = versioned("Who approved this head.")
    handed_in_at: datetime | None = versioned("Set from its move to done until it lands or is sent back.")
    reserved_as: list[str] = versioned("The commits as which it may be landing. It cannot be withdrawn meanwhile.")
    sent_back: SendBackType | None = versioned("Set from a send-back until it is handed in again.")
    conflicts: int = versioned("How often it has been sent back for a conflict since it last landed.")
    landed_head: str | None = versioned("The head that landed last. It stays if the card is reopened.")
    landed_as: str | None = versioned("The commit on the landing branch that holds that head's work.")

    @field(list[FileChangeType], most=inputs.MOST_FILES, cache=Cache.BY_BOARD_VERSION)
    @staticmethod
    def files(root: Change) -> tuple[FileChange, ...]:
        """The files of the diff, or the first 1,000 of them."""
        return root.files

    @field(str | None)
    @staticmethod
    async def patch(root: Change, info: Info) -> str | None:
        """The diff from `base` to `head`. Null without content:read, and once it is erased."""
        return await queries.change_text(info.context.store, info.context.caller, root.patch_id)
