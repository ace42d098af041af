"""The Python client of Wakeboard's GraphQL API: `Client` for plain scripts, `AsyncClient` for asyncio."""

from wakeboard.client.attachments import Attachment
from wakeboard.client.client import AsyncClient, Client
from wakeboard.client.errors import ApiError, ClientError, NoCredentials, Refused, Unreachable
from wakeboard.client.types import (
    UNSET,
    Agent,
    Board,
    Budget,
    Card,
    Comment,
    Event,
    Refusal,
    Schedule,
    Session,
    SessionStarted,
    Usage,
    accepted,
)

__all__ = [
    "UNSET",
    "Agent",
    "ApiError",
    "AsyncClient",
    "Attachment",
    "Board",
    "Budget",
    "Card",
    "Client",
    "ClientError",
    "Comment",
    "Event",
    "NoCredentials",
    "Refusal",
    "Refused",
    "Schedule",
    "Session",
    "SessionStarted",
    "Unreachable",
    "Usage",
    "accepted",
]
