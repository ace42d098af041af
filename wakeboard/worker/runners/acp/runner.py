"""Running an ACP agent as any coding CLI is run, but never under a budget that its usage would not count against."""

from dataclasses import replace
from functools import partial

from wakeboard.team.runners import AcpRunner
from wakeboard.worker.run import Run, RunEnding
from wakeboard.worker.runners.acp.gemini import Gemini
from wakeboard.worker.runners.acp.hermes import Hermes
from wakeboard.worker.runners.acp.opencode import OpenCode
from wakeboard.worker.runners.acp.process import AcpProcess
from wakeboard.worker.runners.coding.runner import CodingRunner

_PROCESSES = {None: AcpProcess, "gemini": Gemini, "opencode": OpenCode, "hermes": Hermes}


class AcpCodingRunner(CodingRunner):
    def __init__(self, spec: AcpRunner) -> None:
        super().__init__(spec, partial(_PROCESSES[spec.preset], spec))
        self._identity = spec.preset or spec.program
        self._reports: set[str] = set(spec.reports)  # What we expect of it, until a good run shows otherwise.

    async def run(self, run: Run) -> RunEnding:
        """The team file's budget is checked when the file is read. This one may have been set in another way."""
        if warning := self._why_unmetered(run):
            if not run.session.parent_id:  # The cap on a delegated run may be that of the agent that delegated.
                return RunEnding("usage_not_reported", warning)
            run.output.program_line(f"[wakeboard] {warning}")
        ending = await super().run(run)
        if ending.stop_reason == "end_turn":
            amounts = {"tokens": run.usage.tokens, "cost": run.usage.micro_usd}
            self._reports = {name for name, amount in amounts.items() if amount}
            if not warning and (warning := self._why_unmetered(run)):
                run.output.program_line(f"[wakeboard] {warning}")
                return replace(ending, result=f"{ending.result}\n\n[wakeboard] {warning}".strip())
        return ending

    def basis(self, run: Run) -> str:
        """A session belongs to its folder. In another, OpenCode would go on working in the first."""
        return f"{super().basis(run)}\n{self._identity}\n{run.cwd}"

    def _why_unmetered(self, run: Run) -> str | None:
        caps = {"tokens": run.remaining.tokens, "cost": run.remaining.micro_usd}
        capped = [name for name, left in caps.items() if left is not None]
        if not capped or self._reports.intersection(capped):
            return None
        return f"{run.agent.name}'s program reports no {' and no '.join(capped)}, so the budget would never stop it."
