"""Content is what runs are told and what they write: notes, questions, answers, messages, results, output and files."""

from collections.abc import Sequence

from wakeboard.models.attachments.queries import find_attachment
from wakeboard.models.attachments.rules import unknown_attachment
from wakeboard.models.named_queries.sessions import SESSION
from wakeboard.models.privacy.audit import audit
from wakeboard.models.records.agent import fold
from wakeboard.models.records.attachment import Attachment
from wakeboard.models.records.audit import AuditAction
from wakeboard.models.records.caller import Caller, Scope, Tool
from wakeboard.models.records.session import Session, SessionStatus
from wakeboard.models.sessions.labels import join_labels
from wakeboard.models.store import Store


def reads_content(caller: Caller) -> bool:
    return caller.session_id is not None or caller.has(Scope.CONTENT_READ)


def may_run(caller: Caller, agent: str) -> bool:
    return caller.has(Scope.SESSIONS_WRITE) and (caller.agents is None or fold(agent) in caller.agents)


async def account_for(
    store: Store, caller: Caller, action: AuditAction, target_id: str, labels: Sequence[str], detail: str | None = None
) -> None:
    """Await this before returning content. A key's read is audited, and a session gains the content's labels."""
    session_id = caller.session_id
    if session_id is None:
        await store.write(caller, caller.organization_id, lambda uow: audit(uow, action, target_id, detail))
    elif labels:
        (reader,) = await store.read.all(SESSION(session_id))
        if not set(labels) <= set(reader.labels):
            await store.write(caller, reader.lock_id, lambda uow: join_labels(uow, session_id, labels))


async def message_of(store: Store, caller: Caller, session: Session) -> str | None:
    if session.message is None or session.id == caller.session_id:
        return session.message
    if session.status is SessionStatus.RUNNING and caller.is_key and session.started_by == caller.key_id:
        return session.message  # Handed to the gateway that runs it, which `started_by` has on record.
    if not (reads_content(caller) or (session.status is SessionStatus.QUEUED and may_run(caller, session.agent))):
        return None
    # A parent wrote its child's message itself, so reading it adds no labels.
    labels = () if session.parent_id == caller.session_id else session.labels
    await account_for(store, caller, AuditAction.MESSAGE_READ, session.id, labels)
    return session.message


async def open_attachment(store: Store, caller: Caller, attachment_id: str) -> Attachment:
    """The attachment, once the caller may be given its bytes."""
    caller.require(Scope.CONTENT_READ, Tool.BOARD_READ)
    attachment = await find_attachment(store, caller, attachment_id)
    if attachment is None:
        raise unknown_attachment(attachment_id)
    await account_for(store, caller, AuditAction.ATTACHMENT_READ, attachment.id, attachment.labels)
    return attachment


async def result_of(store: Store, caller: Caller, session: Session) -> str | None:
    if session.result is None or not reads_content(caller):
        return None
    if session.id != caller.session_id:
        await account_for(store, caller, AuditAction.RESULT_READ, session.id, session.labels)
    return session.result
