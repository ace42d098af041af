"""The REST routes under /v1. They translate to the same commands and queries as GraphQL."""

from wakeboard.rest.endpoint import rest_routes

__all__ = ["rest_routes"]
