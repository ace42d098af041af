"""The Python client, the CLI and the MCP tools."""

import asyncio
import base64
import io

from tests.support.agents import Run
from tests.support.calls import must, new_card, run_by_hand, take
from tests.support.files import MEGABYTE, attach, names_on, noise, png
from tests.support.terminal import Terminal
from wakeboard.client import AsyncClient, Client, accepted


async def test_the_client_sends_paths_bytes_and_files(org, card_id, tmp_path):
    data, folder = noise(MEGABYTE + 1), tmp_path / "saved"
    (tmp_path / "a.bin").write_bytes(data)
    folder.mkdir()
    async with AsyncClient(org.url, org.token) as client:
        files = client.attachments
        part = io.BytesIO(b"skip" + data)
        part.seek(4)
        added = [await files.add(card_id, tmp_path / "a.bin")]
        added += [await files.add(card_id, source, name="b.bin") for source in (data, part)]
        assert await files.on_card(card_id) == added
        assert [await files.read(each.id) for each in added] == [data] * 3
        assert (await files.add(card_id, bytes(26 * MEGABYTE), name="c.bin")).code == "too_large"

        assert await files.save(added[0].id, folder / "copy") is None
        assert await files.delete(added[0].id) is None
        assert await files.get(added[0].id) is None
        assert (await files.save(added[0].id, folder / "copy")).code == "unknown_attachment"
        assert [path.read_bytes() for path in folder.iterdir()] == [data]
    with Client(org.url, org.token) as client:
        assert client.attachments.read(accepted(client.attachments.add(card_id, b"", name="empty")).id) == b""


async def test_the_command_attaches_lists_fetches_and_deletes(org, card_id, tmp_path):
    def use():
        cli, folder = Terminal(org.url, org.token), tmp_path / "saved"
        (tmp_path / "screen.png").write_bytes(png())
        folder.mkdir()
        (log,) = cli.json("card", "attach", "1", "-", "--name", "run.log", input="3 passed")
        cli("card", "reply", "1", "See this", "--attach", tmp_path / "screen.png")
        _, image = cli.json("card", "attachments", "1")
        shown = cli("card", "show", "1")
        assert f"{log['id']}  run.log (8 B)" in shown
        assert f"See this\n  Attached: {image['id']}  screen.png" in shown
        (tmp_path / "huge.bin").write_bytes(bytes(25 * MEGABYTE + 1))
        assert "huge.bin was not attached" in cli.error("card", "attach", "1", tmp_path / "huge.bin")

        assert cli("card", "fetch", log["id"], "-") == "3 passed"
        cli("card", "fetch", image["id"], folder)
        assert (folder / "screen.png").read_bytes() == png()
        assert "exists" in cli.error("card", "fetch", image["id"], folder)
        cli("card", "detach", log["id"], "--yes")

    await asyncio.to_thread(use)
    assert await names_on(org, card_id) == ["screen.png"]


async def test_a_model_sees_an_image_and_pages_through_a_text(org, card_id):
    session, api = await run_by_hand(org, "ann")
    ann, log = Run(session["id"], api), "a" + "größe😀" * 5_000
    image = await attach(org, card_id, png(), "screen.png")
    shown = (await ann.result("board_read", attachment_id=image))["content"][1]
    assert (shown["mimeType"], base64.b64decode(shown["data"])) == ("image/png", png())
    large = await attach(org, card_id, png() + bytes(4 * MEGABYTE), "large.png")
    assert "cannot be shown" in (await ann.call("board_read", attachment_id=large))["next"]

    added = (await ann.call("board_write", op="attach", card_id=card_id, name="run.log", body=log))["attachment"]
    pages = [await ann.call("board_read", attachment_id=added["id"])]
    while "offset" in pages[-1]:
        pages.append(await ann.call("board_read", attachment_id=added["id"], offset=pages[-1]["offset"]))
    assert (len(pages), "".join(page["text"] for page in pages)) == (3, log)

    await ann.call("board_write", op="comment", card_id=card_id, body="The log", attachment_ids=[added["id"]])
    card = await ann.call("board_read", card_id=card_id)
    assert (card["attachments"][-1], card["comments"][0]["attachment_ids"]) == (added, [added["id"]])
    assert (await ann.call("board_write", op="detach", attachment_ids=[image]))["refusal"] == "not_allowed"


async def test_a_briefing_and_a_reply_name_their_attachments(org, card_id):
    mine = await new_card(org, assignee="ann")
    image = await attach(org, mine, png(), 'a "screen".png')
    await must(org, "commentOnCard", cardId=mine, body="Look", attachmentIds=[image])
    session, ann = await take(org, "ann")
    briefing = (await ann.gql("{ viewer { session { briefing } } }"))["viewer"]["session"]["briefing"]
    assert f'- {image}: "a \\"screen\\".png", image/png, {len(png())} bytes' in briefing
    assert f"with the attachment {image}:\n> Look" in briefing

    await must(org, "replyToCard", cardId=mine, body="Again", attachmentIds=[image])
    refused = await Run(session["id"], ann).call("board_write", op="update", card_id=mine, status="done", body="Done")
    assert f"It came with the attachment {image}. To see or save" in refused["message"]
