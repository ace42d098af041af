"""Redaction, checked by reading every column of every table."""

import asyncio
import json
from contextlib import aclosing

import asyncpg
import pytest

from tests.rights.calls import DONE
from tests.rights.matrix import ROWS
from tests.rights.test_round_trip import assert_survives_transfer, export_of, is_write, text_inputs
from tests.server.support import socket_following
from tests.support import new_org
from tests.support.calls import call, end, hire, must, new_card, read_card, run_by_hand
from tests.support.terminal import Terminal
from wakeboard.client import AsyncClient

SECRET = 'Hunter2xyzzy"\\é'
# In any spelling: escaped, folded, or as a word of the search index.
TRACE = "hunter2xyzzy"
COLUMNS = "SELECT table_name, column_name FROM information_schema.columns WHERE table_schema = 'public'"


async def columns_holding(server, trace=TRACE):
    database = await asyncpg.connect(server.database_url)
    try:
        selects = [
            f"""SELECT '{table}.{column}' FROM {table} WHERE "{column}"::text ILIKE $1"""
            for table, column in await database.fetch(COLUMNS)
        ]
        return {name for (name,) in await database.fetch(" UNION ".join(selects), f"%{trace}%")}
    finally:
        await database.close()


WRITES = [row for row in ROWS if is_write(row) and text_inputs(row) and not row.waits and row.name != "redact"]


@pytest.mark.parametrize("row", WRITES, ids=str)
async def test_no_column_keeps_a_text_that_any_write_stored(scene, row):
    caller, usual, accepted = min(row.who), scene.fill(row.arguments), {}
    for name, is_list in text_inputs(row).items():
        value = {name: [f"a {SECRET}"] if is_list else f"a {SECRET}"}
        if (await row.send(scene, caller, usual | value)).outcome == DONE:
            accepted |= value
            await scene.reset()
    if not accepted or (await row.send(scene, caller, usual | accepted)).outcome != DONE:
        return
    if row.name in ("createAgent", "renameAgent"):
        assert "Rename that agent first" in (await call(scene.org, "redact", text=SECRET))["message"]
        await must(scene.org, "renameAgent", name=f"a {SECRET}", newName="harmless")
    await must(scene.org, "redact", text=SECRET)
    assert await columns_holding(scene.server) == set()


async def test_copies_go_too_and_everything_still_works(scene):
    org, ids = scene.org, scene.ids
    card_id = await new_card(org, f"secret- {SECRET}", metadata={SECRET: [SECRET], "[redacted]": 1}, assignee="bob")
    async with org.http() as http:
        path, once = f"/v1/boards/{ids['board']}/cards/{card_id}/comments", {"Idempotency-Key": "k"}
        await http.post(path, json={"body": f"Use {SECRET} walrus"}, headers=once)
        staged = json.dumps({"new_card": {"key": "a", "title": SECRET}})
        await must(org, "stageImport", key="half", records=[staged], lines=[1])
        owner = org.using(scene.tokens["owner"])
        await must(owner, "writeNote", text=f"{'x' * 143} {SECRET} and more", tags=[SECRET], scope="BOARD")
        before = await columns_holding(scene.server)
        assert {"card_words.words", "receipts.outcome", "staged_records.data", "notes.gist", "events.changes"} <= before

        await must(org, "redact", text=SECRET)
        assert await columns_holding(scene.server) == set()
        again = await http.post(path, json={"body": f"Use {SECRET} walrus"}, headers=once)
    assert again.json()["body"] == "Use [redacted] walrus"
    found = await org.gql('{ board { cards(search: "walrus") { nodes { metadata } } } }')
    assert found["board"]["cards"]["nodes"] == [{"metadata": {"[redacted]_": ["[redacted]"], "[redacted]": 1}}]
    await must(org, "finishImport", key="half")

    # The scene has this in every kind of record, a question among them.
    await must(org, "redact", text="secret-")
    assert await columns_holding(scene.server, "secret-") == set()
    log = await org.gql("{ auditLog(actions: [TEXT_REDACTED]) { nodes { targetId } } }")
    assert log["auditLog"]["nodes"] == [{"targetId": org.id}] * 2
    await assert_survives_transfer(scene)


@pytest.mark.parametrize("text", ["TODO", "IN_REVIEW", "title", "card_id", "crd_", "metadata", "+00:00", "Card"])
async def test_a_text_that_is_also_ours_breaks_no_record(scene, text):
    card_id = await new_card(scene.org, f"The {text} here")
    await must(scene.org, "redact", text=text)
    assert text not in (await read_card(scene.org, card_id))["title"]
    await assert_survives_transfer(scene)


async def test_a_column_added_later_is_covered_and_other_organizations_are_not_touched(start_server):
    server = start_server()
    ours, theirs = [await hire(await new_org(server)) for _ in range(2)]
    cards = [await new_card(org, SECRET, metadata={"pin": 4111111111111111}) for org in (ours, theirs)]
    database = await asyncpg.connect(server.database_url)
    await database.execute(f"ALTER TABLE cards ADD later jsonb DEFAULT $${json.dumps([SECRET])}$$")
    for text in (SECRET, "4111111111111111"):
        await must(ours, "redact", text=text)
    stored = await database.fetchrow("SELECT later->>0, metadata->>'pin' FROM cards WHERE id = $1", cards[0])
    await database.close()
    assert tuple(stored) == ("[redacted]", "[redacted]")
    assert (await read_card(theirs, cards[1]))["title"] == SECRET


async def test_no_server_answers_from_what_it_had_kept(org, second_server):
    await hire(org)
    start = (await org.gql("{ board { cursor } }"))["board"]["cursor"]
    read = "{ board { cards { nodes { title } } events { nodes { snapshot { title } } } } }"
    for api in (org, org.on(second_server)):
        async with socket_following(api, start) as early:
            await new_card(org, SECRET)
            while "Hunter" not in await early.recv():
                pass
            assert "Hunter" in json.dumps(await api.gql(read))
            await must(org, "redact", text=SECRET)
            assert "Hunter" not in json.dumps([await api.gql(read), await export_of(api)])
            async with AsyncClient(api.url, api.token) as client, aclosing(client.board.watch(after=start)) as events:
                replayed = [await anext(events) for _ in range(3 if api is org else 6)]
            assert "Hunter" not in repr(replayed)
            assert "[redacted]" in repr(replayed)


async def test_gateways_hear_of_the_runs_that_could_have_read_it(org):
    await hire(org, "ann")
    earlier, _ = await run_by_hand(org, "ann")
    await end(org, earlier)
    exposed, _ = await run_by_hand(org, "ann")
    await new_card(org, SECRET)
    await end(org, exposed)
    await must(org, "redact", text=SECRET)
    await run_by_hand(org, "ann")
    async with AsyncClient(org.url, org.token) as client, aclosing(client.privacy.erased_sessions()) as ids:
        assert await anext(ids) == exposed["id"]


async def test_the_command_reads_standard_input_and_deletes_local_logs(org, tmp_path):
    card_id = await new_card(await hire(org), f"Use {SECRET}")
    (tmp_path / "logs").mkdir()
    for name, text in {"ses_a.log": f"saw {SECRET}", "ses_b.log": "clean", "ses_c.log": ""}.items():
        (tmp_path / "logs" / name).write_text(text)
    said = await asyncio.to_thread(Terminal(org.url, org.token), "redact", "--data", tmp_path, input=f"{SECRET}\n")
    assert "in 2 records" in said
    assert (await read_card(org, card_id))["title"] == "Use [redacted]"
    assert sorted(path.name for path in (tmp_path / "logs").iterdir()) == ["ses_b.log", "ses_c.log"]
