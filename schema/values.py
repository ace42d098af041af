"""Enums and small types that several parts of the schema use."""

import strawberry

from wakeboard.models.cards.waiting import WaitReason
from wakeboard.models.records.agent import BudgetPeriod
from wakeboard.models.records.caller import Actor
from wakeboard.models.records.card import CardStatus, Outcome, ParkReason
from wakeboard.models.records.event import EventKind
from wakeboard.models.records.session import SessionCause, SessionStatus, Usage, WakeReason
from wakeboard.schema.declare import input_type, optional, shows, versioned
from wakeboard.schema.scalars import BigInt

strawberry.enum(CardStatus, description="A board's four columns, in order.")
strawberry.enum(Outcome, description="How a done card ended.")
strawberry.enum(ParkReason, description="Why a card was parked.")
strawberry.enum(WakeReason, description="Why the clock woke an agent on a card.")
strawberry.enum(WaitReason, description="Why nobody is working on a card.")
strawberry.enum(
    EventKind,
    description="Every change of status is MOVED, whoever made it; `reason` tells a heal or a parking from the rest.",
)
strawberry.enum(SessionStatus, description="A session is live while it is QUEUED or RUNNING.")
strawberry.enum(SessionCause, description="What queued a session.")
strawberry.enum(BudgetPeriod, description="A UTC day, a week from Monday, or a calendar month.")


@shows(Actor)
class ActorType:
    """Who did something: a session, a person, a key, or `system`."""

    id: strawberry.ID = versioned("A ses_, usr_ or key_ id, or `system`.")
    name: str = versioned("The name of the session's agent, the person or the key.")


@shows(Usage)
class UsageType:
    """What runs have used."""

    tokens: BigInt = versioned("Model tokens, in and out.")
    micro_usd: BigInt = versioned("Money, in millionths of a US dollar.")


@input_type
class UsageInput:
    """The session's totals so far, so that a repeated report counts once."""

    tokens: BigInt | None = optional("Model tokens, in and out.")
    micro_usd: BigInt | None = optional("Money, in millionths of a US dollar.")
