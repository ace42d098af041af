"""What the released version stored opens whole in this one.

The checks go through the API and the export, and ask only that all which was there still is. So they hold through
later migrations, fields and tables.
"""

import json
import os
import subprocess
from pathlib import Path
from types import SimpleNamespace

import asyncpg
import pytest

from tests.released.install import released_checkout
from tests.server.support import first_org
from tests.support import Org, run_cli
from tests.support.calls import must, take
from tests.support.scene import QUIET

pytestmark = pytest.mark.timeout(900)  # The first run installs the release.

# These follow the time of the read, or are our own wording.
NOT_STORED = {"claimed", "stats", "spent", "waiting", "exported_at", "sweep_at"}
# A restore adds an event to each board.
MOVED_BY_RESTORE = {"cursor", "eventCursor", "pageInfo", "behind", "era", "last_event", "last_event_at", "totalCount"}


@pytest.fixture(scope="module")
def released(databases, redis_url, tmp_path_factory):
    checkout, folder, name = released_checkout(), tmp_path_factory.mktemp("released"), databases.create("template0")
    script = [checkout / ".venv/bin/python", Path(__file__).with_name("build.py")]
    arguments = [folder, databases.postgres.url(name), redis_url]
    subprocess.run([*script, *arguments], cwd=checkout, env=os.environ | {"PYTHONPATH": str(checkout)}, check=True)
    return SimpleNamespace(folder=folder, database=name, **json.loads((folder / "facts.json").read_text()))


def losses(old, new, ignored, path=""):
    """Where `new` lacks or changes something of `old`. It may have more fields, and more at the end of a list."""
    if isinstance(old, dict) and isinstance(new, dict):
        for key in old.keys() - ignored:
            yield from losses(old[key], new.get(key, "(missing)"), ignored, f"{path}.{key}")
    elif isinstance(old, list) and isinstance(new, list) and len(old) <= len(new):
        for place, item in enumerate(old):
            yield from losses(item, new[place], ignored, f"{path}[{place}]")
    elif old != new:
        yield f"{path}: {old!r:.200} became {new!r:.200}"


def by_record(lines):
    records = {}
    for line in filter(None, lines.split("\n")):
        ((kind, record),) = json.loads(line).items()
        if isinstance(record, dict):
            records[f"{kind} {record.get('id') or (record.get('board_id'), record.get('number'))}"] = record
    return records


async def export_of(org):
    lines, page = "", {"cursor": None}
    while not lines or page["cursor"]:
        document = "query($after: String) { export(after: $after) { lines cursor } }"
        page = (await org.gql(document, after=page["cursor"]))["export"]
        lines += page["lines"]
    return lines


async def lost_from_export(released, org, ignored):
    old, new = by_record((released.folder / "export.jsonl").read_text()), by_record(await export_of(org))
    kinds = {"wakeboard", "event", "comment", "card", "board", "note", "charge", "session", "agent", "schedule"}
    assert {name.split()[0] for name in old} == kinds
    for name, record in old.items():
        if name.startswith("session") and record["stop_reason"] == "exported":
            del record["ended_at"]  # A live session is exported as having ended just then.
    return list(losses(old, new, NOT_STORED | ignored))


async def assert_whole(released, server, ignored=frozenset()):
    org = Org("", server.url, released.tokens["admin"])
    for request, old in released.answers:
        assert list(losses(old, await org.gql(request["query"], **request["variables"]), NOT_STORED | ignored)) == []
    assert await lost_from_export(released, org, ignored) == []
    audited = await org.gql("{ auditLog(actions: [TREE_ERASED, RETENTION_SET]) { nodes { action } } }")
    assert len(audited["auditLog"]["nodes"]) == 2

    # What was under way can go on: a stored reply, a staged import, a running session and a sign-in code.
    async with org.http() as http:
        again = await http.post(f"/v1/boards/{released.ids['board']}/cards", **released.repeated["request"])
    assert again.json()["id"] == released.repeated["id"]
    await must(org, "finishImport", key="half")
    await must(org.using(released.tokens["member"]), "heartbeat", sessionId=released.ids["member"])
    await must(org.using(released.tokens["code"]), "redeemSignInCode", name="A browser")


async def test_the_released_database_has_rows_in_every_table(released, databases):
    database = await asyncpg.connect(databases.postgres.url(released.database))
    tables = await database.fetch("SELECT tablename FROM pg_tables WHERE schemaname = 'public'")
    empty = [table for (table,) in tables if not await database.fetchval(f"SELECT count(*) FROM {table}")]
    await database.close()
    assert len(tables) > 20
    assert empty == []


async def test_its_database_opens_whole(released, databases, start_server):
    server = start_server(database_url=databases.postgres.url(databases.create(released.database)), **QUIET)
    await assert_whole(released, server)


async def test_its_backup_restores_whole_beside_other_schemas_and_tables(released, databases, redis_url, start_server):
    url = databases.postgres.url(databases.create(released.database))
    database = await asyncpg.connect(url)
    await database.execute("DELETE FROM comments; INSERT INTO invoices DEFAULT VALUES")
    restored = run_cli("restore", released.folder / "backup", "--replace", database_url=url, redis_url=redis_url)
    assert restored.stderr == ""
    assert await database.fetchval("SELECT count(*) FROM invoices") == 2
    await database.close()
    await assert_whole(released, start_server(database_url=url, **QUIET), MOVED_BY_RESTORE)


async def test_its_export_imports_whole(released, start_server):
    org = first_org(start_server(**QUIET))
    imported = run_cli("import", released.folder / "export.jsonl", url=org.url, token=org.token)
    assert imported.returncode == 0, imported.stderr
    assert await lost_from_export(released, org, {"organization_id"}) == []


async def test_a_card_that_it_could_not_read_stops_nothing_and_can_be_repaired(
    released, databases, redis_url, start_server, tmp_path
):
    url, card_id = databases.postgres.url(databases.create(released.database)), released.broken["card"]

    def doctor():
        return run_cli("doctor", "--data", tmp_path, database_url=url, redis_url=redis_url).stdout

    assert f"FAIL  The card {card_id} has JSON that cannot be shown" in doctor()
    org = Org("", start_server(database_url=url, **QUIET).url, released.broken["token"])
    board = (await org.gql("{ board { cards { nodes { metadata } } events { nodes { changes { after } } } } }"))[
        "board"
    ]
    assert {"metadata": {"a": "-" + "9" * 4300}} in board["cards"]["nodes"]
    assert f"card {card_id}" in by_record(await export_of(org))

    await must(org, "editCard", cardId=card_id, metadata={"a": 1})
    await must(org, "configureBoard", paused=False)
    session, _ = await take(org, "ann")
    assert session["cardId"] == card_id
    findings = doctor()
    assert card_id not in findings
    assert "is damaged" not in findings
