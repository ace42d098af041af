"""The worker answers beside a run, for every kind of runner. Its key has only sessions:write."""

import asyncio
import json
import threading
from contextlib import asynccontextmanager

import pytest

from tests.support import eventually
from tests.support.coding_clis import CODEX_MODEL, SHELL_TOOLS, cli_runner
from tests.support.crew import python_runner, shell_runner, toml
from tests.support.mock_model import TOKENS_PER_REPLY, MockModel, Tool, offered_tools
from tests.worker.test_webhook import SECRET, service  # noqa: F401  (a fixture)
from wakeboard.client import AsyncClient, accepted


@asynccontextmanager
async def asking(crew, *agents, **env):
    """A running session of the test's own, and the ids of a child of it for each agent."""
    await crew.apply({"name": "asker", "roster": [agent["name"] for agent in agents]}, *agents)
    await crew.start_worker(**env)
    sessions = crew.client.sessions
    started = accepted(await sessions.start(accepted(await sessions.create("asker", "Ask")).id))
    async with AsyncClient(crew.org.url, started.token) as asker:
        children = [accepted(await asker.sessions.create(agent["name"], "Measure the cache")).id for agent in agents]

        async def all_run():
            accepted(await asker.sessions.heartbeat(started.session.id))
            return "QUEUED" not in [(await sessions.get(child)).status for child in children]

        await eventually(all_run)
        yield asker, started.session.id, *children


async def test_a_command_answers_from_its_task_and_output_without_its_token(crew):
    script = 'echo "Cold: $WAKEBOARD_TOKEN"; echo yes > ready; until [ -e go ]; do sleep 0.05; done; echo Finished'
    answer = ["sh", "-c", 'cat; echo; echo "$WAKEBOARD_TOKEN|$WAKEBOARD_INSTRUCTIONS|$WAKEBOARD_QUESTION"']
    agent = {"name": "a", "instructions": "Be exact", "runner": shell_runner(script, answer_argv=answer)}
    async with asking(crew, agent) as (asker, _, child):
        await crew.written("ready")
        known, env = accepted(await asker.questions.ask("a", "Is it $(warm)?")).answer.splitlines()
        (crew.folder / "go").touch()
        assert "warm" not in (await crew.session_ended(child)).result
    assert json.loads(known) == {
        "task": "Measure the cache",
        "output": "Cold: [masked]\n",
        "asker": "asker",
        "question": "Is it $(warm)?",
    }
    assert env == "none|Be exact|Is it $(warm)?"


async def test_an_agent_that_cannot_answer_says_so_at_once(crew):
    failures = {
        "no_answer_argv": {},
        "exit_3": {"answer_argv": ["sh", "-c", "echo private >&2; exit 3"]},
        "empty_answer": {"answer_argv": ["true"]},
        "program_not_found": {"answer_argv": ["./missing"]},
    }
    agents = [{"name": name, "runner": shell_runner("sleep 120", **more)} for name, more in failures.items()]
    async with asking(crew, *agents) as (asker, *_):
        for name in failures:
            refusal = await asker.questions.ask(name, "Well?")
            assert (refusal.code, refusal.message) == (
                "does_not_answer",
                f'{name} could not answer: "{name}". Go on without it.',
            )


async def test_two_ask_each_other_at_once_and_the_first_to_finish_still_answers(crew):
    def agent(name, other, answer_after):
        asks = f"wait_for('go'); print(accepted(client.questions.ask('{other}', 'You?')).answer)"
        run = f"{asks}; Path('{name}.over').touch()"
        answer = f"touch {name}.asked; until [ -e {answer_after} ]; do sleep 0.05; done; sleep 0.5; echo I am {name}"
        return {"name": name, "runner": python_runner(run, answer_argv=["sh", "-c", answer])}

    # b answers only while a is answering it, and a only once its own run is over.
    async with asking(crew, agent("a", "b", "a.over"), agent("b", "a", "a.asked")) as (_, _, a, b):
        (crew.folder / "go").touch()
        assert [(await crew.session_ended(each)).result for each in (a, b)] == ["I am b", "I am a"]


async def test_a_webhook_service_is_sent_the_question(crew, service):  # noqa: F811
    service.statuses = [202, 202, 404]
    async with asking(crew, service.agent, HOOK_SECRET=SECRET) as (asker, *_):
        await eventually(lambda: service.received)
        waiting = asyncio.create_task(asker.questions.ask("remote", "Well?"))
        await eventually(lambda: len(service.received) == 2)
        (_, started), (message_id, asked) = service.received
        assert (asked["type"], asked["data"]["question"]["text"]) == ("question.asked", "Well?")
        async with AsyncClient(crew.org.url, started["data"]["token"]) as own:
            accepted(await own.questions.answer(message_id, "Fine"))
        assert (await waiting).answer == "Fine"
        assert (await asker.questions.ask("remote", "And now?")).code == "does_not_answer"


@pytest.mark.parametrize(
    ("kind", "model_name"), [("claude-code", "mock"), ("codex", "gpt-5.5"), ("codex", CODEX_MODEL)]
)
async def test_a_coding_cli_answers_with_no_tools_while_its_run_goes_on(crew, kind, model_name):
    working, answered = threading.Event(), threading.Event()

    def work():
        yield Tool("notes_write", text="The cache is cold")
        working.set()
        answered.wait(120)
        return "Measured."

    (crew.folder / "private.txt").write_text("not for the model")
    with MockModel(lambda prompt: "It is cold." if "How is" in prompt else work()) as model:
        runner = cli_runner(kind, model, crew.folder / "home", model=model_name, allowed_tools=SHELL_TOOLS[kind])
        if kind == "codex":
            # The user's own MCP servers, whose tools must not reach the answer either.
            own = toml({"command": "touch", "args": ["own.started"]})
            (crew.folder / "home/.codex/work.config.toml").write_text(f"mcp_servers.own = {own}")
            runner["args"] = ["--profile=work", "-c", f"mcp_servers.other={own}"]
        agent = {"name": "coder", "instructions": "Be exact", "runner": runner}
        try:
            async with asking(crew, agent) as (asker, asker_id, child):
                await eventually(working.is_set)
                reply = accepted(await asker.questions.ask("coder", "How is @private.txt and the cache?"))
                assert (reply.answer, (await crew.client.sessions.get(child)).status) == ("It is cold.", "RUNNING")
                answered.set()
                ended = await crew.session_ended(child)
        finally:
            answered.set()

    assert (ended.result, ended.usage.tokens) == ("Measured.", 2 * TOKENS_PER_REPLY)
    assert (await crew.client.sessions.get(asker_id)).usage.tokens == TOKENS_PER_REPLY
    (request,) = [each for each in model.requests if "How is" in json.dumps(each)]
    assert offered_tools(model.requests[0])
    assert offered_tools(request) == []
    sent = json.dumps(request)
    assert all(part in sent for part in ["Be exact", "Measure the cache", "The cache is cold"])
    assert "not for the model" not in sent
    assert not (crew.folder / "own.started").exists()
