"""The mutations of sessions."""

from datetime import datetime

from strawberry import ID
from strawberry.scalars import JSON

from wakeboard.models import refusals as no
from wakeboard.models.agents.budgets import Allowance
from wakeboard.models.records.session import Session
from wakeboard.models.sessions import commands
from wakeboard.schema.context import Info
from wakeboard.schema.declare import given, holding, input_type, optional, payload, plain, shows
from wakeboard.schema.results import mutation
from wakeboard.schema.scalars import BigInt
from wakeboard.schema.sessions import SessionType
from wakeboard.schema.values import UsageInput


@input_type
class CreateSessionInput:
    """A run to queue."""

    agent: str = plain("The agent to run.")
    message: str = plain("What it is to do.")
    parent_id: ID | None = optional("A live session whose agent's roster names this agent.")
    labels: list[str] | None = optional("Marks such as `untrusted`, added to its parent's.")
    shadow: bool | None = optional("A shadow session reads but writes nothing.")
    subject: str | None = optional("For a root: the data subject that its tree concerns.")
    metadata: JSON | None = optional("A JSON object of up to 16 KB, without the keys `board` and `schedule_id`.")


@input_type
class StartSessionInput:
    """A queued session to take."""

    session_id: ID = plain("Its id.")
    attempt: str = plain("Any string unique to this try. Repeating it after a lost reply succeeds again.")


@input_type
class HeartbeatInput:
    """A sign of life."""

    session_id: ID = plain("The running session.")
    usage: UsageInput | None = optional("Its totals so far.")


@input_type
class EndSessionInput:
    """The end of a run. Text that is too long or cannot be stored is cut or replaced, never refused."""

    session_id: ID = plain("The session.")
    stop_reason: str = plain("`end_turn` completes it. Any other fails it.")
    result: str | None = optional("What the run returned.")
    usage: UsageInput | None = optional("Its final totals.")
    retry_at: datetime | None = optional("With `rate_limited`: when the limit ends. At most eight days count.")


@input_type
class CancelSessionInput:
    """A session to cancel."""

    session_id: ID = plain("Its id.")


@shows(Allowance)
class AllowanceType:
    """What is left of a budget; null where there is no cap."""

    tokens: BigInt | None = plain("Tokens left.")
    micro_usd: BigInt | None = plain("Money left, in millionths of a US dollar.")


@payload
class SessionChanged:
    """The write was made."""

    session: Session = holding(SessionType, "The session just after it.")


@payload
class SessionStarted:
    """The session is this gateway's to run."""

    session: Session = holding(SessionType, "The session.")
    token: str = plain("Acts as the session until it ends.")
    lease_seconds: int = plain("It fails unless a heartbeat comes this often.")
    remaining: Allowance = holding(AllowanceType, "What it may still spend.")


@mutation(no.InvalidInput, no.UnknownMember, no.NotAllowed, no.SessionEnded, no.OverBudget, no.CoolingDown)
async def create_session(info: Info, input: CreateSessionInput) -> SessionChanged:
    """Queue a run. What a session creates is its own child."""
    return SessionChanged(
        session=await commands.create_session(info.context.store, info.context.caller, **given(input))
    )


@mutation(no.InvalidInput, no.SessionEnded, no.AlreadyStarted, no.OverBudget, no.StillStopping, no.CoolingDown)
async def start_session(info: Info, input: StartSessionInput) -> SessionStarted:
    """Take a queued session. Exactly one gateway succeeds."""
    started = await commands.start_session(info.context.store, info.context.caller, **given(input))
    return SessionStarted(**started._asdict())


@mutation(no.InvalidInput, no.SessionEnded)
async def heartbeat(info: Info, input: HeartbeatInput) -> SessionChanged:
    """Renew a session's lease and report its usage. SessionEnded means: stop the run."""
    return SessionChanged(session=await commands.heartbeat(info.context.store, info.context.caller, **given(input)))


@mutation(no.InvalidInput, no.SessionEnded)
async def end_session(info: Info, input: EndSessionInput) -> SessionChanged:
    """Report that a run is over. Its stop reason decides whether an unfinished card is tried again or parked.

    Call it after SessionEnded too, once the run has stopped: late usage counts, and the card's next run waits.
    """
    return SessionChanged(session=await commands.end_session(info.context.store, info.context.caller, **given(input)))


@mutation(no.InvalidInput, no.SessionEnded)
async def cancel_session(info: Info, input: CancelSessionInput) -> SessionChanged:
    """Cancel a session and its descendants."""
    return SessionChanged(
        session=await commands.cancel_session(info.context.store, info.context.caller, **given(input))
    )
