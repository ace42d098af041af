"""A Pydantic AI agent for the `command` runner. Usage: python pydantic_ai_agent.py [answer]"""

import asyncio
import json
import os
import sys
from pathlib import Path

import pydantic_ai
from pydantic_ai import Agent, ModelHTTPError, RunUsage, UsageLimits
from pydantic_ai.mcp import MCPToolset

ANSWER = "A colleague asks you something. Answer its `question` briefly, from your `task` and your `output` so far."
RATE_LIMITED = 75  # The exit status with which the worker tries the card again later.
LONGEST_TOOL_CALL_SECONDS = 3600  # `delegate` waits for another agent's whole run.


def report(usage):
    """The totals so far, which count against the agent's budget. The cost is None for a model with no known price."""
    totals = {"tokens": usage.total_tokens, "micro_usd": round((usage.cost or 0) * 1_000_000)}
    with Path(os.environ["WAKEBOARD_USAGE_FILE"]).open("a") as file:
        print(json.dumps(totals), file=file)


async def run(agent):
    usage = RunUsage()
    no_limit = UsageLimits(request_limit=None)  # The budget and the runner's timeout bound the run.
    try:
        async with agent.iter(sys.stdin.read(), usage=usage, usage_limits=no_limit) as steps:
            async for _ in steps:
                report(usage)
    finally:
        report(usage)
    print(steps.result.output)


def main():
    model, instructions = os.environ["MODEL"], os.environ.get("WAKEBOARD_INSTRUCTIONS", "")
    if sys.argv[1:] == ["answer"]:
        agent = Agent(model, instructions=[instructions, ANSWER])
    else:
        board = MCPToolset(
            f"{os.environ['WAKEBOARD_URL']}/mcp",
            headers={"Authorization": f"Bearer {os.environ['WAKEBOARD_TOKEN']}"},
            init_timeout=60,
            read_timeout=LONGEST_TOOL_CALL_SECONDS,
        )
        agent = Agent(model, instructions=instructions, toolsets=[board])
    try:
        asyncio.run(run(agent))
    except ModelHTTPError as error:
        if error.status_code == 429:
            sys.exit(RATE_LIMITED)
        raise


if __name__ == "__main__":
    pydantic_ai.BANNER_ENABLED = False  # It would be in the run's output, and it checks online for a newer version.
    main()
