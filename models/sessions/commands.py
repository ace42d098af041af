from collections.abc import Callable, Mapping, Sequence
from datetime import datetime
from typing import Any, TypeVar

from msgspec.structs import replace

from wakeboard.models import text
from wakeboard.models.access.withholding import answers_with
from wakeboard.models.agents.members import member, named
from wakeboard.models.errors import Forbidden
from wakeboard.models.ids import board_of
from wakeboard.models.named_queries.sessions import SESSION
from wakeboard.models.records.agent import fold
from wakeboard.models.records.caller import Caller, Scope, Tool
from wakeboard.models.records.session import RESERVED_METADATA, Session, Usage
from wakeboard.models.refusals import InvalidInput, NotAllowed, Refusal
from wakeboard.models.sessions import running, trees
from wakeboard.models.sessions.ending import cancel_with_descendants
from wakeboard.models.sessions.running import Started
from wakeboard.models.store import Store
from wakeboard.models.unit_of_work import UnitOfWork

T = TypeVar("T")
Totals = Mapping[str, int | None] | None


@answers_with(Session, "status", "cause")
async def create_session(
    store: Store,
    caller: Caller,
    *,
    agent: str,
    message: str,
    parent_id: str | None = None,
    labels: Sequence[str] | None = None,
    shadow: bool | None = None,
    subject: str | None = None,
    metadata: Any = None,
    rejoin: bool = False,
) -> Session:
    """With `rejoin`, a live child with the same agent and message is returned, so a retry starts no second run."""
    caller.require(Scope.AGENTS_WRITE, Tool.DELEGATE)
    text.check_text("agent", agent, text.PROSE)
    text.check_filled("message", message, text.PROSE)
    clean_labels = text.clean_labels(labels or ())
    if subject is not None:
        text.check_filled("subject", subject, text.KEY)
    metadata = _checked_metadata(metadata)
    if caller.session_id and parent_id not in (None, caller.session_id):
        raise NotAllowed("What a session creates is its own child. Leave the parent out.")
    parent_id = caller.session_id or parent_id

    def rule(uow: UnitOfWork) -> Session:
        runner = member(uow, agent)
        if parent_id is None:
            return trees.create_root(uow, runner, message, clean_labels, bool(shadow), subject, metadata)
        parent = _session(uow, parent_id, "parent_id")
        if subject not in (None, parent.subject):
            raise InvalidInput("A child has its parent's subject. Leave the subject out.", "subject")
        if rejoin and (child := trees.live_child(uow, parent, runner, message)):
            return child
        return trees.create_child(uow, parent, runner, message, clean_labels, bool(shadow), metadata)

    query = named(caller.organization_id, agent)
    found = await store.read.one(query)
    lock_id = (found.seat_id or board_of(found.id)) if found else caller.organization_id
    return await store.write(caller, lock_id, rule, expects=[query])


async def start_session(store: Store, caller: Caller, *, session_id: str, attempt: str) -> Started:
    caller.require(Scope.SESSIONS_WRITE)
    text.check_filled("attempt", attempt, text.KEY)
    return await _as_gateway(store, caller, session_id, lambda uow, session: running.start(uow, session, attempt))


async def heartbeat(store: Store, caller: Caller, *, session_id: str, usage: Totals = None) -> Session:
    def rule(uow: UnitOfWork, session: Session) -> Session | Refusal:
        return running.heartbeat(uow, session, totals_from(usage))

    return await _as_gateway(store, _signing_off(caller, session_id), session_id, rule)


async def end_session(
    store: Store,
    caller: Caller,
    *,
    session_id: str,
    stop_reason: str,
    result: str | None = None,
    usage: Totals = None,
    retry_at: datetime | None = None,
) -> Session:
    def rule(uow: UnitOfWork, session: Session) -> Session | Refusal:
        return running.finish(uow, session, stop_reason, result, totals_from(usage), retry_at)

    return await _as_gateway(store, _signing_off(caller, session_id), session_id, rule)


@answers_with(Session, "status", "cause")
async def cancel_session(store: Store, caller: Caller, *, session_id: str, ended_ok: bool = False) -> Session:
    """For an operator, or for a gateway that may run the session. With `ended_ok`, an ended one is no refusal."""

    def rule(uow: UnitOfWork, session: Session) -> Session | Refusal:
        # Descendants can outlive their parent, and this is the way to stop them.
        after = cancel_with_descendants(uow, session, "cancelled")
        return after if session.live or ended_ok else running.session_ended(session)

    if caller.has(Scope.SESSIONS_WRITE) and not caller.has(Scope.AGENTS_WRITE):
        return await _as_gateway(store, caller, session_id, rule)
    caller.require(Scope.AGENTS_WRITE)
    return await write_session(store, caller, session_id, rule)


async def write_session(
    store: Store, caller: Caller, session_id: str, rule: Callable[[UnitOfWork, Session], T | Refusal]
) -> T:
    location = await store.locate(SESSION(session_id))
    if location is None or location.organization_id != caller.organization_id:
        raise _unknown_session(session_id, "session_id")

    def on_session(uow: UnitOfWork) -> T | Refusal:
        return rule(uow, _session(uow, session_id, "session_id"))

    return await store.write(caller, location.lock_id, on_session, expects=[SESSION(session_id)])


def require_gateway_of(caller: Caller, session: Session) -> None:
    if caller.agents is not None and fold(session.agent) not in caller.agents:
        raise Forbidden(f"This key may not run the sessions of {session.agent}.")


def totals_from(usage: Totals) -> Usage:
    return Usage(usage.get("tokens") or 0, usage.get("micro_usd") or 0) if usage else Usage()


async def _as_gateway(
    store: Store, caller: Caller, session_id: str, rule: Callable[[UnitOfWork, Session], T | Refusal]
) -> T:
    def if_allowed(uow: UnitOfWork, session: Session) -> T | Refusal:
        require_gateway_of(caller, session)
        return rule(uow, session)

    return await write_session(store, caller, session_id, if_allowed)


def _checked_metadata(metadata: Any) -> dict[str, Any]:
    if metadata is None:
        return {}
    text.check_metadata(metadata)
    for key in RESERVED_METADATA:
        if key in metadata:
            raise InvalidInput(f"The server writes `{key}` in a session's metadata. Use another key.", "metadata")
    return dict(metadata)


def _signing_off(caller: Caller, session_id: str) -> Caller:
    """A session may report on itself, even after its end. Anyone else must be a gateway."""
    if caller.session_id == session_id:
        return replace(caller, signing_off=True)
    caller.require(Scope.SESSIONS_WRITE)
    return caller


def _session(uow: UnitOfWork, session_id: str, field: str) -> Session:
    session = uow.get(SESSION(session_id))
    if session is None or session.organization_id != uow.caller.organization_id:
        raise _unknown_session(session_id, field)
    return session


def _unknown_session(session_id: str, field: str) -> InvalidInput:
    return InvalidInput(f"There is no session {text.quoted(session_id)}.", field)
