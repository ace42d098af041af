import stat

import asyncpg

from tests.server import support
from tests.server.support import add_card, cursor, first_org, hire, titles
from tests.support import Server, run_cli

AWKWARD = "tab\t, back\\slash, 'quotes' and ünïcode"


async def test_a_round_trip_brings_back_the_past_and_refuses_cursors_from_the_lost_future(tmp_path):
    server, archive = Server(tmp_path, None, None), tmp_path / "board.backup"
    data = ("--data", server.data_dir)
    try:
        org = await hire(first_org(server.start()))
        await add_card(org, "kept", body=f"SET transaction_timeout = 0;\n\\.\n{AWKWARD}")
        read_all = "{ board { cards { nodes { id title body createdAt } } } agents { nodes { id name roster } } }"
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


def test_a_backup_of_the_wrong_folder_is_an_error_not_an_empty_file(tmp_path):
    result = run_cli("backup", tmp_path / "board.backup", "--data", tmp_path / "typo")
    assert "There is no database in" in result.stderr
    assert list(tmp_path.iterdir()) == []
