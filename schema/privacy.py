"""The audit log, retention, erasure and redaction. All are for an admin, but gateways hear of erasures."""

from collections.abc import AsyncGenerator
from datetime import datetime
from typing import Annotated

import strawberry
from strawberry import ID

from wakeboard.models import refusals as no
from wakeboard.models.privacy import audit, erasure, policy
from wakeboard.models.records.audit import AuditAction, AuditEntry
from wakeboard.models.redaction import commands as redaction
from wakeboard.models.storage.paging import Page
from wakeboard.schema.connections import connection
from wakeboard.schema.context import Info
from wakeboard.schema.declare import After, First, about, field, input_type, payload, plain, shows, subscription
from wakeboard.schema.results import mutation
from wakeboard.schema.values import ActorType

strawberry.enum(AuditAction, description="What a key did with content.")


@shows(AuditEntry)
class AuditEntryType:
    """One view or deletion of content by a key."""

    id: ID = plain("An aud_ id.")
    actor: ActorType = plain("The key, or the person to whom it was issued.")
    key_id: ID = plain("The key.")
    action: AuditAction = plain("What it did.")
    target_id: ID = plain("The session, question, attachment or organization. For notes, their root session or board.")
    detail: str | None = plain("Such as which notes were shown. Never content.")
    at: datetime = plain("When.")


AuditEntryConnection = connection("AuditEntry", AuditEntryType)


@input_type
class SetRetentionInput:
    """How long the organization keeps notes, questions, attachments, patches and checks' output."""

    days: int | None = plain("1 or more. Null keeps them for ever, which is the default.")


@input_type
class EraseSubjectInput:
    """A data subject to erase."""

    subject: str = plain("Exactly as its root sessions were given it.")


@input_type
class RedactInput:
    """A text to remove, such as a pasted secret."""

    text: str = plain("Exactly as it was written, in the same case. At least 4 characters.")


@payload
class TextRedacted:
    """The organization no longer stores the text."""

    records: int = plain("How many stored records held it.")
    deleted_attachment_ids: list[ID] = plain("The attachments that held it, which were deleted.")
    unchecked_attachment_ids: list[ID] = plain(
        "Images, archives and other files that may hold it where no search can see."
    )


@payload
class RetentionSet:
    """The clock deletes older content from its next pass."""

    days: int | None = plain("The retention now in force.")


@payload
class SubjectErased:
    """Nothing names the subject any more."""

    sessions: int = plain("How many sessions lost their message, result and output.")
    notes: int = plain("How many notes were deleted.")
    questions: int = plain("How many questions were deleted.")
    attachments: int = plain("How many attachments that those sessions had added were deleted.")


@field(AuditEntryConnection)
async def audit_log(
    info: Info,
    actions: Annotated[list[AuditAction] | None, about("Only these actions.")] = None,
    actor_id: Annotated[ID | None, about("Only this key's or person's.")] = None,
    target_id: Annotated[ID | None, about("Only those about this session, board or question.")] = None,
    since: Annotated[datetime | None, about("Only from this moment on.")] = None,
    until: Annotated[datetime | None, about("Only before this moment.")] = None,
    first: First = None,
    after: After = None,
) -> Page[AuditEntry]:
    """Which keys saw or erased content, newest first. For an admin."""
    return await audit.list_audit_log(
        info.context.store,
        info.context.caller,
        actions=actions,
        actor_id=actor_id,
        target_id=target_id,
        since=since,
        until=until,
        first=first,
        after=after,
    )


@field(int | None)
async def retention_days(info: Info) -> int | None:
    """How long notes, questions, attachments, patches and checks' output are kept. Null is for ever. For an admin."""
    return await policy.retention_days(info.context.store, info.context.caller)


@mutation(no.InvalidInput)
async def set_retention(info: Info, input: SetRetentionInput) -> RetentionSet:
    """Set how long notes, questions, attachments, patches and checks' output are kept. For an admin."""
    return RetentionSet(days=await policy.set_retention(info.context.store, info.context.caller, days=input.days))


@mutation(no.InvalidInput)
async def erase_subject(info: Info, input: EraseSubjectInput) -> SubjectErased:
    """Cancel the subject's trees, and delete their notes, questions, messages, results, output and attachments.

    For an admin.
    """
    erased = await erasure.erase_subject(info.context.store, info.context.caller, subject=input.subject)
    return SubjectErased(**erased._asdict())


@mutation(no.InvalidInput)
async def redact(info: Info, input: RedactInput) -> TextRedacted:
    """Replace a text everywhere in the organization, history included. This cannot be undone. For an admin."""
    redacted = await redaction.redact(info.context.store, info.context.caller, text=input.text)
    return TextRedacted(**redacted._asdict())


@subscription(list[ID])
async def sessions_erased(info: Info) -> AsyncGenerator[list[str], None]:
    """For a gateway to delete what it keeps of them: all runs that erasure or redaction reached, then new ones."""
    return erasure.follow_erasures(info.context.store, info.context.caller)
