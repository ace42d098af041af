"""Uploads and downloads over HTTP."""

import asyncio
import hashlib
import json
from contextlib import aclosing, asynccontextmanager
from urllib.parse import unquote, urlsplit

import pytest

from tests.support import eventually, new_org
from tests.support.calls import call, end, hire, must, new_card, run_by_hand
from tests.support.files import MEGABYTE, attach, download, names_on, noise, png, upload
from wakeboard.client import AsyncClient
from wakeboard.models.records.attachment import CHUNK_BYTES


@asynccontextmanager
async def request_begun(org, target, size=None):
    """A request whose body the test sends by hand. Yields its writer, and a call that reads the answer's status."""
    reader, writer = await asyncio.open_connection("127.0.0.1", urlsplit(org.url).port)
    length = "" if size is None else f"Content-Length: {size}\r\n"
    writer.write(f"{target} HTTP/1.1\r\nHost: x\r\nAuthorization: Bearer {org.token}\r\n{length}\r\n".encode())

    async def status():
        return int((await reader.readline()).split()[1])

    try:
        yield writer, status
    finally:
        writer.transport.abort()


def upload_begun(org, card_id, size):
    return request_begun(org, f"POST /attachments?card={card_id}&name=a.bin", size)


async def until(rows, expected):
    async def is_so():
        return await rows() == expected

    await eventually(is_so)


@pytest.mark.parametrize("size", [0, 1, CHUNK_BYTES, CHUNK_BYTES + 1, 25 * MEGABYTE])
async def test_a_file_comes_back_as_it_was_sent(org, card_id, size):
    data = noise(size)
    added = (await upload(org, card_id, data, "a.bin")).json()
    assert (added["size"], added["sha256"]) == (size, hashlib.sha256(data).hexdigest())
    assert (await download(org, added["id"])).content == data
    fields = "id cardId name size mediaType sha256 author { id name }"
    found = await org.gql(f"query($id: ID!) {{ attachment(id: $id) {{ {fields} }} }}", id=added["id"])
    assert found["attachment"].items() <= added.items()


async def test_no_file_is_served_as_something_that_runs(org, card_id):
    script = b"<script>alert(1)</script>"
    for name, data, media_type in [
        ("a.html", b"<!doctype html>" + script, "text/plain; charset=utf-8"),
        ("a.svg", b'<svg xmlns="http://www.w3.org/2000/svg">' + script + b"</svg>", "text/plain; charset=utf-8"),
        ("a.png", b"\xff\xfe" + script, "application/octet-stream"),
        ("b.html", png() + script, "image/png"),
    ]:
        added = await upload(org, card_id, data, name, **{"Content-Type": "text/html"})
        headers = (await download(org, added.json()["id"])).headers
        assert headers["content-type"] == media_type
        assert headers["content-disposition"].startswith("attachment;")
        assert (headers["x-content-type-options"], headers["cache-control"]) == ("nosniff", "no-store")
        assert headers["content-security-policy"] == "default-src 'none'; sandbox"


async def test_a_name_stays_text(org, card_id):
    for name in ['a"; filename=b.exe', "Screenshot at 9.41\u202fAM.png", "größe 100% & +1 中😀.txt", "é" * 127]:
        disposition = (await download(org, await attach(org, card_id, name=name))).headers["content-disposition"]
        encoded = disposition.removeprefix("attachment; filename*=UTF-8''")
        assert unquote(encoded) == name
        assert not set(encoded) & set('"; ')
    for name in ["", " ", "..", "../a", "a\\b", "a\r\nSet-Cookie: b", "a\0", "gpj.\u202eexe", "é" * 128]:
        refused = await upload(org, card_id, name=name)
        assert (refused.status_code, refused.json()["refusal"]) == (400, "invalid_input"), name
    async with org.http() as http:
        assert (await http.post(f"/attachments?card={card_id}&name=%ff")).json()["refusal"] == "invalid_input"
        assert (await http.post("/attachments?card=%00%ff&name=a")).json()["refusal"] == "unknown_card"
        assert (await http.post("/attachments?name=a")).json()["refusal"] == "missing_card"
        assert (await http.get("/attachments/%00")).json()["refusal"] == "unknown_attachment"
        form = await http.post(f"/attachments?card={card_id}&name=a", files={"file": b"A file"})
        assert "not a form" in form.json()["message"]


async def test_a_file_that_is_too_large_is_refused_before_any_of_it_is_sent(org, card_id, rows):
    async with upload_begun(org, card_id, 25 * MEGABYTE + 1) as (_, status):
        assert await status() == 413
    assert await rows() == (0, 0)


async def test_without_a_length_it_is_refused_once_it_passes_the_limit(org, card_id, rows):
    async def megabytes(count):
        for _ in range(count):
            yield bytes(MEGABYTE)

    assert (await upload(org, card_id, megabytes(26))).json()["refusal"] == "too_large"
    assert await rows() == (0, 0)
    assert (await upload(org, card_id, megabytes(1))).json()["size"] == MEGABYTE


async def test_it_is_stored_as_it_arrives_and_a_broken_upload_leaves_nothing(org, card_id, rows):
    async with upload_begun(org, card_id, MEGABYTE) as (writer, _):
        writer.write(noise(2 * CHUNK_BYTES + 1))
        await until(rows, (1, 2))
        assert await names_on(org, card_id) == []
    await until(rows, (0, 0))
    history = await org.gql("query($id: ID!) { card(id: $id) { history { nodes { kind } } } }", id=card_id)
    assert history["card"]["history"]["nodes"] == [{"kind": "CREATED"}]


async def test_a_run_that_ends_during_its_upload_leaves_nothing(org, card_id, rows):
    session, ann = await run_by_hand(org, "ann")
    async with upload_begun(ann, card_id, 2) as (writer, status):
        await until(rows, (1, 0))
        await end(org, session)
        writer.write(b"ab")
        assert await status() == 401
    assert await rows() == (0, 0)


async def test_uploads_under_way_count_against_their_card_and_their_run(org, card_id, rows):
    _, ann = await run_by_hand(org, "ann")
    for api, most, holder in [(ann, 4, "A run"), (org, 10, "A card")]:
        begun = [upload_begun(api, card_id, 25 * MEGABYTE) for _ in range(most)]
        for each in begun:
            await each.__aenter__()
        await until(rows, (most, 0))
        refused = await upload(api, card_id)
        assert (refused.status_code, refused.json()["refusal"]) == (409, "attachment_limit")
        assert refused.json()["message"].startswith(holder)
        for each in begun:
            await each.__aexit__(None, None, None)
        await until(rows, (0, 0))
    await attach(ann, card_id)


async def test_transfers_count_against_their_callers_memory(org, rows):
    await hire(org)
    card_ids = [await new_card(org) for _ in range(2)]
    other = org.using((await must(org, "createKey", name="other", scopes=["admin"]))["token"])
    begun = [upload_begun(org, card_ids[0], 1) for _ in range(63)]
    for each in begun:
        await each.__aenter__()
    await until(rows, (63, 0))
    assert [(await upload(api, card_ids[1])).status_code for api in (org, other)] == [429, 201]
    for each in begun:
        await each.__aexit__(None, None, None)


async def test_a_repeat_with_the_same_key_adds_nothing(org, card_id, rows):
    once = {"Idempotency-Key": "k"}
    answers = await asyncio.gather(*[upload(org, card_id, **once) for _ in range(3)])
    again = await upload(org, card_id, **once)
    assert len({each.json()["id"] for each in (*answers, again)}) == 1
    assert (again.headers["idempotency-replayed"], await rows()) == ("true", (1, 1))
    assert (await upload(org, card_id, name="other.txt", **once)).json()["error"] == "IDEMPOTENCY_CONFLICT"


async def test_subscribers_hear_of_it_and_deleting_leaves_not_even_its_name(org, card_id, rows):
    start = (await org.gql("{ board { cursor } }"))["board"]["cursor"]
    feed = "subscription($after: String) { it: boardChanged(after: $after) { kind reason attachment { name } } }"
    read = "{ board { events { nodes { attachment { name } comment { attachments { name } } } } } }"
    async with AsyncClient(org.url, org.token) as client, aclosing(client.subscribe(feed, {"after": start})) as events:
        attachment_id = await attach(org, card_id, name="passport.txt")
        added = {"kind": "ATTACHMENT_CHANGED", "reason": "attached", "attachment": {"name": "passport.txt"}}
        assert (await anext(events))["it"] == added
        await must(org, "commentOnCard", cardId=card_id, body="See this", attachmentIds=[attachment_id])
        assert json.dumps(await org.gql(read)).count("passport") == 2
        assert await names_on(org, card_id) == ["passport.txt"]
        await anext(events)

        await must(org, "deleteAttachment", attachmentId=attachment_id)
        assert (await anext(events))["it"] == added | {"reason": "deleted", "attachment": None}
    assert "passport" not in json.dumps([await org.gql(read), await org.gql("{ export { lines } }")])
    assert (await names_on(org, card_id), await rows()) == ([], (0, 0))
    assert (await download(org, attachment_id)).status_code == 404


async def test_a_comment_takes_only_attachments_of_its_own_card(org, card_id):
    elsewhere = await attach(org, await new_card(org))
    for mutation in ("commentOnCard", "replyToCard"):
        refused = await call(org, mutation, cardId=card_id, body="See this", attachmentIds=[elsewhere])
        assert "Attach the file to the card first" in refused["message"]


async def test_a_page_of_an_allowed_origin_may_upload(start_server):
    org = await new_org(start_server(allowed_origins="https://board.example"))
    asking = {"Origin": "https://board.example", "Access-Control-Request-Method": "POST"}
    async with org.using(None).http() as http:
        assert (await http.options("/attachments", headers=asking)).status_code == 200
        assert (await http.options("/attachments", headers=asking | {"Origin": "https://x.example"})).status_code == 400
