"""The schema, put together from its parts."""

import strawberry
from strawberry.scalars import JSON
from strawberry.schema.config import StrawberryConfig

from wakeboard.schema.agents import AgentMutations, AgentQueries
from wakeboard.schema.boards import BoardMutations, BoardQueries
from wakeboard.schema.card_writes import CardMutations
from wakeboard.schema.cards import CardQueries
from wakeboard.schema.change_writes import ChangeMutations
from wakeboard.schema.events import EventSubscriptions
from wakeboard.schema.gate_writes import GateMutations
from wakeboard.schema.keys import KeyMutations, KeyQueries
from wakeboard.schema.landing import LandingQueries, LandingSubscriptions
from wakeboard.schema.landing_writes import LandingMutations
from wakeboard.schema.needs_you import NeedsYouQueries, NeedsYouSubscriptions
from wakeboard.schema.notes import NoteMutations, NoteQueries, NoteSubscriptions
from wakeboard.schema.notifiers import NotifierMutations
from wakeboard.schema.output import OutputMutations, OutputQueries, OutputSubscriptions
from wakeboard.schema.privacy import PrivacyMutations, PrivacyQueries, PrivacySubscriptions
from wakeboard.schema.questions import QuestionMutations, QuestionSubscriptions
from wakeboard.schema.replies import ReplyMutations, ReplySubscriptions
from wakeboard.schema.reports import ReportQueries
from wakeboard.schema.scalars import BIG_INT, JSON_VALUE, BigInt
from wakeboard.schema.schedules import ScheduleMutations, ScheduleQueries
from wakeboard.schema.session_writes import SessionMutations
from wakeboard.schema.sessions import SessionQueries, SessionSubscriptions
from wakeboard.schema.sign_in import SignInMutations
from wakeboard.schema.team_files import TeamFileMutations, TeamFileQueries, TeamFileSubscriptions
from wakeboard.schema.transfer import TransferMutations, TransferQueries
from wakeboard.schema.viewer import ViewerQueries
from wakeboard.schema.webhooks import WebhookMutations, WebhookQueries


@strawberry.type(description="Reads. Another organization's id behaves like one that does not exist.")
class Query(
    AgentQueries,
    BoardQueries,
    CardQueries,
    KeyQueries,
    LandingQueries,
    NeedsYouQueries,
    NoteQueries,
    OutputQueries,
    PrivacyQueries,
    ReportQueries,
    ScheduleQueries,
    SessionQueries,
    TeamFileQueries,
    TransferQueries,
    ViewerQueries,
    WebhookQueries,
):
    pass


@strawberry.type(description="Writes. Each is atomic, and answers with its payload or a refusal.")
class Mutation(
    AgentMutations,
    BoardMutations,
    CardMutations,
    ChangeMutations,
    GateMutations,
    KeyMutations,
    LandingMutations,
    NoteMutations,
    NotifierMutations,
    OutputMutations,
    PrivacyMutations,
    QuestionMutations,
    ReplyMutations,
    ScheduleMutations,
    SessionMutations,
    TeamFileMutations,
    TransferMutations,
    SignInMutations,
    WebhookMutations,
):
    pass


@strawberry.type(description="Live feeds, over graphql-transport-ws or SSE.")
class Subscription(
    EventSubscriptions,
    LandingSubscriptions,
    NeedsYouSubscriptions,
    NoteSubscriptions,
    OutputSubscriptions,
    PrivacySubscriptions,
    QuestionSubscriptions,
    ReplySubscriptions,
    SessionSubscriptions,
    TeamFileSubscriptions,
):
    pass


schema = strawberry.Schema(
    Query, Mutation, Subscription, config=StrawberryConfig(scalar_map={BigInt: BIG_INT, JSON: JSON_VALUE})
)
