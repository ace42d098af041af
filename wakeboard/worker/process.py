"""Running a program so that neither it nor any of its descendants outlives the call."""

import asyncio
import os
import signal
import subprocess
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import nullcontext, suppress
from pathlib import Path
from typing import IO

from wakeboard.spawning import SPAWNING
from wakeboard.worker.guardian import (
    SANDBOXED,
    Family,
    Guardian,
    Lease,
    kill_all,
    marked_groups,
    marking,
    signal_groups,
)
from wakeboard.worker.sandbox import Sandbox, exit_status

GRACE_SECONDS = 5.0
_TIDYING_SECONDS = 1.0
_CHUNK = 65_536
Sink = Callable[[bytes], None]


class Input:
    """A program's standard input. With `more`, it stays open for `write` until `end`."""

    def __init__(self, text: str | bytes = "", *, more: bool = False) -> None:
        self._unsent, self._more = text.encode() if isinstance(text, str) else text, more
        self._pipe: IO[bytes] | None = None

    def write(self, text: str) -> None:
        if self._more:
            self._unsent += text.encode()
            self._flush()

    def end(self) -> None:
        self._more = False
        self._flush()

    def attach(self, pipe: IO[bytes]) -> None:
        os.set_blocking(pipe.fileno(), False)
        self._pipe = pipe
        self._flush()

    def close(self) -> None:
        if self._pipe:
            asyncio.get_running_loop().remove_writer(self._pipe.fileno())
            self._pipe.close()
        self._pipe, self._more = None, False

    def _flush(self) -> None:
        if not self._pipe:
            return
        try:
            self._unsent = self._unsent[os.write(self._pipe.fileno(), self._unsent) :]
        except BlockingIOError:
            pass
        except BrokenPipeError:
            self._unsent, self._more = b"", False
        if self._unsent:
            asyncio.get_running_loop().add_writer(self._pipe.fileno(), self._flush)
        elif self._more:
            asyncio.get_running_loop().remove_writer(self._pipe.fileno())
        else:
            self.close()


async def run_process(
    argv: Sequence[str],
    *,
    cwd: Path,
    env: Mapping[str, str],
    stdin: Input,
    stdout: Sink,
    stderr: Sink,
    guardian: Guardian,
    lease: Lease | None = None,
    sandbox: Sandbox | None = None,
) -> int:
    """Return the exit status, negative for a signal. Cancelling sends SIGTERM, then SIGKILL after a grace period.

    While `lease` has lapsed the program is paused, and if it is cancelled then it gets no grace.
    """
    loop = asyncio.get_running_loop()
    if sandbox:
        argv, env = sandbox.command(argv, cwd, env)
        cwd = Path("/")  # What starts the sandbox must load nothing from a folder that an agent has written to.
    # A sandbox dies with the thread that started it, so this must be the loop's own.
    # Popen, not the loop's own spawning: it uses vfork, where uvloop copies the whole worker first.
    pipe = subprocess.PIPE
    with SPAWNING, nullcontext(SANDBOXED) if sandbox else marking() as mark:
        process = subprocess.Popen(
            argv, cwd=cwd, env=env, stdin=pipe, stdout=pipe, stderr=pipe, bufsize=0, start_new_session=True
        )
    family, groups = Family(process.pid, mark), {process.pid}
    pipes: list[Input | _Output] = [stdin]
    try:
        guardian.watch(family, lease)  # Before the input is written, so that no unwatched process has a task.
        assert process.stdin and process.stdout and process.stderr
        stdin.attach(process.stdin)
        pipes += [_Output(process.stdout, stdout), _Output(process.stderr, stderr)]
        exited = asyncio.Event()
        threading.Thread(target=_wait, args=(process, loop, exited), daemon=True).start()
        try:
            await exited.wait()
        except asyncio.CancelledError:
            groups = await asyncio.to_thread(guardian.groups_of, family, time.monotonic())
            signal_groups(groups, signal.SIGTERM)
            with suppress(TimeoutError):
                await asyncio.wait_for(exited.wait(), 0 if lease and lease.lapsed else GRACE_SECONDS)
            if not exited.is_set():
                groups |= await asyncio.to_thread(guardian.groups_of, family, time.monotonic())
            raise
        if marked_groups([family]):
            # Not SIGKILL at once: git, for one, tidies a repository in the background and must drop its lock files.
            groups = await asyncio.to_thread(guardian.groups_of, family, time.monotonic())
            signal_groups(groups, signal.SIGTERM)
            deadline = loop.time() + _TIDYING_SECONDS
            while marked_groups([family]) and loop.time() < deadline:
                await asyncio.sleep(0.1)
        return exit_status(process.returncode) if sandbox else process.returncode
    finally:
        # Also after a clean exit: whatever the program left in the background would go on spending unseen.
        kill_all([family], groups)
        guardian.forget(family)
        for each in pipes:
            each.close()


def _wait(process: subprocess.Popen[bytes], loop: asyncio.AbstractEventLoop, exited: asyncio.Event) -> None:
    process.wait()
    with suppress(RuntimeError):  # The loop has closed.
        loop.call_soon_threadsafe(exited.set)


class _Output:
    """Reads until the program exits, not until the pipe closes: a daemon it started may hold the pipe for ever."""

    def __init__(self, pipe: IO[bytes], sink: Sink) -> None:
        self._pipe, self._sink = pipe, sink
        os.set_blocking(pipe.fileno(), False)
        asyncio.get_running_loop().add_reader(pipe.fileno(), self._read)

    def _read(self) -> bool:
        try:
            chunk = os.read(self._pipe.fileno(), _CHUNK)
        except BlockingIOError:
            return False
        if chunk:
            self._sink(chunk)
        else:
            asyncio.get_running_loop().remove_reader(self._pipe.fileno())
        return bool(chunk)

    def close(self) -> None:
        asyncio.get_running_loop().remove_reader(self._pipe.fileno())
        with self._pipe:
            for _ in range(16):  # A pipe holds 1 MB at most.
                if not self._read():
                    break
