import asyncio
import json

import pytest

from tests.support.agents import Run, children_of, finish, mutate
from wakeboard.models.storage.database import POOL_SIZE


def delegating(run, task):
    return asyncio.create_task(run.call("delegate", to="ann", task=task))


async def test_more_can_wait_at_once_than_there_are_database_connections(org, lead):
    calls = {str(number): delegating(lead, str(number)) for number in range(2 * POOL_SIZE)}
    for task, child in (await children_of(org, lead, len(calls))).items():
        await finish(org, child, f"Did {task}")
    assert {task: (await call)["result"] for task, call in calls.items()} == {task: f"Did {task}" for task in calls}


async def test_a_child_that_fails_says_why(org, lead):
    call = delegating(lead, "Try")
    await finish(org, (await children_of(org, lead))["Try"], "No luck", "timeout")
    assert {"status": "failed", "stop_reason": "timeout", "result": "No luck"}.items() <= (await call).items()


async def test_only_the_roster_can_be_delegated_to(org, lead):
    assert (await lead.call("delegate", to="bob", task="Try"))["refusal"] == "not_allowed"
    assert (await lead.call("delegate", to="nobody", task="Try"))["refusal"] == "unknown_member"
    assert (await Run("", org).call("delegate", to="ann", task="Try"))["refusal"] == "not_allowed"


@pytest.mark.parametrize(("ending", "more"), [("cancelSession", {}), ("endSession", {"stopReason": "timeout"})])
async def test_the_wait_ends_with_the_caller(org, lead, ending, more):
    call = delegating(lead, "Try")
    await children_of(org, lead)
    await mutate(org, ending, sessionId=lead.id, **more)
    assert (await call)["refusal"] == "session_ended"


async def test_a_task_that_has_ended_is_run_afresh(org, lead):
    for result in ("Red", "Green"):
        call = delegating(lead, "Run the tests")
        await finish(org, (await children_of(org, lead))["Run the tests"], result)
        assert (await call)["result"] == result


async def test_a_long_wait_reports_progress_in_both_eras_of_the_protocol(org, lead):
    async def wait(mode):
        progressed = asyncio.Event()

        async def heard(*_):
            progressed.set()

        async with lead.client(mode=mode) as client:
            call = asyncio.create_task(client.call_tool("delegate", {"to": "ann", "task": mode}, None, heard))
            child = (await children)[mode]
            await progressed.wait()
            await finish(org, child, "At last")
            return json.loads((await call).content[0].text)["result"]

    children = asyncio.create_task(children_of(org, lead, 2))
    assert await asyncio.gather(wait("auto"), wait("legacy")) == ["At last"] * 2


async def test_a_server_that_stops_says_to_repeat_the_call_which_rejoins_the_same_run(org, lead, server, start_server):
    stopping = start_server(database_url=server.database_url)
    call = asyncio.create_task(Run(lead.id, lead.org.on(stopping)).result("delegate", to="ann", task="Count"))
    child = (await children_of(org, lead))["Count"]
    assert await asyncio.to_thread(stopping.stop) == 0
    interrupted = await call
    assert interrupted["isError"] and "Repeat this call" in interrupted["content"][0]["text"]
    assert "Traceback" not in stopping.log

    async with lead.client() as client:
        rejoined = asyncio.Event()

        async def heard(*_):
            rejoined.set()

        call = asyncio.create_task(client.call_tool("delegate", {"to": "ann", "task": "Count"}, None, heard))
        await rejoined.wait()
        assert await children_of(org, lead) == {"Count": child}
        await finish(org, child, "42")
        assert json.loads((await call).content[0].text)["session_id"] == child
