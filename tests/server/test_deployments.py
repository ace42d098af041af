"""The set-ups that docs/deployment.md describes, with the real programs, on loopback."""

import asyncio
import shutil
import socket
import subprocess
import tempfile
from contextlib import aclosing, contextmanager
from dataclasses import replace
from pathlib import Path

import pytest

from tests.server import support
from tests.server.support import add_card, cursor, first_org, hire, titles
from tests.support import eventually, free_port, run_cli
from wakeboard.client import AsyncClient, accepted
from wakeboard.services.account import Account
from wakeboard.services.postgres import Postgres
from wakeboard.services.programs import installed

NGINX_EXAMPLE = Path(__file__).parents[2] / "examples" / "deployment" / "nginx.conf"


@pytest.fixture
def folder():
    """One that the services' account can reach, which pytest's own are not."""
    with tempfile.TemporaryDirectory(dir="/tmp") as name:
        Account().give(Path(name))
        yield Path(name)


@contextmanager
def running(command, folder):
    with subprocess.Popen(command, **Account().working_in(folder)) as process:
        try:
            yield
        finally:
            process.terminate()


def listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


async def work_a_board(org):
    """Writes that contend, reads, both kinds of subscription, and a card woken and worked to its end."""
    await hire(org)
    start = await cursor(org)
    names = [f"card {number:02}" for number in range(20)]
    async with (
        support.socket_following(org, start, origin=org.url) as websocket,
        support.stream_following(org, start) as stream,
    ):
        await asyncio.gather(*(add_card(org, name) for name in names))
        events = [await support.next_on_socket(websocket) for _ in names]
        assert events == [await support.next_in_stream(stream) for _ in names]
    assert sorted(event["card"]["title"] for event in events) == names
    assert await asyncio.gather(*(titles(org) for _ in names)) == [names] * len(names)

    card = await add_card(org, "work", assignee="writer")
    async with AsyncClient(org.url, org.token) as gateway:
        async with aclosing(gateway.sessions.queued(["writer"])) as queue:
            session = await anext(queue)
        started = accepted(await gateway.sessions.start(session.id, "first"))
        async with AsyncClient(org.url, started.token) as writer:
            for status in ("DOING", "DONE"):
                accepted(await writer.board.update(card.id, status, note="Written."))
        accepted(await gateway.sessions.end(session.id, "end_turn"))


async def test_behind_nginx_with_the_example_configuration(start_server, folder):
    first, second, port = start_server(), start_server(), free_port()
    site = NGINX_EXAMPLE.read_text()
    for example, actual in ((8000, first.port), (8001, second.port), (8080, port)):
        site = site.replace(f"127.0.0.1:{example}", f"127.0.0.1:{actual}")
    paths = "".join(
        f"{kind}_temp_path {folder}/{kind};" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    )
    (folder / "nginx.conf").write_text(
        f"daemon off; pid {folder}/pid; error_log {folder}/log; events {{}} http {{ access_log off; {paths}\n{site} }}"
    )
    (folder / "nginx.conf").chmod(0o644)
    with running([installed("nginx 1.*") / "nginx", "-e", folder / "log", "-c", folder / "nginx.conf"], folder):
        await eventually(lambda: listening(port))
        org = replace(first_org(first), url=f"http://127.0.0.1:{port}")
        await work_a_board(org)
        first.stop()
        for title in ("after", "one", "left"):
            await add_card(org, title)
        first.start()
        second.stop()
        assert {"after", "one", "left"} < set(await titles(org))


@pytest.mark.skipif(not shutil.which("pgbouncer"), reason="pgbouncer is not on PATH")
async def test_through_pgbouncer_in_transaction_mode(start_server, databases, folder):
    port = free_port()
    (folder / "pgbouncer.ini").write_text(
        f"[databases]\nboard = host={databases.postgres.sockets} port=5432 user=wakeboard"
        f" password={databases.postgres.password} dbname={databases.create('template0')}\n"
        f"[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {port}\nunix_socket_dir =\nauth_type = any\n"
        "pool_mode = transaction\ndefault_pool_size = 2\nserver_round_robin = 1\n"
    )
    (folder / "pgbouncer.ini").chmod(0o644)
    with running([shutil.which("pgbouncer"), folder / "pgbouncer.ini"], folder):
        await eventually(lambda: listening(port))
        pooled = f"postgresql://wakeboard@127.0.0.1:{port}/board"
        # As many start together as the pooler has connections.
        pair = [start_server(database_url=pooled, wait=False) for _ in range(2)]
        for server in pair:
            server.wait_until_ready()
        first, second = sorted(pair, key=lambda server: not (server.data_dir / "credentials.json").exists())
        await work_a_board(first_org(first).on(second))
        assert "not a pooler" in run_cli("backup", folder / "b", database_url=pooled, redis_url=first.redis_url).stderr
        for server in (first, second):
            assert server.stop() == 0
            assert '"error"' not in server.log


class Postgres15(Postgres):
    def locale_options(self):
        return ["--locale=C"]


async def test_on_postgresql_15_and_restored_from_it_and_into_it(start_server, redis_url, tmp_path, folder):
    old = Postgres15(installed("postgresql 15.*"), folder, folder, durable=False)
    old.start()
    try:
        settings = {"database_url": old.url(), "redis_url": redis_url}
        server = start_server(**settings)
        org = first_org(server)
        await work_a_board(org)
        before = await titles(org)
        assert run_cli("backup", tmp_path / "backup", **settings).stderr == ""
        await add_card(org, "lost")
        server.stop()
        assert run_cli("restore", tmp_path / "backup", "--replace", **settings).stderr == ""
        server.start()
        assert await titles(org) == before
        server.stop()
    finally:
        old.stop()
