"""What subscriptions keep for clients that do not read is bounded in bytes, for each caller and in all."""

import asyncio

import pytest

from tests.support.receivers import Client
from tests.support.waiting import eventually
from wakeboard.models.notes.commands import write_note
from wakeboard.models.replies.commands import reply_to_card
from wakeboard.models.sessions.commands import create_session
from wakeboard.schema.context import Context
from wakeboard.schema.execution import Engine, Limits
from wakeboard.schema.root import schema
from wakeboard.web.rates import RateLimited

TEXT, ROWS = 4_000, 10
# There is room for two subscriptions of a caller and three in all, each with ROWS texts and the records around them.
LIMITS = Limits(waiting_bytes_a_caller=125_000, waiting_bytes_in_all=180_000)
TEXTS = [str(n) * TEXT for n in range(ROWS)]


async def notes(world):
    lead = await world.run("lead")
    for text in TEXTS:
        await write_note(world.store, lead, text=text)
    return f'noteWritten(sessionId: "{lead.id}", after: 0) {{ number }}'


async def queued_sessions(world):
    for text in TEXTS:
        await create_session(world.store, world.admin, agent="ann", message=text)
    return "sessionQueued { id }"


@pytest.fixture
async def stall(world):
    """Subscribes with a client that is full. Returns it and its task, once that waits or has ended."""
    engine, tasks = Engine(schema, LIMITS), []

    async def stall(field, caller):
        client, operation = Client(room=0), engine.prepare(f"subscription {{ {field} }}", None, {})
        task = asyncio.create_task(engine.stream(operation, Context(world.store, caller, client), client.deliver))
        tasks.append(task)
        await eventually(lambda: client.is_waited_for or task.done())
        return client, task

    yield stall
    for task in tasks:
        task.cancel()
    await asyncio.gather(*tasks, return_exceptions=True)


@pytest.mark.parametrize("source", [notes, queued_sessions])
async def test_the_whole_page_that_a_source_has_loaded_counts_until_its_client_reads(world, stall, source):
    field, other = await source(world), await world.key("admin")
    own = [await stall(field, world.admin) for _ in range(3)]
    others = [await stall(field, other) for _ in range(2)]
    assert [task.done() for _, task in own + others] == [False, False, True, False, True]
    assert isinstance(own[2][1].exception(), RateLimited) and isinstance(others[1][1].exception(), RateLimited)

    own[0][0].read_on()
    await eventually(lambda: len(own[0][0].results) == ROWS)
    assert not (await stall(field, world.admin))[1].done()


async def test_a_source_that_polls_is_measured_with_what_it_has_not_yet_given(world, stall):
    card = await world.create(assignee="ann")
    await world.wake(card)
    for text in TEXTS:
        await reply_to_card(world.store, world.admin, card_id=card.id, body=text)
    waiting = [await stall("replySent { __typename }", world.admin) for _ in range(3)]
    assert [task.done() for _, task in waiting] == [False, False, True]
