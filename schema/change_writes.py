"""The mutations with which a gateway reports on a card's branch, and a person approves it."""

from strawberry import ID

from wakeboard.models import refusals as no
from wakeboard.models.landing import commands, inputs
from wakeboard.models.records.change import Change
from wakeboard.schema.card_writes import CardChanged
from wakeboard.schema.changes import ChangeType
from wakeboard.schema.context import Info
from wakeboard.schema.declare import given, holding, input_type, optional, payload, plain
from wakeboard.schema.results import mutation

_CARD = "The session's card."
_SESSION = "The session that opened the change."
OUTPUT = f"What the check printed. The last {inputs.OUTPUT_CHARACTERS:,} characters are kept."
OUTPUT_CUT = "Whether the gateway has cut the output already."
_ABOUT_A_RUN = (no.InvalidInput, no.UnknownCard, no.StaleChange)


@input_type
class OpenChangeInput:
    """A run that is about to work on a card's branch."""

    card_id: ID = plain(_CARD)
    session_id: ID = plain("A running session, whose agent has not been given its token yet.")
    branch: str = plain("The card's own branch.")
    queue: str | None = optional("The landing queue's name. Omitted: the card is done once its work is committed.")
    checks: bool | None = optional("Whether that queue runs a check, which then supplies a gated card's tests.")


@input_type
class AdoptChangeInput:
    """A branch that a gateway has found, and that no run has reported."""

    card_id: ID = plain("A card that is not done.")
    branch: str = plain("The card's own branch.")
    queue: str = plain("The landing queue's name.")


@input_type
class FileChangeInput:
    """One file of a diff. List a renamed file under both its names."""

    path: str = plain("From the repository's root.")
    added: int | None = optional("Lines added. Omitted for a binary file.")
    removed: int | None = optional("Lines removed.")


@input_type
class ReportChangeInput:
    """The branch, with all of a stopped run's work committed. What is too long is cut, never refused."""

    card_id: ID = plain(_CARD)
    session_id: ID = plain(_SESSION)
    base: str = plain("The newest commit of the branch that is not the card's own work.")
    head: str = plain("The branch's newest commit.")
    files: list[FileChangeInput] = plain(f"Those of the diff. The first {inputs.MOST_FILES:,} are kept.")
    file_count: int | None = optional("How many there are in all, if `files` is only the first of them.")
    patch: str = plain(f"The diff from `base` to `head`. The first {inputs.PATCH_CHARACTERS:,} characters are kept.")
    patch_cut: bool | None = optional("Whether the gateway has cut the patch already.")
    left_out: list[str] | None = optional(f"Up to {inputs.MOST_NAMED_PATHS} files that were not committed on purpose.")
    needs_approval: bool | None = optional("Whether a person must approve this head before it lands.")


@input_type
class ReportFailedCommitInput:
    """Why a stopped run's work is not on the branch."""

    card_id: ID = plain(_CARD)
    session_id: ID = plain(_SESSION)
    problem: str = plain(f"What is wrong, in up to {inputs.MESSAGE_CHARACTERS:,} characters.")
    fixable: bool | None = optional("True sends a handed-in card back to its agent. Otherwise it is parked.")


@input_type
class ReportCheckInput:
    """The result of a check that was run on a card's own branch."""

    card_id: ID = plain(_CARD)
    session_id: ID = plain(_SESSION)
    head: str = plain("The commit that was checked.")
    passed: bool = plain("False sends back work that has been submitted.")
    output: str = plain(OUTPUT)
    output_cut: bool | None = optional(OUTPUT_CUT)


@input_type
class ApproveChangeInput:
    """A person's decision on a diff."""

    card_id: ID = plain("A card whose change is in APPROVAL.")
    head: str = plain("The head that was seen.")
    approved: bool = plain("False parks the card.")
    notes: str | None = optional("The reason, which becomes a comment.")


@payload
class ChangeReported:
    """The report was stored."""

    change: Change = holding(ChangeType, "The change as it now stands.")


@mutation(*_ABOUT_A_RUN, no.SessionEnded, no.AlreadyResolved, no.StillStopping)
async def open_change(info: Info, input: OpenChangeInput) -> ChangeReported:
    """For a gateway, before it starts the agent. Until it reports, a move to done only hands the card in."""
    change = await commands.open_change(info.context.store, info.context.caller, **given(input))
    return ChangeReported(change=change)


@mutation(no.InvalidInput, no.UnknownCard, no.AlreadyResolved)
async def adopt_change(info: Info, input: AdoptChangeInput) -> ChangeReported:
    """For a gateway that lands. The card cannot be done until a run reports its work. A change that exists stays."""
    return ChangeReported(change=await commands.adopt_change(info.context.store, info.context.caller, **given(input)))


@mutation(*_ABOUT_A_RUN)
async def report_change(info: Info, input: ReportChangeInput) -> ChangeReported:
    """For a gateway, after the run has stopped and before endSession. A handed-in card then joins its queue."""
    fields = given(input)
    fields["files"] = [given(file) for file in input.files]
    return ChangeReported(change=await commands.report_change(info.context.store, info.context.caller, **fields))


@mutation(*_ABOUT_A_RUN)
async def report_failed_commit(info: Info, input: ReportFailedCommitInput) -> ChangeReported:
    """For a gateway, in place of reportChange. The card cannot be done until a later report succeeds."""
    change = await commands.report_failed_commit(info.context.store, info.context.caller, **given(input))
    return ChangeReported(change=change)


@mutation(*_ABOUT_A_RUN)
async def report_check(info: Info, input: ReportCheckInput) -> ChangeReported:
    """For a gateway, after reportChange. On a gated card it supplies the `tests` clause."""
    change = await commands.report_check(info.context.store, info.context.caller, **given(input))
    return ChangeReported(change=change)


@mutation(no.MissingCard, no.InvalidInput, no.UnknownCard, no.NotAllowed, no.StaleChange)
async def approve_change(info: Info, input: ApproveChangeInput) -> CardChanged:
    """Let a change into its queue, or reject it. For a person's key or an admin key."""
    return CardChanged(card=await commands.approve_change(info.context.store, info.context.caller, **given(input)))
