"""Attachments in exports and imports."""

import base64

import pytest

from tests.attachments.test_privacy import one_piece
from tests.support.files import MEGABYTE, noise
from tests.support.transfer import empty_organization, exported, imported, of_kind
from wakeboard.models.attachments.chunks import read_bytes
from wakeboard.models.attachments.commands import attach_file, delete_attachment
from wakeboard.models.attachments.queries import attachments_of_comment
from wakeboard.models.cards.commands import comment_on_card
from wakeboard.models.comments.queries import find_comment
from wakeboard.models.records.caller import Scope
from wakeboard.models.refusals import InvalidInput

FILES = {"empty": b"", "log.txt": "größe\n".encode(), "large.bin": noise(3 * MEGABYTE + 1)}


def add(world, card, name):
    data = FILES[name]
    return attach_file(world.store, world.admin, card_id=card.id, name=name, size=len(data), data=one_piece(data))


@pytest.fixture
async def other(world, world_database_url, redis_url):
    async with empty_organization(world, world_database_url, redis_url) as opened:
        yield opened


async def test_files_and_their_comments_survive_an_export_and_an_import(world, other):
    card = await world.create()
    ids = [(await add(world, card, name)).id for name in FILES]
    await comment_on_card(world.store, world.admin, card_id=card.id, body="See these", attachment_ids=ids)
    assert (await imported(other, await exported(world))).attachments == 3

    (line,) = of_kind(await exported(other), "comment")
    found = await attachments_of_comment(other.store, await find_comment(other.store, other.admin, line["id"]))
    assert not {each.id for each in found} & set(ids)
    assert {each.name: b"".join([piece async for piece in read_bytes(other.store, each)]) for each in found} == FILES


async def test_a_key_that_may_not_read_content_exports_no_file(world):
    await add(world, await world.create(), "log.txt")
    records = await exported(world, await world.key(Scope.AGENTS_READ))
    assert of_kind(records, "attachment") == of_kind(records, "attachment_chunk") == []


async def test_files_that_come_and_go_during_an_export_leave_it_sound(world, other):
    card = await world.create()
    large = [await add(world, card, "large.bin")]
    await add(world, card, "log.txt")

    async def change():
        if large:
            await delete_attachment(world.store, world.admin, attachment_id=large.pop().id)
            await add(world, await world.create(), "log.txt")

    records = await exported(world, between_pages=change)
    assert len(of_kind(records, "attachment_chunk")) > 1
    assert (await imported(other, records)).attachments == 1


async def test_a_damaged_file_is_refused_by_its_line(world, other):
    await add(world, await world.create(), "log.txt")
    records = await exported(world)
    (chunk,), (attachment,) = of_kind(records, "attachment_chunk"), of_kind(records, "attachment")
    for record, name, value, message in [
        (chunk, "data", base64.b64encode("grüße\n".encode()).decode(), "size, hash and kind"),
        (chunk, "number", 1, "missing or cut short"),
        (attachment, "kind", "PNG", "size, hash and kind"),
        (attachment, "name", "../log.txt", "no folder"),
        (attachment, "card_id", f"crd_{'0' * 26}", "names a card"),
    ]:
        sound, record[name] = record[name], value
        with pytest.raises(InvalidInput, match=rf"Line \d+: .*{message}"):
            await imported(other, records)
        record[name] = sound
