"""Keeps a process's connections, and the memory that they hold, within bounds.

Where room must be made, the connection that has been useless for longest goes: a silent one, one whose message never
ends, or one that does not read. So those cannot lock out the callers who behave.
"""

import asyncio
import logging
from collections import OrderedDict
from time import monotonic

from wakeboard.schema.transport.connection import ClientConnection
from wakeboard.server.backlog import MEGABYTE, SendBacklog
from wakeboard.server.buffered_transport import BufferedTransport

log = logging.getLogger(__name__)

# Of all the request heads and WebSocket messages that have begun to arrive.
UNFINISHED_BYTES = 64 * MEGABYTE
UNREAD_SECONDS = 60
MOST_UNREAD = 500
LOOK_SECONDS: float = 1
_WARN_SECONDS = 60


class TrackedConnection(ClientConnection):
    """One connection. It is idle except while it has a request in progress, or is a known caller's WebSocket."""

    __slots__ = ("_all", "transport")
    knows_when_full = True

    def __init__(self, connections: "Connections", transport: BufferedTransport) -> None:
        super().__init__()
        self._all = connections
        self.transport = transport

    def begin_stream(self) -> None:
        super().begin_stream()
        self._all.note_busy(self)
        if not self.transport.is_closing():  # The client may have left while its token was looked up.
            # The protocol then hears of the first byte that the socket does not take, and every held byte is counted.
            self.transport.set_write_buffer_limits(0)

    @property
    def is_full(self) -> bool:
        backlog = self._all.backlog
        return self in backlog.blocked or self.caller_id in backlog.paused_callers

    async def wait_for_room(self) -> None:
        while notifier := self._all.backlog.notifier_for(self, self.caller_id):
            await notifier.wait()

    @property
    def weight(self) -> int:
        """How many unread clients it counts as: one for each subscription, or for each megabyte that waits."""
        return max(1, self.subscriptions, self.transport.unsent // MEGABYTE)


class Connections:
    def __init__(self, most: int) -> None:
        self.most = most
        self.stopping = False
        self.backlog: SendBacklog[TrackedConnection] = SendBacklog()
        # The rest is for newcomers, who need a moment to send a request before it can be refused.
        self._most_busy = most - max(1, most // 20)
        self._open: set[TrackedConnection] = set()
        # Each of these is in order of age.
        self._idle: OrderedDict[TrackedConnection, None] = OrderedDict()
        self._unfinished: OrderedDict[TrackedConnection, int] = OrderedDict()
        self._unread: dict[TrackedConnection, tuple[int, float]] = {}  # How much it had taken, and since when.
        self._unfinished_bytes = 0
        self._warned: dict[str, float] = {}

    def __len__(self) -> int:
        return len(self._open)

    def add(self, transport: BufferedTransport) -> TrackedConnection:
        connection = TrackedConnection(self, transport)
        self._open.add(connection)
        self._idle[connection] = None
        if len(self._open) > self.most:
            self._cut(next(iter(self._idle)), "Closing idle connections to stay within WAKEBOARD_MAX_CONNECTIONS")
        return connection

    def remove(self, connection: TrackedConnection) -> None:
        self._open.discard(connection)
        self._idle.pop(connection, None)
        self._unread.pop(connection, None)
        self.backlog.remove(connection)
        self.note_unfinished(connection, 0)

    def has_room(self) -> bool:
        """For one more request."""
        if len(self._open) - len(self._idle) < self._most_busy:
            return True
        self._warn("Refusing requests to stay within WAKEBOARD_MAX_CONNECTIONS")
        return False

    def note_busy(self, connection: TrackedConnection) -> None:
        self._idle.pop(connection, None)

    def note_idle(self, connection: TrackedConnection) -> None:
        connection.is_stream = False
        if connection in self._open:
            self._idle[connection] = None

    def note_unfinished(self, connection: TrackedConnection, size: int) -> None:
        """The connection holds this much of a head or a message."""
        if not size:
            self._unfinished_bytes -= self._unfinished.pop(connection, 0)
        elif connection in self._open:
            self._unfinished_bytes += size - self._unfinished.get(connection, 0)
            self._unfinished[connection] = size
            while self._unfinished_bytes > UNFINISHED_BYTES:
                self._cut(next(iter(self._unfinished)), "Closing connections whose messages do not end")

    def note_blocked(self, connection: TrackedConnection) -> None:
        """Its socket is full. Answers to requests are not counted here, since their caller's share holds them."""
        if connection.is_stream and connection in self._open:
            self.backlog.add(connection, connection.caller_id, connection.transport.held if connection.caller_id else 0)
            while excess := self.backlog.next_to_cut():
                self._cut(excess, "Closing the connections of subscribers that are furthest behind")

    async def keep_cutting_unread(self) -> None:
        while True:
            await asyncio.sleep(LOOK_SECONDS)
            self.cut_unread(monotonic())

    def cut_unread(self, now: float) -> None:
        """Aborts connections whose clients have stopped reading. Closing one would wait for its client to read."""
        stalled = {
            connection: seen for connection, seen in self._unread.items() if connection.transport.taken == seen[0]
        }
        self._unread = dict(stalled)
        for connection in self._open:
            if connection.transport.unsent and connection not in stalled:
                self._unread[connection] = (connection.transport.taken, now)
        weight = sum(connection.weight for connection in stalled)
        paused_callers = set(self.backlog.paused_callers)
        for connection, (_, since) in stalled.items():
            is_in_the_way = connection.is_stream and (self.stopping or connection.caller_id in paused_callers)
            if weight > MOST_UNREAD or now - since >= UNREAD_SECONDS or is_in_the_way:
                weight -= connection.weight
                self._cut(connection, "Closing connections that do not read")

    def _cut(self, connection: TrackedConnection, why: str) -> None:
        self.remove(connection)
        connection.transport.abort()
        self._warn(why)

    def _warn(self, message: str) -> None:
        if (now := monotonic()) >= self._warned.get(message, now):
            self._warned[message] = now + _WARN_SECONDS
            log.warning(message, extra={"connections": len(self._open), "most": self.most})
