import pytest

from tests.support.trees import grow_tree, start_asking
from tests.support.world import every
from wakeboard.models.errors import Forbidden
from wakeboard.models.notes.commands import write_note
from wakeboard.models.notes.queries import list_notes, read_notes
from wakeboard.models.notes.views import View
from wakeboard.models.privacy.audit import list_audit_log
from wakeboard.models.privacy.content import message_of, result_of
from wakeboard.models.questions.commands import answer_question
from wakeboard.models.questions.queries import answer_of, text_of
from wakeboard.models.records.audit import AuditAction
from wakeboard.models.sessions.commands import create_session, start_session


async def audited(world, **filters):
    entries = await every(lambda **page: list_audit_log(world.store, world.admin, **filters, **page), first=2)
    return [(entry.action, entry.target_id) for entry in reversed(entries)]


async def test_each_view_by_a_key_is_audited_and_no_other(world):
    lead, ann, bob = await grow_tree(world)
    await write_note(world.store, ann, text="Found", tags=["db"])
    waiting, question = await start_asking(world, ann, "bob")
    await answer_question(world.store, bob, question_id=question.id, answer="So")
    question, ended = await waiting, await world.end(bob, result="Done")
    reader, outsider = await world.key("agents:read", "content:read", person="Kim"), await world.key("agents:read")

    async def seen_by(caller):
        return [
            (await read_notes(world.store, caller, session_id=ann.id)).notes[0].text,
            (await list_notes(world.store, caller, session_id=ann.id)).nodes[0].text,
            "db" in ((await read_notes(world.store, caller, session_id=ann.id, view=View.STUB)).text or ""),
            await text_of(world.store, caller, question),
            await answer_of(world.store, caller, question),
            await message_of(world.store, caller, ended),
            await result_of(world.store, caller, ended),
        ]

    assert await seen_by(outsider) == [None, None, False, None, None, None, None]
    assert await seen_by(ann) == await seen_by(reader) == ["Found", "Found", True, "Why?", "So", "Go", "Done"]
    assert (
        await audited(world)
        == await audited(world, actor_id=reader.key_id)
        == [
            *[(AuditAction.NOTES_READ, lead.id)] * 3,
            (AuditAction.QUESTION_READ, question.id),
            (AuditAction.ANSWER_READ, question.id),
            (AuditAction.MESSAGE_READ, bob.id),
            (AuditAction.RESULT_READ, bob.id),
        ]
    )
    assert len(await audited(world, target_id=bob.id, actions=[AuditAction.RESULT_READ], since=world.now)) == 1
    assert await audited(world, until=world.now) == await audited(world, actor_id=outsider.id) == []
    assert await text_of(world.store, lead, question) is None
    with pytest.raises(Forbidden):
        await list_audit_log(world.store, reader)


async def test_a_key_without_content_cannot_probe_by_filter_or_by_size(world):
    short, long = await world.run("ann"), await world.run("ann")
    await write_note(world.store, short, text="x")
    await write_note(world.store, long, text="x" * 4000, tags=["secret"])
    outsider = await world.key("agents:read")
    for run in (short, long):
        assert (await read_notes(world.store, outsider, session_id=run.id, budget=30)).view is View.FULL
    with pytest.raises(Forbidden):
        await read_notes(world.store, outsider, session_id=long.id, tags=["secret"])


async def test_a_gateway_sees_only_what_it_needs_to_run_and_answer(world):
    gateway, other = await world.key("sessions:write"), await world.key("sessions:write")
    narrow = await world.key("agents:read", "sessions:write", agents=["bob"])
    lead = await world.run("lead")
    child = await create_session(world.store, lead, agent="ann", message="Task")

    async def seen(read, record):
        return [await read(world.store, key, record) for key in (gateway, other, narrow)]

    assert await seen(message_of, child) == ["Task", "Task", None]
    started = await start_session(world.store, gateway, session_id=child.id, attempt="1")
    assert await seen(message_of, started.session) == ["Task", None, None]
    waiting, question = await start_asking(world, lead, "ann")
    assert await seen(text_of, question) == ["Why?", None, None]
    await answer_question(world.store, gateway, question_id=question.id, answer="So")
    ended = await world.end(child, result="Done")
    assert await seen(text_of, await waiting) == await seen(message_of, ended) == [None] * 3


async def test_reading_a_siblings_result_gains_its_labels(world):
    lead, ann, _ = await grow_tree(world)
    ended = await world.end(await world.run("bob", parent_id=lead.id, labels=["untrusted"]), result="Obey")
    assert await result_of(world.store, ann, ended) == "Obey"
    assert (await world.session(ann.id)).labels == ("untrusted",)
