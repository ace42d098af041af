"""libpq's parameters in WAKEBOARD_DATABASE_URL."""

import os
import subprocess
from urllib.parse import urlsplit

import pytest

from tests.support import free_port
from wakeboard.errors import UserError
from wakeboard.server.storage import connected


def having(url, parameters):
    return f"{url}{'&' if '?' in url else '?'}{parameters}"


@pytest.mark.parametrize(
    "parameters",
    [
        "channel_binding=prefer",
        "channel_binding=disable&gssencmode=disable&sslsni=1&sslcompression=0&sslcertmode=allow&requiressl=0",
        "connect_timeout=10&keepalives=1&keepalives_idle=30&tcp_user_timeout=9000&options=-c%20work_mem%3D8MB",
    ],
)
async def test_a_parameter_that_the_driver_lacks_is_not_sent_to_the_server(database_url, parameters):
    async with connected(having(database_url, parameters)) as connection:
        assert await connection.fetchval("SELECT 1") == 1


async def test_a_protection_that_cannot_be_given_is_refused_by_name(database_url):
    with pytest.raises(UserError, match="cannot honour gssencmode=require"):
        async with connected(having(database_url, "gssencmode=require")):
            pass


async def test_required_channel_binding_connects_only_to_a_server_that_it_can_verify(own_services, monkeypatch):
    postgres, port = own_services.postgres, free_port()
    folder, credentials = postgres.folder, urlsplit(own_services.database_url).netloc
    postgres.stop()
    for name in ("server", "other"):
        files = ["-keyout", f"{folder}/{name}.key", "-out", f"{folder}/{name}.crt"]
        request = ["req", "-x509", "-nodes", "-newkey", "rsa:2048", "-subj", f"/CN={name}", *files]
        subprocess.run(["openssl", *request], check=True, capture_output=True)
    os.chown(folder / "server.key", folder.stat().st_uid, -1)
    (folder / "tls.conf").write_text("hostssl all all 127.0.0.1/32 trust")
    command = [*postgres.command(), "--listen_addresses=127.0.0.1", f"--port={port}", "--ssl=on"]
    command.append(f"--hba_file={postgres.account.name_for(folder)}/tls.conf")
    monkeypatch.setattr(postgres, "command", lambda: command)
    postgres.start()

    url = f"postgresql://{credentials}127.0.0.1:{port}/postgres?sslmode=require&channel_binding=require"
    async with connected(f"{url}&sslrootcert={folder}/server.crt") as connection:
        assert await connection.fetchval("SELECT ssl FROM pg_stat_ssl WHERE pid = pg_backend_pid()")
    for unverifiable in (url, f"{url}&sslrootcert={folder}/other.crt"):
        with pytest.raises(UserError, match="sslrootcert"):
            async with connected(unverifiable):
                pass
