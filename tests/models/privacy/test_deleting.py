import asyncio
from contextlib import aclosing
from datetime import timedelta

import pytest

from tests.support.trees import grow_tree, start_asking
from wakeboard.clock.runner import Clock
from wakeboard.models.errors import Forbidden, Unauthenticated
from wakeboard.models.notes.commands import write_note
from wakeboard.models.notes.queries import read_notes
from wakeboard.models.privacy.audit import list_audit_log
from wakeboard.models.privacy.erasure import Erased, erase_subject, follow_erasures
from wakeboard.models.privacy.policy import set_retention
from wakeboard.models.questions.commands import answer_question
from wakeboard.models.questions.queries import questions_of
from wakeboard.models.receipts.receipt import with_key
from wakeboard.models.records.note import NoteScope
from wakeboard.models.refusals import InvalidInput, Refusal
from wakeboard.models.sessions.commands import create_session, heartbeat


async def test_the_clock_deletes_what_is_past_its_retention(world):
    _, ann, bob = await grow_tree(world)
    await write_note(world.store, ann, text="Old", scope=NoteScope.BOARD)
    waiting, question = await start_asking(world, ann, "bob")
    await answer_question(world.store, bob, question_id=question.id, answer="So")
    await waiting
    world.now += timedelta(days=1)
    await write_note(world.store, ann, text="New", scope=NoteScope.BOARD)

    async def left_after(**later):
        world.now += timedelta(**later)
        await Clock(world.store, timedelta(seconds=5)).make_pass()
        reading = await read_notes(world.store, world.admin, scope=NoteScope.BOARD)
        assert reading.total == len(reading.notes)
        questions = await questions_of(world.store, await world.session(ann.id))
        return [note.text for note in reading.notes], len(questions.nodes)

    assert await left_after(days=28) == (["Old", "New"], 1)
    await set_retention(world.store, world.admin, days=30)
    assert await left_after(hours=23) == (["Old", "New"], 1)
    assert await left_after(hours=1) == (["New"], 0)
    again = await write_note(world.store, await world.run("ann"), text="Old", scope=NoteScope.BOARD)
    assert (again.created, again.note.number) == (True, 3)
    await set_retention(world.store, world.admin, days=None)
    assert await left_after(days=99) == (["New", "Old"], 0)


async def test_only_an_admin_deletes(world):
    key = await world.key("agents:write", "content:read")
    for attempt in (set_retention(world.store, key, days=1), erase_subject(world.store, key, subject="s")):
        with pytest.raises(Forbidden):
            await attempt
    with pytest.raises(InvalidInput):
        await set_retention(world.store, world.admin, days=0)


async def test_erasure_wins_against_runs_that_are_still_writing(world):
    lead, ann, bob = await grow_tree(world, subject="kim")
    for _ in range(25):
        await world.end(await world.run("ann", subject="kim"), result="About Kim")
    spared = await world.run("bob", subject="lee")
    await write_note(world.store, spared, text="About Lee", scope=NoteScope.BOARD)
    waiting, _ = await start_asking(world, ann, "bob")
    writing = asyncio.Event()

    async def keep_writing(writer):
        with pytest.raises(Unauthenticated):
            for n in range(5000):
                await write_note(world.store, writer, text=f"{writer.name} {n}", scope=NoteScope.BOARD)
                writing.set()

    async def keep_reporting():
        for tokens in range(1, 40):
            await asyncio.gather(
                heartbeat(world.store, lead, session_id=lead.id, usage={"tokens": tokens}), return_exceptions=True
            )

    async def erase():
        await writing.wait()
        return await erase_subject(world.store, world.admin, subject="kim")

    erased, *_ = await asyncio.gather(erase(), keep_writing(ann), keep_writing(bob), keep_reporting())
    assert (erased.sessions, erased.questions) == (28, 1)
    with pytest.raises(Refusal):
        await waiting
    reading = await read_notes(world.store, spared, scope=NoteScope.BOARD)
    assert ([note.text for note in reading.notes], reading.total) == (["About Lee"], 1)
    kept = [(each.message, each.result, each.subject, each.live) for each in await world.sessions()]
    assert kept == [(None, None, None, False)] * 28 + [("Go", None, "lee", True)]
    assert await erase_subject(world.store, world.admin, subject="kim") == Erased()


async def test_a_repeat_with_the_same_idempotency_key_still_stops_and_records_each_tree(world):
    for _ in range(2):
        run = await world.run("ann", subject="kim")
        await erase_subject(world.store, with_key(world.admin, "once", b"erase kim"), subject="kim")
        assert (await world.session(run.id)).stop_reason == "subject_erased"
        assert (await list_audit_log(world.store, world.admin, target_id=run.id)).nodes


async def test_a_subject_that_erasure_could_not_find_is_refused(world):
    with pytest.raises(InvalidInput, match="parent's subject"):
        await create_session(world.store, await world.run("lead"), agent="ann", message="About Kim", subject="kim")


async def test_a_gateway_hears_of_the_erased_runs_of_its_own_agents(world):
    _, ann, _ = await grow_tree(world, subject="kim")
    later = await world.run("ann", subject="lee")
    await erase_subject(world.store, world.admin, subject="kim")
    world.now += timedelta(days=1)
    async with aclosing(follow_erasures(world.store, await world.key("sessions:write", agents=["ann"]))) as heard:
        assert await anext(heard) == [ann.id]
        await erase_subject(world.store, world.admin, subject="lee")
        assert await anext(heard) == [later.id]
