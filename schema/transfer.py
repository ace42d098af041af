"""Export and import. docs/import-export.md describes the records."""

from strawberry import ID

from wakeboard.models import refusals as no
from wakeboard.models.records.imports import ImportCounts
from wakeboard.models.transfer import importing
from wakeboard.models.transfer.exporting import ExportPage, export_page
from wakeboard.schema.context import Info
from wakeboard.schema.declare import After, field, given, holding, input_type, optional, payload, plain, shows
from wakeboard.schema.results import mutation


@shows(ExportPage)
class ExportPageType:
    """A part of an export. The parts, joined in order, are the file."""

    lines: str = plain("JSON Lines.")
    cursor: str | None = plain("Pass it as `after` for the next part. Null after the last.")


@shows(ImportCounts)
class ImportTallyType:
    """What an import added, or in a dry run would add, and what it left out."""

    agents: int = plain("Agents added.")
    boards: int = plain("Boards added.")
    cards: int = plain("Cards added.")
    comments: int = plain("Comments added.")
    events: int = plain("Events added.")
    notes: int = plain("Notes added.")
    attachments: int = plain("Attachments added.")
    schedules: int = plain("Schedules added.")
    already_there: int = plain("Cards that an earlier import added. They stay as they are.")
    unknown_assignees: int = plain("Cards left unassigned, since no agent has their assignee's name.")
    unknown_links: int = plain("Links left out, since neither the file nor the board has their card.")
    new_ids: bool = plain("Whether an export's records got new ids, as they do beside other organizations.")


@input_type
class StageImportInput:
    """A piece of an import. Sending it again changes nothing."""

    key: str = plain("A name for the import that you have not used before, such as a UUID.")
    records: list[str] = plain("One JSON object each: lines of an export, which need an admin key, or new cards.")
    lines: list[int] = plain("Each record's line in your file, by which a mistake is reported.")


@input_type
class FinishImportInput:
    """An import whose pieces have all been sent."""

    key: str = plain("The import's name.")
    board: ID | None = optional("Where new cards go: a brd_ id or its owner's agt_ id. Omitted: the company board.")
    dry_run: bool | None = optional("Check and count everything, and change nothing.")


@input_type
class DiscardImportInput:
    """An import to give up."""

    key: str = plain("The import's name.")


@payload
class ImportStaged:
    """The records are sound by themselves, and are kept for a day."""

    records: int = plain("How many this piece had.")


@payload
class ImportProgress:
    """How far an import has come."""

    applied: int = plain("Records dealt with so far.")
    tally: ImportCounts | None = holding(ImportTallyType | None, "Null until it is over. Until then, ask again.")


@payload
class ImportDiscarded:
    """What came of giving an import up."""

    discarded: bool = plain("False if it is being applied, which nothing stops.")


@field(ExportPageType)
async def export(info: Info, after: After = None) -> ExportPage:
    """The organization's agents, boards, cards and history. Notes and attachments need `content:read`. For keys."""
    return await export_page(info.context.store, info.context.caller, after=after)


@mutation(no.InvalidInput)
async def stage_import(info: Info, input: StageImportInput) -> ImportStaged:
    """Send a piece of an import. No board changes until `finishImport`."""
    await importing.stage_import(info.context.store, info.context.caller, **given(input))
    return ImportStaged(records=len(input.records))


@mutation(no.InvalidInput)
async def finish_import(info: Info, input: FinishImportInput) -> ImportProgress:
    """Apply all of an import, or none of it. Call it again, with the same input, until it has a tally."""
    state = await importing.finish_import(info.context.store, info.context.caller, **given(input))
    return ImportProgress(applied=state.applied, tally=state.tally)


@mutation(no.InvalidInput)
async def discard_import(info: Info, input: DiscardImportInput) -> ImportDiscarded:
    """Delete the pieces of an import that will not be finished."""
    discarded = await importing.discard_import(info.context.store, info.context.caller, **given(input))
    return ImportDiscarded(discarded=discarded)
