"""What the client does when the network or the server misbehaves, against a stand-in that does so on cue."""

import inspect
import json
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from tests.support import free_port
from wakeboard.client import ApiError, AsyncClient, Client, ClientError, NoCredentials, Unreachable
from wakeboard.client.credentials import Credentials, load_credentials


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        self.server.seen.append(self.rfile.read(int(self.headers["content-length"])))
        self.server.keys.append(self.headers["idempotency-key"])
        status = self.server.script.pop(0)
        if status == "hang up":
            return
        body = json.dumps({"data": {"createCard": {"refusal": "no_board", "message": "No."}}} if status == 200 else 0)
        if isinstance(status, tuple):
            status, body = status
        self.send_response(status)
        self.send_header("location", "/elsewhere")
        self.end_headers()
        self.wfile.write(body.encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def stand_in():
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.seen, server.keys, server.url = [], [], f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.shutdown()


async def settled(result):
    return await result if inspect.isawaitable(result) else result


@pytest.fixture(params=[Client, AsyncClient])
async def client(request, stand_in, monkeypatch):
    for name in ("http_proxy", "HTTP_PROXY", "ALL_PROXY"):  # Nothing listens there, so using it fails the test.
        monkeypatch.setenv(name, f"http://127.0.0.1:{free_port()}")
    for name in ("no_proxy", "NO_PROXY"):
        monkeypatch.delenv(name, raising=False)
    opened = request.param(stand_in.url, "token", retries=2)
    yield opened
    await settled(opened.close())


async def test_a_query_and_a_keyed_create_are_retried(client, stand_in):
    stand_in.script = ["hang up", 503, 200, "hang up", 200]
    assert await settled(client.execute("{ anything }"))
    assert (await settled(client.board.create("T", key="k"))).code == "no_board"
    assert len(stand_in.seen) == 5


@pytest.mark.parametrize("fault", ["hang up", 502])
async def test_a_write_that_may_have_landed_is_sent_again_only_under_its_own_key(client, stand_in, fault):
    stand_in.script = [fault, 200, 200, fault]
    await settled(client.board.create("T"))
    await settled(client.board.create("T"))
    with pytest.raises(Unreachable) as raised:
        await settled(client.execute("mutation { x }"))
    assert raised.value.sent
    first, again, second, bare = stand_in.keys
    assert first == again != second
    assert (len(first), bare) == (32, None)


@pytest.mark.parametrize("status", [429, 500, 503])
@pytest.mark.parametrize("body", ['{"errors": [{"message": "Too much at once."}]}', "<p>Too much at once.</p>"])
async def test_the_last_failure_keeps_what_the_server_or_a_proxy_said(client, stand_in, status, body):
    stand_in.script = [(status, body)] * 3
    with pytest.raises(Unreachable, match=f"HTTP {status}: .*Too much at once") as raised:
        await settled(client.viewer())
    assert (raised.value.sent, stand_in.script) == (status != 429, [])


async def test_a_refused_connection_is_known_to_have_sent_nothing(client, stand_in):
    stand_in.socket.close()
    stand_in.shutdown()
    with pytest.raises(Unreachable, match=stand_in.url) as raised:
        await settled(client.board.comment("crd", "Hello"))
    assert not raised.value.sent


async def test_the_token_follows_no_redirect(client, stand_in):
    stand_in.script = [307]
    with pytest.raises(ApiError, match="HTTP 307"):
        await settled(client.viewer())


def test_a_url_without_a_scheme_is_named():
    with pytest.raises(ClientError, match="must look like"):
        Client("localhost:4000", "token")


def test_the_stored_key_goes_only_to_the_stored_server(tmp_path, monkeypatch):
    monkeypatch.delenv("WAKEBOARD_URL", raising=False)
    monkeypatch.delenv("WAKEBOARD_TOKEN", raising=False)
    with pytest.raises(NoCredentials, match="wakeboard serve"):
        load_credentials(tmp_path)
    (tmp_path / "credentials.json").write_text('{"url": "http://stored", "token": "secret"}')
    assert load_credentials(tmp_path) == Credentials("http://stored", "secret")
    monkeypatch.setenv("WAKEBOARD_URL", "http://other")
    with pytest.raises(NoCredentials, match="WAKEBOARD_TOKEN"):
        load_credentials(tmp_path)
    monkeypatch.setenv("WAKEBOARD_TOKEN", "own")
    assert load_credentials(tmp_path) == Credentials("http://other", "own")


def test_a_script_imports_only_one_http_library():
    code = "import sys; from wakeboard.client import Client; Client('http://localhost', 't'); print(*sys.modules)"
    loaded = set(subprocess.check_output([sys.executable, "-c", code], text=True).split())
    assert loaded & {"aiohttp", "httpx", "httpx2", "websockets", "pydantic", "strawberry"} == {"aiohttp"}


SCRIPT = """
import os, sys
from wakeboard.client import Client, accepted

client = Client(*sys.argv[1:])
accepted(client.team.create("lead", ceo=True))
card = accepted(client.board.create("First")).card
if os.fork() == 0:
    os._exit(0 if client.board.card(card.id) else 1)
assert os.wait()[1] == 0
events = client.board.watch(since=card.created_at)
print(next(events).kind)
"""


def test_a_script_may_fork_and_ends_quietly_without_closing_anything(org):
    ran = subprocess.run([sys.executable, "-c", SCRIPT, org.url, org.token], capture_output=True, text=True, timeout=90)
    assert (ran.returncode, ran.stdout, ran.stderr) == (0, "CREATED\n", "")
