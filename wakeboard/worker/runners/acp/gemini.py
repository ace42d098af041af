"""Gemini CLI, as `gemini --acp`."""

import json
from typing import Any

from wakeboard.team.runners import BOARD_SERVER
from wakeboard.worker.runners.acp.process import AcpProcess
from wakeboard.worker.runners.acp.tools import allows
from wakeboard.worker.runners.coding.events import Event, amount, table, text_of

# Its tools, by the entry of `allowed_tools` that they need. The user's own rules could let them run without asking.
_TOOLS = {"shell": ["run_shell_command"], "edit": ["write_file", "replace"], "web": ["web_fetch", "google_web_search"]}
# Sub-agents spend outside the usage that it reports, and only a person can end plan mode.
_NEVER = ["invoke_agent", "enter_plan_mode"]


class Gemini(AcpProcess):
    keeps_results_when_cancelled = False

    def arguments(self) -> list[str]:
        spec, run = self.spec, self.run
        # In a folder that it does not trust, it connects to no MCP server. Nor need it start itself a second time.
        self.env = {
            name: run.env.get(name, "true") for name in ("GEMINI_CLI_TRUST_WORKSPACE", "GEMINI_CLI_NO_RELAUNCH")
        }
        denied = [*_NEVER, *(name for tool in _TOOLS if not allows(spec, run, tool) for name in _TOOLS[tool])]
        rule = (
            f'[[rule]]\ntoolName = {json.dumps("*" if run.is_answer else denied)}\ndecision = "deny"\npriority = 999\n'
        )
        arguments = ["--acp", "--admin-policy", str(run.write_scratch("policy.toml", rule))]
        arguments += ["--allowed-mcp-server-names", ",".join([BOARD_SERVER, *spec.mcp_servers])]
        return arguments + (["--model", spec.model] if spec.model else [])

    async def choose_model(self, session_id: str, options: list[Any]) -> None:
        """It is among the arguments."""

    def on_update(self, update: Event) -> None:
        match update:
            case {"sessionUpdate": "usage_update", "used": used}:
                # It sends one for each reply, whose input and output this is. A cancelled turn reports nothing else.
                self.tally.add_call(used)
            case {"sessionUpdate": "agent_thought_chunk", "content": content}:
                if (text := text_of(table(content).get("text"))).startswith("[Retry "):
                    self.run.output.program_line(f"! {text}")
        super().on_update(update)

    def on_turn_end(self, usage: Event) -> None:
        self.tally.add_call(amount(usage.get("thoughtTokens")))  # Its other figures leave these out.
