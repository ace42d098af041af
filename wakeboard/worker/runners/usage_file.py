"""The file in which a `command` agent writes what it has used. It needs no token, so an answer can use it too."""

import asyncio
import os
from typing import Annotated

import msgspec

from wakeboard.worker.run import Run
from wakeboard.worker.sandbox import writable

VARIABLE = "WAKEBOARD_USAGE_FILE"
_CHECK_SECONDS = 1
# Only the end is read, since a program may add a line for each of thousands of model calls.
_TAIL_BYTES = 4096
_Amount = Annotated[int, msgspec.Meta(ge=0, lt=2**53)]


class _Totals(msgspec.Struct, forbid_unknown_fields=True):
    tokens: _Amount = 0
    micro_usd: _Amount = 0


class UsageFile:
    def __init__(self, run: Run, *, sandboxed: bool) -> None:
        self._run = run
        self._path = run.write_scratch("usage.jsonl", "")
        run.env[VARIABLE] = str(self._path)
        if sandboxed:
            # The file alone is writable, so the program cannot put a link or a pipe in its place.
            run.mounts = (*run.mounts, writable(self._path))

    async def follow(self) -> None:
        """Until cancelled. It lets a budget stop the run midway."""
        while True:
            await asyncio.sleep(_CHECK_SECONDS)
            self.read()  # A fault may be a line that is half written, so only the last reading's counts.

    def read(self) -> str | None:
        """Report the last totals that can be read. Returns what is wrong with the file's last line, if anything."""
        try:
            with self._path.open("rb") as file:
                file.seek(max(file.seek(0, os.SEEK_END) - _TAIL_BYTES, 0))
                lines = file.read(_TAIL_BYTES).strip().splitlines()
        except OSError as error:
            return f"Cannot read {VARIABLE}: {error.strerror}."
        fault = None
        for line in reversed(lines):
            try:
                totals = msgspec.json.decode(line, type=_Totals)
            except (msgspec.DecodeError, UnicodeDecodeError) as error:
                fault = fault or f'The last line of {VARIABLE} must be like {{"tokens": 9, "micro_usd": 5}}: {error}.'
            else:
                self._run.report(tokens=totals.tokens, micro_usd=totals.micro_usd)
                break
        return fault
