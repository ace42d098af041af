"""What a command writes to WAKEBOARD_USAGE_FILE."""

import pytest

from tests.support import eventually
from tests.support.crew import shell_runner
from tests.support.sandbox import why_no_sandbox
from tests.worker.test_answers import asking
from wakeboard.client import Usage, accepted


def writing(*lines):
    return "; ".join(f"echo '{line}' >> \"$WAKEBOARD_USAGE_FILE\"" for line in lines)


@pytest.mark.parametrize("sandbox", ["none", "private", "workspace"])
async def test_an_answer_is_charged_to_the_asker_even_if_it_fails(crew, sandbox):
    if sandbox != "none" and why_no_sandbox():
        pytest.skip(why_no_sandbox())
    run = writing('{"tokens": 7}') + "; echo yes > ready; until [ -e go ]; do sleep 0.05; done"
    answer = (
        writing('{"tokens": 10}', '{"tokens": 30, "micro_usd": 4}') + '; echo Yes; [ "$WAKEBOARD_QUESTION" = Good ]'
    )
    runner = shell_runner(run, answer_argv=["sh", "-c", answer], sandbox=sandbox)
    async with asking(crew, {"name": "a", "runner": runner}) as (asker, asker_id, child):
        await crew.written("ready")
        assert accepted(await asker.questions.ask("a", "Good")).answer == "Yes"
        assert (await asker.questions.ask("a", "Bad")).code == "does_not_answer"
        (crew.folder / "go").touch()
        assert (await crew.session_ended(child)).usage == Usage(7)
        assert (await crew.client.sessions.get(asker_id)).usage == Usage(60, 8)


async def test_an_answer_that_runs_out_of_time_is_charged_too(crew):
    runner = shell_runner("sleep 150", answer_argv=["sh", "-c", writing('{"tokens": 5}') + "; sleep 150"])
    async with asking(crew, {"name": "a", "runner": runner}) as (asker, asker_id, _):
        accepted(await crew.client.team.update("asker", colleagues={"timeoutSeconds": 1, "maxQuestions": 100}))

        async def is_charged():  # A question can also run out before its answer has used anything.
            accepted(await asker.sessions.heartbeat(asker_id))
            assert not await asker.questions.ask("a", "Well?")
            return (await crew.client.sessions.get(asker_id)).usage.tokens

        await eventually(is_charged)


async def test_a_budget_stops_a_command_midway(crew):
    runner = shell_runner(writing('{"tokens": 101}') + "; sleep 150")
    await crew.start({"name": "a", "budget": {"tokens": 100}, "runner": runner})
    session = await crew.ended(await crew.add("a"))
    assert (session.stop_reason, session.usage.tokens) == ("over_budget", 101)


async def test_a_line_that_cannot_be_read_fails_the_run_and_the_one_before_counts(crew):
    faults = {"microUsd": '{"microUsd": 5}', ">= 0": '{"tokens": -1}', "got `float`": '{"tokens": 1.5}', "object": "12"}
    many = """seq 20000 | sed 's/.*/{"tokens": &}/' >> "$WAKEBOARD_USAGE_FILE"; """
    runners = [shell_runner(many + writing(line)) for line in faults.values()]
    await crew.start(*({"name": f"a{n}", "runner": runner} for n, runner in enumerate(runners)))
    for n, cause in enumerate(faults):
        session = await crew.ended(await crew.add(f"a{n}"))
        assert (session.stop_reason, session.usage, cause in session.result) == ("invalid_usage", Usage(20000), True)
