"""examples/frameworks, on the real libraries and the mock model."""

import json
from contextlib import asynccontextmanager
from pathlib import Path

import pytest

from tests.support import eventually
from tests.support.crew import bare_environment, crew_of
from tests.support.frameworks import frameworks_python
from tests.support.mock_model import (
    INPUT_TOKENS,
    OUTPUT_TOKENS,
    TOKENS_PER_REPLY,
    MockModel,
    Tool,
    UsageLimit,
    card_in,
    offered_tools,
)
from wakeboard.client import Usage, accepted
from wakeboard.team import load_team

EXAMPLE = Path(__file__).parents[2] / "examples/frameworks/team.toml"
# GPT-5 is listed at $1.25 for a million tokens in, and $10 out.
MICRO_USD_PER_REPLY = round(INPUT_TOKENS * 1.25 + OUTPUT_TOKENS * 10)
pytestmark = pytest.mark.timeout(600)  # The first to run installs the libraries.


@asynccontextmanager
async def example_team(org, folder, model):
    """The example's agents, under a CEO that nothing runs, so that no digest adds to what the model is asked."""
    runner_keys = {"kind", "argv", "answer_argv", "stdin", "env", "cwd"}
    agents = [
        agent.model_dump(
            mode="json", include={"name": True, "roster": True, "instructions": True, "runner": runner_keys}
        )
        for agent in load_team(EXAMPLE).agents
    ]
    python = frameworks_python()
    async with crew_of(org, folder) as crew:
        await crew.apply(*agents)
        await crew.start_worker(
            PATH=f"{python.parent}:{bare_environment(folder)['PATH']}",
            OPENAI_BASE_URL=f"{model.url}/v1",
            OPENAI_API_KEY="mock-key",
        )
        yield crew


async def woken_on(crew, card_id):
    """The session that was woken on the card, once it has ended. Its children are the card's sessions too."""

    async def ended():
        sessions = [session async for session in crew.client.sessions.of_card(card_id) if not session.parent_id]
        return next((session for session in sessions if session.stop_reason), None)

    return await eventually(ended, timeout=300, pause=0.25)  # Each process spends seconds on its imports.


def teamwork(prompt):
    if prompt.startswith("{"):
        return f"An answer to: {json.loads(prompt)['question']}"
    if "Write the slogan" in prompt:
        heard = yield Tool("ask_colleague", to="lead", question="How long?")
        yield Tool("notes_write", text="Up before the sun")
        return heard
    child = yield Tool("delegate", to="writer", task="Write the slogan")
    yield Tool("board_write", op="update", card_id=card_in(prompt), status="done", body=json.loads(child)["result"])
    return "Finished."


async def test_one_delegates_to_the_other_which_asks_back_and_all_of_it_is_metered(org, tmp_path):
    with MockModel(teamwork) as model:
        async with example_team(org, tmp_path, model) as crew:
            card_id = await crew.add("lead")
            lead = await woken_on(crew, card_id)
            assert (lead.stop_reason, lead.result) == ("end_turn", "Finished.")
            card = await crew.card(card_id, "DONE")
            [writer] = [session async for session in crew.client.sessions.all(agent="writer")]
    assert "An answer to: How long?" in card.note
    assert lead.usage == Usage(3 * TOKENS_PER_REPLY, 3 * MICRO_USD_PER_REPLY)
    # The asker pays for the lead's answer, which is all of its cost that is known.
    assert writer.usage == Usage(4 * TOKENS_PER_REPLY, MICRO_USD_PER_REPLY)
    assert card.usage.tokens == sum(exchange.tokens for exchange in model.log)
    assert [offered_tools(each.request) for each in model.log if each.prompt.startswith("{")] == [[]]


async def test_the_openai_agent_finishes_a_card_and_its_answer_is_metered(org, tmp_path):
    def script(prompt):
        if prompt.startswith("{"):
            return "Five words."
        if "Ask me" in prompt:
            return (yield Tool("ask_colleague", to="writer", question="How long?"))
        child = yield Tool("delegate", to="lead", task="Ask me")
        yield Tool("board_write", op="update", card_id=card_in(prompt), status="done", body=child)

    with MockModel(script) as model:
        async with example_team(org, tmp_path, model) as crew:
            accepted(await crew.client.team.update("writer", roster=["lead"]))
            card_id = await crew.add("writer")
            writer = await woken_on(crew, card_id)
            assert (writer.stop_reason, writer.usage) == ("end_turn", Usage(3 * TOKENS_PER_REPLY)), writer.result
            card = await crew.card(card_id, "DONE")
    assert "Five words." in card.note
    assert card.usage == Usage(6 * TOKENS_PER_REPLY, 2 * MICRO_USD_PER_REPLY)


async def test_a_rate_limit_ends_either_run_as_one_and_what_it_used_is_counted(org, tmp_path):
    def script(prompt):
        yield Tool("list_agents")

    with MockModel(script, trouble=lambda exchange: exchange.results and UsageLimit(0, in_headers=False)) as model:
        async with example_team(org, tmp_path, model) as crew:
            for card_id in [await crew.add(name) for name in ("lead", "writer")]:
                session = await woken_on(crew, card_id)
                assert (session.stop_reason, session.usage.tokens) == ("rate_limited", TOKENS_PER_REPLY), session.result
