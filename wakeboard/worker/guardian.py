"""A small process that answers for the worker's runs when the worker cannot.

If the worker dies, even by SIGKILL, it kills them. If a run's lease is not renewed in time, because the worker is
frozen or cut off, it pauses that run: the server may be about to give the card to another.

The worker writes `PID MARK UNTIL` to its standard input as a run starts or is renewed, and `PID MARK` as it ends. The
kernel closes that pipe when the worker is gone. This file is run as a script and imports nothing of Wakeboard's, to
stay small.
"""

import os
import resource
import select
import signal
import subprocess
import sys
import threading
import time
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager, suppress
from math import inf
from typing import NamedTuple

# Linux has not enforced this limit since 2.4.25, but still hands it down to every descendant. So a number put there
# outlasts a double fork, a new session, an emptied environment and a changed process title, and is one call to read.
_RLIMIT_LOCKS = 10
# Processes can fork while they are being looked for, so a search is repeated until it finds no more, or this often.
_MOST_LOOKS = 10
# In place of a mark, for a program in a sandbox. That adopts its orphans, so all of them descend from the leader, and
# it kills them when the leader's group is killed.
SANDBOXED = 0


class Family(NamedTuple):
    """A program and all that descend from it."""

    leader: int
    mark: int


@contextmanager
def marking() -> Iterator[int]:
    """Gives a new mark to the processes that are started meanwhile. Where it cannot be set, no process has it."""
    mark, before = 2**62 + int.from_bytes(os.urandom(7)), None
    if sys.platform == "linux":
        with suppress(OSError, ValueError):
            before = resource.prlimit(0, _RLIMIT_LOCKS, (mark, resource.getrlimit(_RLIMIT_LOCKS)[1]))
    try:
        yield mark
    finally:
        if before:
            resource.setrlimit(_RLIMIT_LOCKS, before)


def _pids_by_mark() -> dict[int, list[int]]:
    marked, seen = defaultdict[int, list[int]](list), set[str]()
    if sys.platform == "linux":
        for _ in range(_MOST_LOOKS):
            fresh = set(os.listdir("/proc")) - seen  # noqa: PTH208  (Paths would take most of the time.)
            if not fresh:
                break
            seen |= fresh
            for pid in map(int, filter(str.isdigit, fresh)):
                with suppress(OSError):
                    marked[resource.prlimit(pid, _RLIMIT_LOCKS)[0]].append(pid)
    marked.pop(SANDBOXED, None)  # A stranger's limit may happen to be that number.
    return marked


def _groups_of(pids: Iterable[int]) -> set[int]:
    """A run starts in a session of its own, so a group that has one of its processes has no stranger."""
    groups = set()
    for pid in pids:
        with suppress(OSError):
            groups.add(os.getpgid(pid))
    return groups


def marked_groups(families: Iterable[Family]) -> set[int]:
    """Far cheaper than a `_Census`."""
    marks = [family.mark for family in families if family.mark != SANDBOXED]
    marked = _pids_by_mark() if marks else {}
    return _groups_of(pid for mark in marks for pid in marked.get(mark, ()))


class _Census:
    """The machine's processes. Parentage finds those without the mark, as in a sandbox, or on macOS."""

    def __init__(self) -> None:
        import psutil

        self._marked = _pids_by_mark()
        self._children = defaultdict[int, list[int]](list)
        for pid in psutil.pids():
            with suppress(psutil.Error):
                self._children[psutil.Process(pid).ppid()].append(pid)

    def groups(self, family: Family) -> set[int]:
        """Coding agents give each shell command a group of its own."""
        members, generation = set[int](), {family.leader, *self._marked[family.mark]}
        while generation:
            members |= generation
            generation = {child for pid in generation for child in self._children[pid]} - members
        return {family.leader} | _groups_of(members)


def signal_groups(groups: Iterable[int], number: signal.Signals) -> None:
    for group in groups:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(group, number)


def kill_all(families: Collection[Family], groups: Iterable[int]) -> None:
    """Kill these groups, then any that the families have formed meanwhile."""
    reached, fresh = set[int](), set(groups)
    for _ in range(_MOST_LOOKS):
        signal_groups(fresh, signal.SIGKILL)
        reached |= fresh
        if not (fresh := marked_groups(families) - reached):
            break


class Lease:
    """Until when a session is surely this worker's, on the machine's monotonic clock."""

    def __init__(self, until: float = inf) -> None:
        self.until = until

    @property
    def lapsed(self) -> bool:
        return self.until <= time.monotonic()


class Guardian:
    """The worker's end of the pipe."""

    def __init__(self) -> None:
        self._watched: dict[Family, Lease] = {}
        self._process = self._start()
        self._scanning = threading.Lock()
        self._scanned_at = float("-inf")
        self._census: _Census | None = None

    def groups_of(self, family: Family, as_of: float) -> set[int]:
        """Blocks. Runs that are stopped together share one scan of the machine's processes, begun after `as_of`."""
        with self._scanning:
            if self._census is None or self._scanned_at <= as_of:
                self._scanned_at, self._census = time.monotonic(), _Census()
            return self._census.groups(family)

    def watch(self, family: Family, lease: Lease | None = None) -> None:
        self._watched[family] = lease or Lease()
        self._tell(family)

    def renew(self, lease: Lease, until: float) -> None:
        lease.until = until
        for family in [family for family, held in self._watched.items() if held is lease]:
            self._tell(family)

    def forget(self, family: Family) -> None:
        self._watched.pop(family, None)
        if self._process.returncode is None:
            self._tell(family)

    def close(self) -> None:
        """Kill whatever is still watched."""
        self._process.communicate()

    def _start(self) -> subprocess.Popen[bytes]:
        # In a session of its own, so that a signal to the worker's whole group spares it.
        return subprocess.Popen(
            [sys.executable, "-P", __file__], stdin=subprocess.PIPE, bufsize=0, cwd="/", start_new_session=True
        )

    def _tell(self, family: Family) -> None:
        assert self._process.stdin
        lease = self._watched.get(family)
        try:
            self._process.stdin.write(b"%d %d %f\n" % (*family, lease.until) if lease else b"%d %d\n" % family)
        except BrokenPipeError:
            self.close()
            self._process = self._start()
            for watched in self._watched:
                self._tell(watched)


def _pause_and_resume(deadlines: dict[Family, float], paused: dict[Family, set[int]]) -> None:
    now = time.monotonic()
    for family in [family for family in paused if deadlines[family] > now]:
        # The leader last, so that it never finds its children stopped.
        signal_groups([*paused.pop(family) - {family.leader}, family.leader], signal.SIGCONT)
    if lapsed := [family for family, until in deadlines.items() if until <= now and family not in paused]:
        signal_groups([family.leader for family in lapsed], signal.SIGSTOP)
        paused.update((family, set()) for family in lapsed)
        for _ in range(_MOST_LOOKS):
            census = _Census()
            fresh = {family: census.groups(family) - paused[family] for family in lapsed}
            if not any(fresh.values()):
                break
            for family, groups in fresh.items():
                signal_groups(groups, signal.SIGSTOP)
                paused[family] |= groups


def _guard() -> None:
    signal.signal(signal.SIGTERM, signal.SIG_IGN)  # A supervisor that signals everything must not take us first.
    deadlines: dict[Family, float] = {}
    paused: dict[Family, set[int]] = {}
    unread = b""
    while True:
        soonest = min((until for family, until in deadlines.items() if family not in paused), default=inf)
        if select.select([0], [], [], None if soonest == inf else max(soonest - time.monotonic(), 0))[0]:
            if not (chunk := os.read(0, 65_536)):
                break
            *lines, unread = (unread + chunk).split(b"\n")
            for leader, mark, *until in map(bytes.split, lines):
                family = Family(int(leader), int(mark))
                if until:
                    deadlines[family] = float(until[0])
                else:
                    deadlines.pop(family, None)
                    signal_groups(paused.pop(family, ()), signal.SIGKILL)
        _pause_and_resume(deadlines, paused)
    if groups := {family.leader for family in deadlines}:
        try:
            groups = groups.union(*map(_Census().groups, deadlines))
        finally:
            kill_all(deadlines, groups)


if __name__ == "__main__":
    _guard()
