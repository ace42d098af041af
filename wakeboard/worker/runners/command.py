"""The `command` runner: any program, with the message on its standard input."""

from wakeboard.team.runners import CommandRunner
from wakeboard.worker.logs import Tail
from wakeboard.worker.process import Input
from wakeboard.worker.run import RESULT_CHARACTERS, Run, RunEnding, exit_reason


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

        def keep(chunk: bytes) -> None:
            output.write(chunk)
            run.log.write(chunk)

        if run.agent.instructions:
            run.env["WAKEBOARD_INSTRUCTIONS"] = run.agent.instructions
        status = await run.execute(argv, stdin=Input(run.task), stdout=keep, stderr=run.log.write)
        # Why a program failed is usually on its standard error, which the log has as well.
        return RunEnding(exit_reason(status), (run.log.recent() if status else output.text()).strip())
