"""Export and import through the models, for a `World`."""

import json
import uuid
from contextlib import asynccontextmanager
from copy import copy

from wakeboard.models.access.authentication import authenticate
from wakeboard.models.organizations.commands import create_organization
from wakeboard.models.transfer.exporting import export_page
from wakeboard.models.transfer.importing import finish_import, stage_import
from wakeboard.models.wiring import open_store


async def exported(world, by=None, between_pages=None):
    page = await export_page(world.store, by or world.admin)
    text = page.lines
    while page.cursor:
        if between_pages:
            await between_pages()
        page = await export_page(world.store, by or world.admin, after=page.cursor)
        text += page.lines
    return [json.loads(line) for line in text.split("\n") if line]


async def staged(world, records, by=None):
    """Sends them in pieces, each twice, as a client that retries would. Returns the import's key."""
    key, texts = str(uuid.uuid4()), [each if isinstance(each, str) else json.dumps(each) for each in records]
    for start in range(0, len(texts), 20):
        piece = texts[start : start + 20]
        for _ in range(2):
            lines = range(start + 1, start + 1 + len(piece))
            await stage_import(world.store, by or world.admin, key=key, records=piece, lines=lines)
    return key


async def finished(world, key, by=None, **options):
    while not (tally := (await finish_import(world.store, by or world.admin, key=key, **options)).tally):
        pass
    return tally


async def imported(world, records, by=None, **options):
    return await finished(world, await staged(world, records, by), by, **options)


@asynccontextmanager
async def empty_organization(world, database_url, redis_url):
    other = copy(world)
    async with open_store(database_url, redis_url, now=lambda: other.now) as other.store:
        other.token = (await create_organization(other.store, "Other")).token
        other.admin = await authenticate(other.store, other.token)
        yield other


async def signed_in_again(world):
    """A key's default board is worked out when it is authenticated."""
    world.admin = await authenticate(world.store, world.token)


def of_kind(records, kind):
    return [record[kind] for record in records if kind in record]
