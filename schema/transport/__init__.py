"""The ways into /graphql: HTTP, server-sent events and WebSockets."""
