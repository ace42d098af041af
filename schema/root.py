"""The schema, put together from its parts."""

import strawberry
from strawberry.scalars import JSON
from strawberry.schema.config import StrawberryConfig
from strawberry.tools import create_type

from wakeboard.schema import (
    agents,
    archiving,
    attachments,
    boards,
    card_writes,
    cards,
    change_writes,
    events,
    gate_writes,
    keys,
    landing,
    landing_writes,
    needs_you,
    notes,
    notifiers,
    output,
    privacy,
    questions,
    replies,
    reports,
    schedules,
    session_writes,
    sessions,
    sign_in,
    syncs,
    team_files,
    team_stamps,
    transfer,
    viewer,
    webhooks,
)
from wakeboard.schema.execution.strawberry_internals import StrawberryField, hints_of
from wakeboard.schema.scalars import BIG_INT, JSON_VALUE, BigInt

# Each `@field`, `@mutation` and `@subscription` at the top level of these modules is a field of a root type.
_PARTS = (
    agents,
    archiving,
    attachments,
    boards,
    card_writes,
    cards,
    change_writes,
    events,
    gate_writes,
    keys,
    landing,
    landing_writes,
    needs_you,
    notes,
    notifiers,
    output,
    privacy,
    questions,
    replies,
    reports,
    schedules,
    session_writes,
    sessions,
    sign_in,
    syncs,
    team_files,
    team_stamps,
    transfer,
    viewer,
    webhooks,
)

_fields = [value for part in _PARTS for value in vars(part).values() if isinstance(value, StrawberryField)]
_subscriptions = [each for each in _fields if each.is_subscription]
_queries = [each for each in _fields if not each.is_subscription and hints_of(each).read_only]
_mutations = [each for each in _fields if not each.is_subscription and not hints_of(each).read_only]

schema = strawberry.Schema(
    create_type(
        "Query", _queries, description="Reads. Another organization's id behaves like one that does not exist."
    ),
    create_type(
        "Mutation", _mutations, description="Writes. Each is atomic, and answers with its payload or a refusal."
    ),
    create_type("Subscription", _subscriptions, description="Live feeds, over graphql-transport-ws or SSE."),
    config=StrawberryConfig(scalar_map={BigInt: BIG_INT, JSON: JSON_VALUE}),
)
