"""The REST routes under /v1. They translate to the same commands and queries as GraphQL."""
