import json
from datetime import datetime, timedelta, timezone

import pytest

from tests.support.world import World, every
from wakeboard.clock.retention import enforce_retention
from wakeboard.models.errors import BadInput
from wakeboard.models.notes.commands import write_note
from wakeboard.models.notes.queries import list_notes, read_notes
from wakeboard.models.organizations.commands import issue_key
from wakeboard.models.organizations.queries import list_keys
from wakeboard.models.privacy.audit import list_audit_log
from wakeboard.models.privacy.policy import set_retention
from wakeboard.models.records.audit import AuditAction
from wakeboard.models.records.key import Key
from wakeboard.models.records.session import SessionStatus
from wakeboard.models.sessions.commands import create_session
from wakeboard.models.sessions.queries import list_sessions
from wakeboard.models.storage import reader
from wakeboard.models.storage.paging import make_cursor

QUEUED, RUNNING, COMPLETED, FAILED, CANCELLED = SessionStatus


async def test_expired_keys_are_not_listed(world):
    for name, days in (("old", -1), ("new", 1)):
        until = world.now + timedelta(days=days)
        await issue_key(world.store, world.admin.organization_id, name, ["admin"], expires_at=until)
    keys = await every(lambda **page: list_keys(world.store, world.admin, **page), 1)
    assert [key.name for key in keys] == ["admin", "new"]


async def test_odd_filters_match_nothing_or_are_refused(world):
    store, admin = world.store, world.admin
    await set_retention(store, admin, days=3)
    assert (await list_audit_log(store, admin, actor_id="x" * 500, target_id="y" * 500)).nodes == []
    assert (await list_audit_log(store, admin, actions=[])).nodes == []
    assert (await list_keys(store, admin, after=make_cursor("keys", "z" * 500))).nodes == []
    earliest = datetime.min.replace(tzinfo=timezone(timedelta(hours=5)))
    many = [AuditAction.RETENTION_SET] * 40_000
    assert len((await list_audit_log(store, admin, since=earliest, until=datetime.max, actions=many)).nodes) == 1
    assert len((await list_audit_log(store, admin, actor_id=admin.key_id, until=datetime.max)).nodes) == 1
    with pytest.raises(BadInput, match="NUL"):
        await list_audit_log(store, admin, actor_id="\0")

    run = await world.run("ann")
    for odd in ({"after": 2**40}, {"after": -(2**40)}, {"tags": ["\0"]}, {"kinds": ["\0"]}, {"tags": ["a'b"]}):
        assert not (await read_notes(store, run, **odd)).notes
    await write_note(store, run, text="Found it", kind="k7")
    assert len((await read_notes(store, run, kinds=[f"k{n}" for n in range(40_000)])).notes) == 1
    assert (await list_notes(store, run, after=make_cursor(run.root_id, 2**40))).nodes == []


@pytest.mark.parametrize("newest_first", [False, True])
async def test_sessions_of_several_statuses_are_paged_in_order(world, newest_first):
    ids = []
    for _ in range(3):
        ids.append((await create_session(world.store, world.admin, agent="ann", message="Go")).id)
        await world.run("ann")
        ids.append((ended := await world.run("bob")).id)
        await world.end(ended)
    asked = {"status": [COMPLETED, QUEUED, QUEUED], "newest_first": newest_first}
    found = await every(lambda **page: list_sessions(world.store, world.admin, **asked, **page), 2)
    assert [session.id for session in found] == sorted(ids, reverse=newest_first)
    assert await (await list_sessions(world.store, world.admin, **asked)).count() == 6
    assert await world.sessions(status=[]) == []
    assert (
        len(await world.sessions("ann", status=[RUNNING])) == len(await world.sessions("bob", status=[COMPLETED])) == 3
    )


@pytest.fixture
def rows_read(monkeypatch):
    """Gets, for each statement that the reader runs, how many rows PostgreSQL looked at."""
    counts, select_on = [], reader.select_on

    def looked_at(plan):
        own = (plan["Actual Rows"] + plan.get("Rows Removed by Filter", 0)) * plan["Actual Loops"]
        return own * ("Relation Name" in plan) + sum(map(looked_at, plan.get("Plans", ())))

    async def explained(connection, row, sql, *arguments):
        plan = await connection.fetchval(f"EXPLAIN (ANALYZE, FORMAT JSON) {sql}", *arguments)
        counts.append(looked_at(json.loads(plan)[0]["Plan"]))
        return await select_on(connection, row, sql, *arguments)

    monkeypatch.setattr(reader, "select_on", explained)
    return counts


async def copy_row(world, table, changes, count):
    await world.store.database.pool.execute(
        f"""INSERT INTO {table} SELECT (jsonb_populate_record(one, jsonb_build_object({changes}))).*
            FROM (SELECT * FROM {table} LIMIT 1) original, LATERAL (SELECT original::text::{table} AS one) typed,
                 generate_series(1, {count}) n;
            ANALYZE {table}"""
    )


async def test_a_page_of_sessions_by_status_reads_no_others(database_url, redis_url, rows_read):
    async with World.open(database_url, redis_url) as world:
        await world.end(await world.run("ann"))
        await copy_row(world, "sessions", "'id', 'ses_' || n, 'token_hash', NULL", 3_000)
        await world.run("ann")
        for status in ([QUEUED], [RUNNING], [FAILED], [COMPLETED], [FAILED, CANCELLED], list(SessionStatus)):
            for newest_first in (False, True):
                rows_read.clear()
                page = await list_sessions(world.store, world.admin, status=status, newest_first=newest_first, first=5)
                if COMPLETED not in status:
                    assert await page.count() == len(page.nodes)
                assert rows_read and sum(rows_read) <= 7, status


async def test_retention_reads_no_note_that_is_still_kept(database_url, redis_url, rows_read):
    async with World.open(database_url, redis_url) as world:
        await write_note(world.store, await world.run("ann"), text="Found it")
        await copy_row(world, "notes", "'id', 'note' || n, 'number', n + 1", 3_000)
        await set_retention(world.store, world.admin, days=3)
        rows_read.clear()
        await enforce_retention(world.store)
        assert sum(rows_read) == 1  # The policy.


async def test_a_queryset_cannot_go_round_the_reader(world):
    with pytest.raises(AssertionError, match="Run a queryset with"):
        await Key.model.all()
