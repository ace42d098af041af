"""The ways to run an agent. There is one runner object for each agent, made when the worker starts."""

from functools import partial
from typing import Protocol

from wakeboard.team import AgentSpec, Team
from wakeboard.team import runners as specs
from wakeboard.worker.run import Run, RunEnding
from wakeboard.worker.runners.coding.claude_code import ClaudeCode
from wakeboard.worker.runners.coding.codex import Codex
from wakeboard.worker.runners.coding.runner import CodingRunner
from wakeboard.worker.runners.command import Command
from wakeboard.worker.runners.webhook import Webhook


class Runner(Protocol):
    async def run(self, run: Run) -> RunEnding | None:
        """Do the run, or raise `RunFailed`. None means that someone else now holds the session and will end it.

        The worker stops a run by cancelling this call.
        """

    async def answer(self, run: Run) -> RunEnding:
        """Answer the question in `run.task` with one call and no tools, or raise `RunFailed`."""


def runner_for(team: Team, agent: AgentSpec) -> Runner | Webhook:
    match agent.runner:
        case specs.CommandRunner():
            return Command(agent.runner)
        case specs.ClaudeCodeRunner():
            return CodingRunner(agent.runner, partial(ClaudeCode, agent.runner))
        case specs.CodexRunner():
            return CodingRunner(agent.runner, partial(Codex, agent.runner))
        case specs.AcpRunner():
            # Only here, since the protocol's SDK takes long to load, and much memory.
            from wakeboard.worker.runners.acp.runner import AcpCodingRunner

            return AcpCodingRunner(agent.runner)
        case specs.WebhookRunner():
            return Webhook(agent.runner, team.source, ("agents", team.agents.index(agent), "runner"))
    raise ValueError(f"{agent.name} has no runner.")
