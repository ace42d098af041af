import os
import pwd
import stat
import subprocess
import sys

import asyncpg
import psutil
import pytest
import redis

from tests.support import eventually
from tests.support.children import Child
from tests.support.servers import alive
from wakeboard.errors import UserError
from wakeboard.services import local_services

HOLD = """
import pathlib, sys
from wakeboard.services import local_services
with local_services(pathlib.Path(sys.argv[1])) as services:
    print(services.database_url, flush=True)
    input()
"""


async def ask(url, statement):
    connection = await asyncpg.connect(url)
    try:
        return await connection.fetchval(statement)
    finally:
        await connection.close()


async def test_services_are_durable_private_and_unprivileged_in_any_folder(tmp_path):
    tmp_path.chmod(0o700)
    data = tmp_path / ("a long näme, with 'quotes' " * 5)
    before = set(psutil.Process().children())
    with local_services(data) as services:
        url = services.database_url
        assert await ask(url, "SHOW fsync") == "on"
        assert await ask(url, "SELECT lower('ÉΩ')") == "éω"
        assert await ask(url, "SHOW listen_addresses") == ""
        with redis.from_url(services.redis_url) as client:
            assert client.config_get("port") == {"port": "0"}
        assert stat.S_IMODE(services.postgres.sockets.stat().st_mode) == 0o700
        started = set(psutil.Process().children()) - before
        programs = [process for process in started if process.name() in ("postgres", "redis-server")]
        assert [process.uids().effective != 0 for process in programs] == [True, True]
        assert (data / "postgres" / "PG_VERSION").exists()
    assert not any(map(alive, started))
    assert not services.postgres.sockets.exists()
    assert stat.S_IMODE(tmp_path.stat().st_mode) == 0o700


async def test_a_second_server_on_one_folder_is_refused_and_harms_nothing(own_services):
    with pytest.raises(UserError, match="Another Wakeboard"), local_services(own_services.postgres.folder.parent):
        pass
    assert await ask(own_services.database_url, "SELECT 1") == 1


async def test_each_service_comes_back_from_a_crash(own_services):
    await ask(own_services.database_url, "CREATE TABLE kept AS SELECT 7 AS n")
    for service in (own_services.postgres, own_services.redis):
        service.kill()
        assert not service.is_running
        service.start()
    assert await ask(own_services.database_url, "SELECT n FROM kept") == 7
    with redis.from_url(own_services.redis_url) as client:
        assert client.ping()


@pytest.mark.parametrize("guards_too", [False, True])
async def test_data_survives_a_killed_owner_and_nothing_is_left_running(tmp_path, guards_too):
    command = [sys.executable, "-c", HOLD, tmp_path]
    with Child(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as owner:
        await ask(owner.stdout.readline().strip(), "CREATE TABLE kept AS SELECT 7 AS n")
        children = psutil.Process(owner.pid).children()
        for guard in [child for child in children if guards_too and child.name() == "sh"]:
            guard.kill()
        owner.kill()
    if not guards_too:
        await eventually(lambda: not any(map(alive, children)))
    with local_services(tmp_path) as services:
        assert await ask(services.database_url, "SELECT n FROM kept") == 7
        assert not any(map(alive, children))


async def test_a_lock_file_from_before_a_reboot_does_not_block_the_start(own_services):
    own_services.postgres.stop()
    (own_services.postgres.folder / "postmaster.pid").write_text(f"{os.getpid()}\n")
    own_services.postgres.start()
    assert await ask(own_services.database_url, "SELECT 1") == 1


@pytest.mark.parametrize("name", ["postgres", "redis"])
def test_someone_elses_folder_is_left_alone(tmp_path, name):
    theirs = tmp_path / name
    theirs.mkdir()
    (theirs / "PG_VERSION").write_text("18")
    before = theirs.stat()
    with pytest.raises(UserError, match="was not made by Wakeboard"), local_services(tmp_path):
        pass
    assert (theirs.stat().st_uid, theirs.stat().st_mode) == (before.st_uid, before.st_mode)
    assert [path.name for path in theirs.iterdir()] == ["PG_VERSION"]


async def assert_passwords_are_needed(services):
    with pytest.raises(asyncpg.InvalidPasswordError):
        await ask(services.database_url.replace(services.postgres.password, "wrong"), "SELECT 1")
    stranger = redis.Redis(unix_socket_path=str(services.redis.socket_path), retry=None)
    with stranger, pytest.raises(redis.AuthenticationError):
        stranger.publish("topic", "")


async def test_both_services_need_a_password_that_no_other_user_can_see(services):
    await assert_passwords_are_needed(services)
    children = psutil.Process().children()
    shown = " ".join(word for child in children if alive(child) for word in child.cmdline())
    for service in (services.postgres, services.redis):
        assert stat.S_IMODE(service.password_file.stat().st_mode) == 0o600
        assert service.password not in shown + service.log.read_text() + str(service.command())


@pytest.mark.skipif(os.geteuid() != 0 or sys.platform != "linux", reason="Only root hands the services to `nobody`")
def test_another_process_of_nobody_cannot_reach_the_databases_files(services):
    nobody = pwd.getpwnam("nobody")
    pid = (services.postgres.folder / "postmaster.pid").read_text().split()[0]
    reading = ["cat", f"/proc/{pid}/cwd/PG_VERSION"]
    done = subprocess.run(reading, user=nobody.pw_uid, group=nobody.pw_gid, extra_groups=[], capture_output=True)
    assert (done.returncode, done.stdout) == (1, b"")


async def test_a_cluster_that_trusted_every_connection_gets_a_password_and_keeps_its_data(tmp_path):
    with local_services(tmp_path, durable=False) as services:
        await ask(services.database_url, "CREATE TABLE kept AS SELECT 7 AS n")
        await ask(services.database_url, "ALTER ROLE wakeboard PASSWORD NULL")
        services.postgres.kill()
    (tmp_path / "postgres" / "pg_hba.conf").write_text("local all all trust\n")
    for path in (*tmp_path.glob("*.password"), tmp_path / "postgres" / "wakeboard-password.sha256"):
        path.unlink()
    with local_services(tmp_path, durable=False) as services:
        assert await ask(services.database_url, "SELECT n FROM kept") == 7
        await assert_passwords_are_needed(services)


async def test_deleting_a_password_file_changes_the_password(tmp_path):
    with local_services(tmp_path, durable=False) as before:
        before.postgres.password_file.unlink()
    with local_services(tmp_path, durable=False) as after:
        assert after.postgres.password != before.postgres.password
        assert await ask(after.database_url, "SELECT 1") == 1
