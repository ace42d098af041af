"""Real services and real servers. Each pytest process has its own.

org            a fresh organization on the shared `server`: `await org.gql("{ viewer { __typename } }")`
database_url   a fresh migrated database, with `redis_url`, for tests that call the models themselves
world          a small team in this process, with time that the test moves: see tests/support/world.py
start_server   servers of the test's own on `database_url`, to configure, kill or run in pairs
own_services   a PostgreSQL and a Redis of the test's own, to stop and restart
"""

import os
import shutil
import signal

import pytest

from tests.support import Server, new_org
from tests.support.databases import Databases
from tests.support.world import World
from wakeboard.services import local_services

# A shell's background job ignores SIGINT, and so would every command that a test starts and then interrupts.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session", autouse=True)
def _own_data_home(tmp_path_factory):
    """`serve` and `worker` record each data folder in the user's own, which tests must leave alone."""
    os.environ["XDG_DATA_HOME"] = str(tmp_path_factory.mktemp("data-home"))


@pytest.fixture(scope="session")
def services(tmp_path_factory):
    folder = tmp_path_factory.mktemp("services")
    with local_services(folder, durable=False) as running:
        yield running
    shutil.rmtree(folder)


@pytest.fixture(scope="session")
def databases(services):
    return Databases(services.postgres)


@pytest.fixture(scope="session")
def redis_url(services):
    return services.redis_url


@pytest.fixture
def database_url(databases):
    name = databases.create()
    yield databases.postgres.url(name)
    databases.drop(name)


@pytest.fixture(scope="session")
def world_database_url(databases):
    return databases.postgres.url(databases.create())


@pytest.fixture
async def world(world_database_url, redis_url):
    """Tests share the database, each in its own organization. Use `World.open` for a database of your own."""
    async with World.open(world_database_url, redis_url) as opened:
        yield opened


@pytest.fixture(scope="session")
def server(databases, redis_url, tmp_path_factory):
    """One server with default settings, shared by all tests. Never stop it."""
    shared = Server(tmp_path_factory.mktemp("server"), databases.postgres.url(databases.create()), redis_url)
    try:
        yield shared.start()
    finally:
        shared.stop()


@pytest.fixture(scope="module")
def second_server(server, tmp_path_factory):
    """Another on the shared server's database. `org.on(second_server)` calls it."""
    second = Server(tmp_path_factory.mktemp("server"), server.database_url, server.redis_url)
    try:
        yield second.start()
    finally:
        second.stop()


@pytest.fixture
async def org(server):
    return await new_org(server)


@pytest.fixture
def start_server(database_url, redis_url, tmp_path_factory):
    """`server = start_server(lease_seconds=1)`, then `org = await new_org(server)`. Call it again for a second one.

    Keywords are settings, including `database_url` and `redis_url`. Positional arguments go to `wakeboard serve`.
    """
    servers = []

    def start(*arguments, wait=True, **settings):
        settings = {"database_url": database_url, "redis_url": redis_url} | settings
        servers.append(Server(tmp_path_factory.mktemp("server"), arguments=arguments, **settings))
        return servers[-1].start(wait)

    yield start
    for started in servers:
        started.stop()
        print(started.log)  # pytest shows this if the test failed.


@pytest.fixture
def own_services(tmp_path_factory):
    """`start_server(database_url=own_services.database_url, redis_url=own_services.redis_url)` migrates it.

    `own_services.postgres` and `own_services.redis` each have `stop`, `kill`, `start` and `restart`.
    """
    folder = tmp_path_factory.mktemp("services")
    with local_services(folder, durable=False) as running:
        yield running
    shutil.rmtree(folder)
