"""One run of an agent: what a runner is given, and what it gives back."""

import asyncio
import os
import shutil
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path

from wakeboard.client import Session, Usage
from wakeboard.client.types import Allowance
from wakeboard.team import AgentSpec
from wakeboard.team.runners import LocalRunner
from wakeboard.worker.conversations import Conversation
from wakeboard.worker.guardian import Guardian, Lease
from wakeboard.worker.inbox import Inbox
from wakeboard.worker.logs import RunLog
from wakeboard.worker.output import RunOutput
from wakeboard.worker.process import Input, Sink, run_process
from wakeboard.worker.sandbox import Mount, Sandbox, Sandboxes, Worktree, readable, runner_sandbox

RESULT_CHARACTERS = 20_000


@dataclass(frozen=True)
class RunEnding:
    stop_reason: str
    result: str = ""
    retry_at: datetime | None = None  # With `rate_limited`: when the provider says that the limit ends.


class RunFailed(Exception):
    """Ends a run with a stop reason, from however deep in a runner."""

    def __init__(self, stop_reason: str, message: str) -> None:
        super().__init__(message)
        self.ending = RunEnding(stop_reason, message)


@dataclass
class Run:
    agent: AgentSpec
    session: Session
    url: str
    token: str = field(repr=False)
    remaining: Allowance
    lease_seconds: int
    task: str  # The session's message or briefing, and whatever the workspace adds to it.
    cwd: Path
    env: dict[str, str] = field(repr=False)
    log: RunLog  # `log.recent()` is the output so far.
    guardian: Guardian
    lease: Lease
    sandboxes: Sandboxes
    worktree: Worktree | None = None
    mounts: tuple[Mount, ...] = ()  # What its sandbox shows besides, such as its worktree.
    program_path: str | None = None  # The PATH for finding its program, if that is not the one in `env`.
    postscript: str = ""  # What the worker adds to its result.
    is_answer: bool = False  # It only answers a colleague's question, beside the real run.
    may_be_elsewhere: bool = False  # A request that hands it to the agent's service may have arrived.
    usage: Usage = field(default_factory=Usage)
    usage_changed: asyncio.Event = field(default_factory=asyncio.Event)
    stopped: asyncio.Future[RunEnding] = field(default_factory=asyncio.Future)
    conversation: Conversation | None = None  # For a coding runner.
    scratch: Path | None = field(default=None, init=False)  # The folder of `write_scratch`, once that is used.
    inbox: Inbox = field(default_factory=Inbox, init=False)
    output: RunOutput = field(init=False)
    _sandbox: Sandbox | None = field(default=None, init=False)  # That of its latest program.

    def __post_init__(self) -> None:
        self.output = RunOutput(self.log)

    def close(self) -> None:
        self.inbox.close()
        self.log.close()
        if self.scratch:
            shutil.rmtree(self.scratch, ignore_errors=True)

    def write_scratch(self, name: str, text: str) -> Path:
        """A private file for the program to read, which lasts as long as the run."""
        self.scratch = self.scratch or Path(tempfile.mkdtemp(prefix="wakeboard-"))
        path = self.scratch / name
        path.write_text(text, encoding="utf-8")
        return path

    def host_path(self, path: Path) -> Path:
        """Where the worker finds a file that the program has named."""
        return self._sandbox.host_path(path) if self._sandbox else path

    def stop(self, stop_reason: str, message: str) -> None:
        """Have the worker end this run. The first reason given stands."""
        if not self.stopped.done():
            self.stopped.set_result(RunEnding(stop_reason, message))

    def report(self, *, tokens: int = 0, micro_usd: int = 0) -> None:
        """Note the run's totals so far. The next heartbeat goes out early to carry them."""
        usage = Usage(max(tokens, self.usage.tokens), max(micro_usd, self.usage.micro_usd))
        if usage != self.usage:
            self.usage = usage
            self.usage_changed.set()
            if self.conversation:
                self.conversation.meter.note(usage)

    @property
    def over_budget(self) -> bool:
        pairs = [(self.usage.tokens, self.remaining.tokens), (self.usage.micro_usd, self.remaining.micro_usd)]
        return any(left is not None and used >= left for used, left in pairs)

    async def execute(
        self, argv: Sequence[str], *, stdin: Input, stdout: Sink, stderr: Sink, own_env: dict[str, str] | None = None
    ) -> int:
        """Run a program in this run's folder, environment and sandbox, and return its exit status."""
        env = self.env | (own_env or {}) | {"PWD": str(self.cwd)}
        while self.lease.lapsed:  # A heartbeat either renews it or stops the run.
            await asyncio.sleep(0.1)
        spec, conversation = self.agent.runner, self.conversation.folder if self.conversation else None
        assert isinstance(spec, LocalRunner)
        if self.program_path and os.sep not in argv[0]:
            argv = [shutil.which(argv[0], path=self.program_path) or argv[0], *argv[1:]]
        try:
            async with runner_sandbox(
                self.sandboxes, spec, argv[0], env, worktree=self.worktree, conversation=conversation
            ) as sandbox:
                scratch = [readable(self.scratch)] if self.scratch else []
                self._sandbox = sandbox and sandbox.with_mounts(*self.mounts, *scratch)
                return await run_process(
                    argv,
                    cwd=self.cwd,
                    env=env,
                    stdin=stdin,
                    stdout=stdout,
                    stderr=stderr,
                    guardian=self.guardian,
                    lease=self.lease,
                    sandbox=self._sandbox,
                )
        except OSError as error:
            if not self.cwd.is_dir():
                raise RunFailed("cannot_start", f"The folder {self.cwd} does not exist.") from None
            if isinstance(error, FileNotFoundError):
                raise RunFailed("program_not_found", f"{argv[0]} is not installed, or not on the PATH.") from None
            raise RunFailed("cannot_start", f"Cannot start {argv[0]}: {error.strerror}.") from None
        finally:
            self.output.flush()


def exit_reason(status: int) -> str:
    return "end_turn" if status == 0 else f"exit_{status}" if status > 0 else f"signal_{-status}"
