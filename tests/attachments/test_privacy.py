"""The audit log, erasure, redaction, retention, and the clock's cleaning up."""

import asyncio
import json
from datetime import timedelta

import pytest

from tests.support.calls import call, must
from tests.support.files import attach, download, names_on, png
from tests.support.terminal import Terminal
from tests.support.world import World
from wakeboard.clock.attachments import AttachmentCleaner
from wakeboard.models.attachments.commands import attach_file
from wakeboard.models.privacy.content import open_attachment
from wakeboard.models.privacy.policy import set_retention
from wakeboard.models.records.attachment import CHUNK_BYTES
from wakeboard.models.refusals import AttachmentLimit, UnknownAttachment

SECRET = "hunter2-hunter2"


async def one_piece(data=b"A file"):
    yield data


def add(world, card, by=None, name="a.txt", data=None):
    by = by or world.admin
    return attach_file(world.store, by, card_id=card.id, name=name, size=6, data=data or one_piece())


async def test_a_keys_download_is_audited(org, card_id):
    attachment_id = await attach(org, card_id)
    await download(org, attachment_id)
    log = await org.gql("{ auditLog { nodes { action targetId } } }")
    assert log["auditLog"]["nodes"] == [{"action": "ATTACHMENT_READ", "targetId": attachment_id}]


async def test_labels_follow_a_file_to_the_run_that_reads_it(world):
    writer, reader = await world.run("ann", labels=["untrusted"]), await world.run("bob")
    attachment = await add(world, await world.create(), writer)
    await open_attachment(world.store, reader, attachment.id)
    assert (await world.session(reader.session_id)).labels == ("untrusted",)


async def test_a_run_and_a_card_can_store_only_so_many_files(world):
    card, run = await world.create(), await world.run("ann")
    for by, holder in [(run, "A run"), (None, "A card")]:
        results = await asyncio.gather(*[add(world, card, by) for _ in range(51)], return_exceptions=True)
        (refusal,) = [each for each in results if isinstance(each, Exception)]
        assert isinstance(refusal, AttachmentLimit)
        assert refusal.message.startswith(holder)


async def test_erasure_deletes_what_the_subjects_runs_attached(org, card_id, rows):
    session = (await must(org, "createSession", agent="ann", message="Go", subject="customer-1"))["session"]
    ann = org.using((await must(org, "startSession", sessionId=session["id"], attempt="1"))["token"])
    await attach(ann, card_id, name="theirs.txt")
    await attach(org, card_id, name="ours.txt")
    erase = 'mutation { it: eraseSubject(input: {subject: "customer-1"}) { ... on SubjectErased { attachments } } }'
    assert (await org.gql(erase))["it"] == {"attachments": 1}
    assert (await names_on(org, card_id), await rows()) == (["ours.txt"], (1, 1))


async def test_redaction_deletes_files_that_hold_the_text_and_names_those_it_cannot_read(org, card_id, rows, tmp_path):
    holding = [
        await attach(org, card_id, data)
        for data in (b"x" * (CHUNK_BYTES - 5) + SECRET.encode(), SECRET.encode("utf-16"), png() + SECRET.encode())
    ]
    renamed = await attach(org, card_id, b"Harmless", f"{SECRET}.txt")
    image = await attach(org, card_id, png(), "screen.png")
    assert f"{SECRET}.txt" in await names_on(org, card_id)

    said = await asyncio.to_thread(Terminal(org.url, org.token), "redact", "--data", tmp_path, SECRET)
    assert f"Deleted the attachments that held it: {', '.join(holding)}\n" in said
    assert f"`wakeboard card detach`: {image}\n" in said
    assert (await names_on(org, card_id), await rows()) == (["[redacted].txt", "screen.png"], (2, 2))
    assert (await download(org, renamed)).content == b"Harmless"


async def test_redaction_stops_an_unfinished_import_whose_files_it_cannot_search(org):
    chunk = {"attachment_chunk": {"attachment_id": f"att_{'0' * 26}", "number": 0, "data": "aHVudGVyMi1odW50ZXIy"}}
    await must(org, "stageImport", key="half", records=[json.dumps(chunk)], lines=[1])
    await must(org, "redact", text=SECRET)
    assert "Send it again" in (await call(org, "finishImport", key="half"))["message"]


async def test_the_clock_deletes_expired_files_and_uploads_that_were_left_behind(database_url, redis_url):
    async def stalled():
        yield bytes(CHUNK_BYTES)
        stalling.set()
        await resumed.wait()

    async def names_after(**later):
        world.now += timedelta(**later)
        cleaner = AttachmentCleaner(world.store)
        await cleaner.make_pass()
        await cleaner.finish()
        return await world.store.database.pool.fetchval("SELECT ARRAY(SELECT name FROM attachments ORDER BY id)")

    stalling, resumed = asyncio.Event(), asyncio.Event()
    async with World.open(database_url, redis_url) as world:
        card = await world.create()
        await add(world, card, name="old")
        uploading = asyncio.create_task(add(world, card, name="stalled", data=stalled()))
        await stalling.wait()
        assert await names_after(minutes=15) == ["old", "stalled"]
        assert await names_after(days=400) == ["old"]
        resumed.set()
        with pytest.raises(UnknownAttachment):
            await uploading

        await add(world, card, name="new")
        await set_retention(world.store, world.admin, days=30)
        assert await names_after(days=29) == ["new"]
        assert (await world.events())[-1].reason == "expired"
        assert await world.store.database.pool.fetchval("SELECT count(*) FROM attachment_chunks") == 1
