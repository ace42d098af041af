"""Turning an agent's session updates, which come in fragments, into whole entries of the run's output."""

from collections.abc import Collection

from wakeboard.team.runners import BOARD_SERVER
from wakeboard.worker.runners.acp.tools import mcp_tool
from wakeboard.worker.runners.coding.cli_process import CliProcess
from wakeboard.worker.runners.coding.events import Event, table, text_of

_LONGEST_ENTRY = 1_000_000
_ENDED = ("completed", "failed")


class Transcript:
    def __init__(self, cli: CliProcess, servers: Collection[str]) -> None:
        self._cli, self._servers = cli, servers
        # Text is kept until its message is whole, since a chunk can end within a secret that must be masked.
        self._chunks: list[str] = []
        self._length = 0
        self._message_id: object = None
        self._calls: dict[str, Event] = {}  # All that is known of each call that has not ended.
        self._ended: set[str] = set()  # In this turn.
        self.call_count = 0

    @property
    def in_a_call(self) -> bool:
        return bool(self._calls)

    def known_of(self, call_id: str) -> Event:
        return self._calls.get(call_id, {})

    def add_text(self, update: Event) -> None:
        if update.get("messageId") != self._message_id or self._length > _LONGEST_ENTRY:
            self.flush()
        self._message_id = update.get("messageId")
        self._chunks.append(text_of(table(update.get("content")).get("text")))
        self._length += len(self._chunks[-1])

    def flush(self) -> None:
        text, self._chunks, self._length = "".join(self._chunks).strip(), [], 0
        if text:
            self._cli.said(text)

    def end_turn(self) -> None:
        self.flush()
        for call_id in self._calls:
            self._announce(call_id)
        self._calls.clear()
        self._ended.clear()

    def update_call(self, update: Event) -> Event:
        """Take in a new call or news of one, and return all that is known of it."""
        call_id = text_of(update.get("toolCallId"))
        if call_id not in self._calls:
            if call_id in self._ended and update.get("sessionUpdate") == "tool_call_update":
                return update
            self.flush()
            self.call_count += 1
            self._cli.has_replied.set()
        call = self._calls.setdefault(call_id, {})
        call |= {name: value for name, value in update.items() if value is not None}
        # A call that says it is pending may still lack its arguments.
        if call.get("status") != "pending":
            self._announce(call_id)
        if call.get("status") in _ENDED:
            server, _ = mcp_tool(call, self._servers) or (None, None)
            self._cli.reached_board |= server == BOARD_SERVER and call["status"] == "completed"
            self._cli.got(call_id, _result(call))
            self._ended.add(call_id)
            del self._calls[call_id]
        return call

    def start_call(self, call_id: str) -> None:
        """It has our permission. Not every agent then says that it is in progress."""
        if call_id in self._calls:
            self._announce(call_id)

    def _announce(self, call_id: str) -> None:
        call = self._calls[call_id]
        if call_id not in self._cli.open_calls:
            if found := mcp_tool(call, self._servers):
                tool = found[1] if found[0] == BOARD_SERVER else f"mcp__{found[0]}__{found[1]}"
            else:
                tool = text_of(call.get("name") or call.get("kind") or "other")[:100]
            self._cli.called(call_id, tool, call.get("rawInput") or call.get("title"))


def _result(call: Event) -> object:
    def shown(part: Event) -> str:
        if part.get("type") == "diff":
            return f"Changed {text_of(part.get('path'))}"
        return text_of(table(part.get("content")).get("text"))

    parts = call["content"] if isinstance(call.get("content"), list) else []
    return "\n".join(filter(None, map(shown, map(table, parts)))) or call.get("rawOutput") or call["status"]
