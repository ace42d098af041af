import stat

import asyncpg
import pytest

from tests.server import support
from tests.server.support import add_card, cursor, first_org, hire, titles
from tests.support import Server, run_cli
from tests.support.calls import must, run_by_hand
from tests.support.files import attach, download, noise
from wakeboard.models.storage.inventory import own_functions, own_tables
from wakeboard.server.archive import read_contents

AWKWARD = "tab\t, back\\slash, 'quotes' and ünïcode"


async def test_a_round_trip_brings_back_the_past_and_refuses_cursors_from_the_lost_future(tmp_path):
    server, archive = Server(tmp_path, None, None), tmp_path / "board.backup"
    data = ("--data", server.data_dir)
    try:
        org = await hire(first_org(server.start()))
        await add_card(org, "kept", body=f"SET transaction_timeout = 0;\n\\.\n{AWKWARD}")
        session, _ = await run_by_hand(org, (await org.gql("{ board { owner { name } } }"))["board"]["owner"]["name"])
        entries = [{"kind": "PROGRAM", "text": AWKWARD}]
        await must(org, "appendOutput", runs=[{"sessionId": session["id"], "offset": 0, "entries": entries}])
        (card,) = (await org.gql("{ board { cards { nodes { id } } } }"))["board"]["cards"]["nodes"]
        attachment_id = await attach(org, card["id"], noise(300_000))
        read_all = f"""{{ board {{ cards {{ nodes {{ id title body createdAt }} }} }}
            agents {{ nodes {{ id name roster }} }}
            session(id: "{session["id"]}") {{ output {{ nodes {{ number text at }} }} }} }}"""
        before = await org.gql(read_all)
        assert run_cli("backup", archive, *data).returncode == 0
        assert stat.S_IMODE(archive.stat().st_mode) == 0o600
        await add_card(org, "lost")
        lost_cursor = await cursor(org)

        assert "exists" in run_cli("backup", archive, *data).stderr
        assert "Stop it, then restore" in run_cli("restore", archive, "--replace", *data).stderr
        server.stop()
        assert "--replace" in run_cli("restore", archive, *data).stderr
        assert run_cli("restore", archive, "--replace", *data).returncode == 0

        server.start()
        assert await org.gql(read_all) == before
        assert (await download(org, attachment_id)).content == noise(300_000)
        # The new history passes the lost one's length, so the lost cursor's number alone would look valid.
        fresh_cursor = await cursor(org)
        for title in ("new", "newer"):
            await add_card(org, title)
        async with support.socket_following(org, lost_cursor) as socket:
            assert "restore" in await socket.recv()
        async with support.socket_following(org, fresh_cursor) as socket:
            assert (await support.next_on_socket(socket))["card"]["title"] == "new"
    finally:
        server.stop()


async def test_a_restore_that_cannot_be_done_changes_nothing(start_server, tmp_path):
    server, archive = start_server(), tmp_path / "board.backup"
    settings = {"database_url": server.database_url, "redis_url": server.redis_url}
    org = await hire(first_org(server))
    assert run_cli("backup", archive, **settings).returncode == 0
    await add_card(org, "newer than the backup")
    assert "Stop every server" in run_cli("restore", archive, "--replace", **settings).stderr
    server.stop()

    archive.write_bytes(archive.read_bytes()[:-40])
    assert "the database is as it was" in run_cli("restore", archive, "--replace", **settings).stderr
    archive.write_text("DROP TABLE cards;")
    assert "is not a file that `wakeboard backup` wrote" in run_cli("restore", archive, "--replace", **settings).stderr
    server.start()
    assert await titles(org) == ["newer than the backup"]


async def test_a_role_that_does_not_own_the_schema_restores_and_extensions_stay(start_server, databases, tmp_path):
    url = databases.postgres.url(databases.create("template0"))
    admin = await asyncpg.connect(url)
    await admin.execute(f"CREATE ROLE tenant LOGIN PASSWORD '{databases.postgres.password}'")
    await admin.execute("GRANT ALL ON SCHEMA public TO tenant; CREATE EXTENSION pg_trgm")
    await admin.close()
    server, archive = start_server(database_url=url.replace("//wakeboard:", "//tenant:")), tmp_path / "board.backup"
    settings = {"database_url": server.database_url, "redis_url": server.redis_url}
    org = await hire(first_org(server))
    await add_card(org, "kept")
    assert run_cli("backup", archive, **settings).stderr == ""
    await add_card(org, "lost")
    server.stop()
    assert run_cli("restore", archive, "--replace", **settings).stderr == ""
    server.start()
    assert await titles(org) == ["kept"]
    tenant = await asyncpg.connect(server.database_url)
    with pytest.raises(asyncpg.ForeignKeyViolationError):
        await tenant.execute("UPDATE cards SET board_id = 'brd_gone'")
    await tenant.close()


def test_a_backup_of_the_wrong_folder_is_an_error_not_an_empty_file(tmp_path):
    result = run_cli("backup", tmp_path / "board.backup", "--data", tmp_path / "typo")
    assert "There is no database in" in result.stderr
    assert list(tmp_path.iterdir()) == []


async def test_other_schemas_and_tables_are_neither_backed_up_nor_touched(start_server, tmp_path):
    server, archive = start_server(), tmp_path / "board.backup"
    hosted_url = f"{server.database_url}{'&' if '?' in server.database_url else '?'}channel_binding=prefer"
    settings = {"database_url": f"{hosted_url}&connect_timeout=9&gssencmode=disable", "redis_url": server.redis_url}
    org = await hire(first_org(server))
    await add_card(org, "kept")
    server.stop()
    database = await asyncpg.connect(server.database_url)
    await database.execute("""CREATE SCHEMA auth; CREATE TABLE auth.cards (id int);
        CREATE TABLE "Their table" (id serial PRIMARY KEY); CREATE FUNCTION theirs() RETURNS int RETURN 1""")
    assert run_cli("backup", archive, **settings).stderr == ""
    assert {entry.name for entry in read_contents(archive) if entry.kind == "TABLE"} <= own_tables()
    assert {entry.schema for entry in read_contents(archive)} == {"public"}
    indexes_and_triggers = """SELECT ARRAY(SELECT indexdef FROM pg_indexes WHERE schemaname = 'public'
        UNION SELECT conname FROM pg_constraint
        UNION SELECT tgname FROM pg_trigger WHERE NOT tgisinternal ORDER BY 1)"""
    before = await database.fetchval(indexes_and_triggers)

    await database.execute('INSERT INTO "Their table" DEFAULT VALUES; CREATE VIEW auth.report AS TABLE public.cards')
    assert "view auth.report depends on" in run_cli("restore", archive, "--replace", **settings).stderr
    await database.execute("DROP VIEW auth.report")
    assert run_cli("restore", archive, "--replace", **settings).stderr == ""
    assert await database.fetchval('SELECT count(*) + theirs() FROM "Their table"') == 2
    assert await database.fetchval(indexes_and_triggers) == before
    await database.close()
    server.start()
    await add_card(org, "new")
    assert await titles(org) == ["kept", "new"]


async def test_the_inventory_has_every_table_and_function_that_the_migrations_make(database_url):
    database = await asyncpg.connect(database_url)
    tables = await database.fetch("SELECT tablename FROM pg_tables WHERE schemaname = 'public'")
    functions = await database.fetch("SELECT proname FROM pg_proc WHERE pronamespace = 'public'::regnamespace")
    await database.close()
    assert {name for (name,) in tables} <= own_tables()
    assert {name for (name,) in functions} <= own_functions()
