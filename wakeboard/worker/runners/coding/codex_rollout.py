"""Following the file in which Codex records a thread, for the two things that its app server does not say in time.

A reply's usage is announced only after its tool calls, which can take an hour. A command that Codex's sandbox refuses
is not announced at all.
"""

import os
import re
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from wakeboard.worker.runners.coding.events import Event, JsonLines, amount, text_of

# By these words Codex takes a failed command for one that its sandbox refused.
REFUSED = re.compile(r"operation not permitted|permission denied|read-only file system", re.IGNORECASE)
_SHELL_TOOLS = ("exec", "exec_command")
_MOST_BYTES_AT_ONCE = 4_000_000
_LARGEST_FILE = 1_000_000_000


class Rollout:
    def __init__(self, path: Path, on_refused: Callable[[str, str], None], *, whole: bool = False) -> None:
        """Unless `whole`, it reads only what is added from now on. `on_refused` is given a command and its output."""
        self.tokens = 0
        self.replies = 0
        self._path, self._on_refused = path, on_refused
        self._lines = JsonLines(self._on_record, lambda _: None)
        self._commands: dict[str, str] = {}
        self.size_at_first = 0
        with suppress(OSError):
            self.size_at_first = path.stat().st_size
        self._read_up_to = 0 if whole else self.size_at_first

    def read(self) -> None:
        with suppress(OSError):
            # A run can replace the file, and must not make the worker wait on a pipe or read another one.
            file = os.open(self._path, os.O_RDONLY | os.O_NONBLOCK | os.O_NOFOLLOW)
            try:
                chunk = os.pread(file, _MOST_BYTES_AT_ONCE, self._read_up_to)
            finally:
                os.close(file)
            self._read_up_to += len(chunk)
            self._lines.write(chunk)

    def _on_record(self, record: Event) -> None:
        match record:
            case {"type": "token_usage_record", "payload": {"usage": {"total_tokens": tokens}}}:
                self.tokens += int(amount(tokens))
                self.replies += 1
            case {"payload": {"call_id": str(call_id), "name": name} as call} if name in _SHELL_TOOLS:
                self._commands[call_id] = text_of(call.get("input") or call.get("arguments"))
            case {"payload": {"call_id": str(call_id), "output": output}} if call_id in self._commands:
                command = self._commands.pop(call_id)
                if REFUSED.search(text_of(output)):
                    self._on_refused(command, text_of(output))


def tokens_in(path: Path) -> int:
    """What all the thread's runs have used so far."""
    rollout = Rollout(path, lambda *_: None, whole=True)
    for _ in range(0, min(rollout.size_at_first, _LARGEST_FILE), _MOST_BYTES_AT_ONCE):
        rollout.read()
    return rollout.tokens
