"""An OpenAI Agents SDK agent for the `command` runner. Usage: python openai_agents_agent.py [answer]"""

import asyncio
import json
import os
import sys
from pathlib import Path

from agents import Agent, RunHooks, Runner, set_tracing_disabled
from agents.mcp import MCPServerStreamableHttp
from openai import RateLimitError

ANSWER = "A colleague asks you something. Answer its `question` briefly, from your `task` and your `output` so far."
RATE_LIMITED = 75  # The exit status with which the worker tries the card again later.
LONGEST_TOOL_CALL_SECONDS = 3600  # `delegate` waits for another agent's whole run.


class ReportUsage(RunHooks):
    async def on_llm_end(self, context, agent, response):
        """The totals so far, which count against the agent's budget."""
        with Path(os.environ["WAKEBOARD_USAGE_FILE"]).open("a") as file:
            print(json.dumps({"tokens": context.usage.total_tokens}), file=file)


async def run(instructions, servers):
    name, model = os.environ["WAKEBOARD_AGENT"], os.environ["MODEL"]
    agent = Agent(name=name, model=model, instructions=instructions, mcp_servers=servers)
    # With no limit on turns, since the budget and the runner's timeout bound the run.
    result = await Runner.run(agent, sys.stdin.read(), hooks=ReportUsage(), max_turns=None)
    print(result.final_output)


async def main():
    instructions = os.environ.get("WAKEBOARD_INSTRUCTIONS", "")
    if sys.argv[1:] == ["answer"]:
        await run(f"{instructions}\n\n{ANSWER}", [])
        return
    address = {
        "url": f"{os.environ['WAKEBOARD_URL']}/mcp",
        "headers": {"Authorization": f"Bearer {os.environ['WAKEBOARD_TOKEN']}"},
        "timeout": 60,
    }
    async with MCPServerStreamableHttp(
        address, cache_tools_list=True, client_session_timeout_seconds=LONGEST_TOOL_CALL_SECONDS
    ) as board:
        await run(instructions, [board])


if __name__ == "__main__":
    set_tracing_disabled(True)  # Otherwise the SDK uploads each run, with its cards' text, to OpenAI's trace store.
    try:
        asyncio.run(main())
    except RateLimitError:
        sys.exit(RATE_LIMITED)
