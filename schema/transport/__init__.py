"""The ways into /graphql: HTTP, server-sent events and WebSockets."""

from wakeboard.schema.transport.endpoint import graphql_routes
from wakeboard.schema.transport.service import GraphQLService

__all__ = ["GraphQLService", "graphql_routes"]
