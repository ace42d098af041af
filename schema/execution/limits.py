"""The most that one request or one connection may ask for."""

from dataclasses import dataclass

from wakeboard.schema.execution.errors import over_limit

MEGABYTE = 1024 * 1024


@dataclass(frozen=True, slots=True)
class Limits:
    """docs/graphql.md states each of these."""

    request_bytes: int = MEGABYTE
    request_seconds: float = 30
    json_depth: int = 100
    tokens: int = 5_000
    aliases: int = 100
    depth: int = 20
    fields: int = 5_000
    rows: int = 100_000
    answer_bytes: int = 64 * MEGABYTE
    # What subscriptions have loaded and keep while their clients do not read. docs/deployment.md states these two.
    waiting_bytes_a_caller: int = 32 * MEGABYTE
    waiting_bytes_in_all: int = 96 * MEGABYTE
    operations_per_socket: int = 100
    init_seconds: float = 10
    idle_messages_per_second: int = 200
    keep_alive_seconds: float = 12

    def check_answer(self, size: int) -> None:
        if size > self.answer_bytes:
            raise over_limit(f"An answer may be at most {self.answer_bytes / MEGABYTE:g} MB. Ask for smaller pages.")
