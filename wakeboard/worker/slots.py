"""The caps on concurrent runs, for the worker and for each agent."""

import asyncio
import heapq
import itertools
from collections import Counter, OrderedDict
from collections.abc import AsyncIterator, Iterable, Mapping
from contextlib import asynccontextmanager
from typing import NamedTuple

from wakeboard.client.types import QueuedSession
from wakeboard.team.fields import fold


class _Line(NamedTuple):
    """Sessions in one line meet the same caps, so only the first of each needs a look."""

    top_level: bool
    agent: str


class _Waiter(NamedTuple):
    arrival: int
    session: QueuedSession
    admitted: asyncio.Event


class Slots:
    """First come, first served, except that a run lends its slot to delegated runs while it has children.

    Otherwise parents that wait for their children could fill every slot and wait for ever. A lent slot never goes to
    a top-level run, so the number of trees in progress stays within the caps.
    """

    def __init__(self, total: int, per_agent: Mapping[str, int]) -> None:
        self._total, self._per_agent = total, per_agent
        self._running: dict[str, QueuedSession] = {}
        self._lines: dict[_Line, OrderedDict[str, _Waiter]] = {}
        self._children: Counter[str] = Counter()
        self._delegating: set[str] = set()  # Runs that the server says have children, which may be on other workers.
        self._arrivals = itertools.count()

    @asynccontextmanager
    async def hold(self, session: QueuedSession) -> AsyncIterator[None]:
        line = _Line(session.parent_id is None, fold(session.agent))
        waiter = _Waiter(next(self._arrivals), session, asyncio.Event())
        self._lines.setdefault(line, OrderedDict())[session.id] = waiter
        self._count_child(session, 1)
        try:
            # An arrival frees a slot for others only as the first child of a run.
            self._admit(self._lines if self._children[session.parent_id or ""] == 1 else [line])
            await waiter.admitted.wait()
            yield
        finally:
            self._count_child(session, -1)
            self._delegating -= {session.id, session.parent_id}  # If the parent has others, it will be said again.
            if self._running.pop(session.id, None):
                self._admit(self._lines)
            else:
                self._leave(line, session.id)

    def resize(self, total: int, per_agent: Mapping[str, int]) -> None:
        """Lower caps stop no run. They hold for those that start later."""
        self._total, self._per_agent = total, per_agent
        self._admit(self._lines)

    def note_delegating(self, session_id: str, delegating: bool) -> None:
        if not delegating:
            self._delegating.discard(session_id)
        elif session_id not in self._delegating:
            self._delegating.add(session_id)
            self._admit(self._lines)

    def _lends(self, session_id: str) -> bool:
        return session_id in self._children or session_id in self._delegating

    def _count_child(self, session: QueuedSession, step: int) -> None:
        if session.parent_id:
            self._children[session.parent_id] += step
            if not self._children[session.parent_id]:
                del self._children[session.parent_id]

    def _leave(self, line: _Line, session_id: str) -> None:
        del self._lines[line][session_id]
        if not self._lines[line]:
            del self._lines[line]

    def _first(self, line: _Line) -> tuple[bool, _Waiter, _Line]:
        """In the order of admission: delegated sessions first, then by arrival."""
        return line.top_level, next(iter(self._lines[line].values())), line

    def _admit(self, lines: Iterable[_Line]) -> None:
        held = Counter(fold(run.agent) for run in self._running.values())
        busy = Counter(fold(run.agent) for run in self._running.values() if not self._lends(run.id))
        firsts = [self._first(line) for line in lines]
        heapq.heapify(firsts)
        while firsts:
            _, waiter, line = heapq.heappop(firsts)
            counted = held if line.top_level else busy
            if counted.total() >= self._total:
                return  # Whatever fills the worker for children fills it for top-level runs too.
            if counted[line.agent] < self._per_agent[line.agent]:
                held[line.agent] += 1
                busy[line.agent] += 1
                self._running[waiter.session.id] = waiter.session
                self._leave(line, waiter.session.id)
                waiter.admitted.set()
                if line in self._lines:
                    heapq.heappush(firsts, self._first(line))
