import json
import socket
import stat
import sys
from contextlib import suppress

import asyncpg
import psutil
import pytest

from tests.server.support import add_card, first_org, hire, titles
from tests.support import Server, eventually, run_cli, servers
from tests.support.sandbox import default_level


@pytest.fixture
def local_server(tmp_path):
    """A server with no database settings."""
    server = Server(tmp_path, None, None)
    yield server
    server.stop()
    print(server.log)


def test_a_server_without_a_team_imports_neither_the_worker_nor_the_markdown_libraries(
    tmp_path, database_url, redis_url
):
    server = Server(tmp_path, database_url, redis_url)
    server.inherited = {**server.inherited, "PYTHONPROFILEIMPORTTIME": "1"}
    server.start().stop()
    imported = {line.rpartition("|")[2].strip() for line in server.log.splitlines() if line.startswith("import time:")}
    assert "wakeboard.app" in imported
    assert not imported & {"wakeboard.worker", "aiohttp", "markdown_it", "pygments"}


async def test_a_first_start_needs_nothing_and_its_data_survives_a_kill(local_server):
    org = first_org(local_server.start())
    assert org.url == local_server.url
    assert stat.S_IMODE((local_server.data_dir / "credentials.json").stat().st_mode) == 0o600
    data = await org.gql("{ viewer { scopes } agents { nodes { name } } }")
    assert "admin" in data["viewer"]["scopes"]
    assert data["agents"]["nodes"] == []
    await add_card(await hire(org), "kept")

    second = run_cli("serve", "--port=0", "--data", local_server.data_dir)
    assert second.returncode == 1
    assert "Another Wakeboard is using" in second.stderr

    local_server.restart()
    assert first_org(local_server) == org
    assert await titles(org) == ["kept"]

    def postgres():
        for child in psutil.Process(local_server.process.pid).children():
            with suppress(psutil.NoSuchProcess):  # The killed one and its guard go while we look.
                if child.name() == "postgres":
                    return child
        return None

    killed = postgres()
    killed.kill()
    await eventually(lambda: postgres() not in (None, killed))
    local_server.wait_until_ready()
    assert await titles(org) == ["kept"]

    children = psutil.Process(local_server.process.pid).children(recursive=True)
    assert local_server.stop() == 0
    assert not any(child.is_running() for child in children)
    assert org.token not in local_server.log


async def test_servers_that_start_together_migrate_once_and_make_one_organization(start_server, databases):
    empty = databases.postgres.url(databases.create("template0"))
    pair = [start_server(database_url=empty, wait=False) for _ in range(2)]
    for server in pair:
        server.wait_until_ready()
    (founder,) = [server for server in pair if (server.data_dir / "credentials.json").exists()]
    views = [await first_org(founder).on(server).gql("{ viewer { organizationId } }") for server in pair]
    assert views[0] == views[1]


def test_the_key_to_another_database_is_kept_aside(start_server, databases):
    server = start_server()
    earlier = first_org(server)
    server.database_url = databases.postgres.url(databases.create())
    server.restart()
    (aside,) = server.data_dir.glob("credentials.*.json")
    assert json.loads(aside.read_text())["token"] == earlier.token != first_org(server).token


async def test_a_team_file_is_applied_and_run_with_a_key_that_ends_with_the_server(start_server, tmp_path):
    agent = "import os, pathlib; pathlib.Path('seen').write_text(repr(dict(os.environ))); os.rename('seen', 'ran')"
    (tmp_path / "team.toml").write_text(f"""
        [[agents]]
        name = "lead"
        ceo = true
        roster = ["writer"]

        [[agents]]
        name = "writer"
        runner.kind = "command"
        runner.argv = {json.dumps([sys.executable, "-c", agent])}
        runner.sandbox = "{default_level()}"

        [[tasks]]
        key = "draft"
        title = "Draft"
        assignee = "writer"
    """)
    server = start_server(tmp_path / "team.toml")
    await eventually((tmp_path / "ran").exists)
    environment = (tmp_path / "ran").read_text()
    assert "WAKEBOARD_CARD_ID" in environment
    assert first_org(server).token not in environment
    assert server.database_url not in environment
    assert server.stop() == 0

    connection = await asyncpg.connect(server.database_url)
    keys = await connection.fetch("SELECT scopes, revoked_at IS NOT NULL FROM keys WHERE name LIKE 'worker%'")
    await connection.close()
    assert [tuple(key) for key in keys] == [(["sessions:write", "agents:read"], True)]


def refusal(tmp_path, *arguments, **settings):
    result = run_cli("serve", "--port=0", *arguments, "--data", tmp_path / "data", **settings)
    assert result.returncode == 1
    assert "Traceback" not in result.stderr
    return result.stderr


async def test_a_migration_and_its_record_stand_or_fall_together(start_server, databases, redis_url):
    url = databases.postgres.url(databases.create("template0"))
    connection = await asyncpg.connect(url)
    # The first record fails, as it does when the server is stopped just then.
    await connection.execute(
        "CREATE TABLE tortoise_migrations (id serial, app text, name text CHECK (false), applied_at timestamptz)"
    )
    assert run_cli("org", "list", database_url=url, redis_url=redis_url).returncode == 1
    await connection.execute("DROP TABLE tortoise_migrations")
    await connection.close()
    assert await titles(await hire(first_org(start_server(database_url=url)))) == []


def test_a_mistake_in_the_team_file_starts_nothing(tmp_path):
    (tmp_path / "team.toml").write_text("[[agents]]\nnmae = 'x'\n")
    assert "nmae" in refusal(tmp_path, tmp_path / "team.toml")
    assert not (tmp_path / "data").exists()


def test_a_taken_port_is_named_and_starts_nothing(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        assert f"Port {port} on 127.0.0.1 is taken" in refusal(tmp_path, f"--port={port}")
    assert not (tmp_path / "data").exists()


def test_an_unreachable_database_is_named_without_its_password(tmp_path, redis_url):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        place = f"127.0.0.1:{closed.getsockname()[1]}/board"
        message = refusal(tmp_path, database_url=f"postgresql://me:hunter2@{place}", redis_url=redis_url)
    assert f"Cannot reach PostgreSQL at postgresql://me:***@{place}" in message
    assert "hunter2" not in message


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"database_url": "postgresql:///board"}, "Set both"),
        ({"lease_seconds": "soon"}, "WAKEBOARD_LEASE_SECONDS"),
        ({"database_url": "mysql://me:hunter2@db/board", "redis_url": "redis://cache"}, "WAKEBOARD_DATABASE_URL"),
        ({"database_url": "postgresql:///board", "redis_url": "cache:6379"}, "WAKEBOARD_REDIS_URL"),
        ({"database_url": "postgresql://me:hunter2/x@127.0.0.1/board"}, "Percent-encode"),
        ({"allowed_origins": "board.example.com"}, "'board.example.com' is not an origin"),
    ],
)
def test_a_bad_setting_is_named(tmp_path, settings, cause):
    message = refusal(tmp_path, **settings)
    assert cause in message
    assert "hunter2" not in message


def test_a_redis_that_cannot_be_reached_is_named_and_the_server_starts(start_server, tmp_path):
    assert "Cannot publish to Redis" in start_server(redis_url=f"unix://{tmp_path}/none").log


async def test_a_database_that_is_not_ours_to_change_or_is_too_new_is_named(
    databases, database_url, redis_url, tmp_path
):
    connection = await asyncpg.connect(database_url)
    await connection.execute(
        f"CREATE ROLE guest LOGIN PASSWORD '{databases.postgres.password}';"
        "INSERT INTO tortoise_migrations (app, name, applied_at) VALUES ('wakeboard', '9999_later', now())"
    )
    await connection.close()
    assert "A newer Wakeboard" in refusal(tmp_path, database_url=database_url, redis_url=redis_url)
    as_guest = databases.postgres.url(databases.create("template0")).replace("//wakeboard:", "//guest:")
    assert "permission denied for schema public" in refusal(tmp_path, database_url=as_guest, redis_url=redis_url)


async def test_the_first_key_is_not_made_until_there_is_room_to_keep_it(database_url, redis_url, tmp_path, monkeypatch):
    monkeypatch.setattr(servers, "WAKEBOARD", ["sh", "-c", 'ulimit -f 0; exec "$@"', "sh", *servers.WAKEBOARD])
    assert "too large" in refusal(tmp_path, database_url=database_url, redis_url=redis_url)
    connection = await asyncpg.connect(database_url)
    assert await connection.fetchval("SELECT count(*) FROM organizations") == 0
    await connection.close()


def test_a_first_start_with_no_network_says_what_to_do(tmp_path, monkeypatch):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        for name in ("https_proxy", "HTTPS_PROXY"):
            monkeypatch.setenv(name, f"http://127.0.0.1:{closed.getsockname()[1]}")
        for name in ("no_proxy", "NO_PROXY"):
            monkeypatch.delenv(name, raising=False)
        message = refusal(tmp_path, cache_dir=tmp_path / "cache")
    assert "The first start needs the network" in message
