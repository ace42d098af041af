"""The `command` runner: any program, with the message on its standard input."""

import asyncio

from wakeboard.team.runners import CommandRunner
from wakeboard.worker.logs import Tail
from wakeboard.worker.process import Input
from wakeboard.worker.run import RESULT_CHARACTERS, Run, RunEnding, exit_reason
from wakeboard.worker.runners.usage_file import UsageFile

_RATE_LIMITED = 75  # EX_TEMPFAIL in sysexits.h.
_LONGEST_VARIABLE_BYTES = 120_000  # Linux starts no program that has a variable of 128 KiB.


class Command:
    def __init__(self, spec: CommandRunner) -> None:
        self.spec = spec

    async def run(self, run: Run) -> RunEnding:
        return await self._execute(self.spec.argv, run)

    async def answer(self, run: Run) -> RunEnding:
        if self.spec.answer_argv is None:
            return RunEnding("no_answer_argv", "Give its runner an `answer_argv`, or set `colleagues.answer = false`.")
        return await self._execute(self.spec.answer_argv, run)

    async def _execute(self, argv: list[str], run: Run) -> RunEnding:
        output = Tail(RESULT_CHARACTERS)
        keep = run.output.program_stream(copy=output)
        _pass_text(run, "WAKEBOARD_INSTRUCTIONS", run.agent.instructions)
        usage = UsageFile(run, sandboxed=self.spec.sandbox != "none")
        following = asyncio.create_task(usage.follow())
        try:
            status = await run.execute(argv, stdin=Input(run.task), stdout=keep, stderr=run.output.program_stream())
        finally:
            following.cancel()
            fault = usage.read()
        if fault and not status:  # Otherwise its budget would never stop it, and nobody would know.
            return RunEnding("invalid_usage", fault)
        stop_reason = "rate_limited" if status == _RATE_LIMITED else exit_reason(status)
        # Why a program failed is usually on its standard error, which the log has as well.
        return RunEnding(stop_reason, (run.log.recent() if status else output.text()).strip())


def _pass_text(run: Run, variable: str, text: str) -> None:
    """In the variable, or if it is too long for that, in a file that VARIABLE_FILE names."""
    if len(text.encode()) > _LONGEST_VARIABLE_BYTES:
        path = run.write_scratch(f"{variable.lower()}.txt", text)
        run.env |= {
            variable: f"This text is too long for a variable. Read it from {path}",
            f"{variable}_FILE": str(path),
        }
    elif text:
        run.env[variable] = text
