"""Event webhooks, from a real worker to a receiver that checks signatures."""

import asyncio
import base64
import signal
import time
from collections import defaultdict
from datetime import UTC, datetime
from typing import get_args

import pytest
from aiohttp import web
from aiohttp.test_utils import TestServer as Service
from standardwebhooks.webhooks import Webhook

from tests.support import eventually, new_org, run_cli
from tests.support.crew import crew_of, environment_in, environment_runner, toml
from wakeboard.client import accepted
from wakeboard.models.records.event import EventKind
from wakeboard.team.webhooks import EventType, event_type
from wakeboard.worker.signing import seconds_asked

SECRET = "whsec_" + base64.b64encode(b"twenty-four bytes or more").decode()


class Receivers:
    """Any number of receivers, by name. Each answers from its script, then with 204."""

    def __init__(self):
        self.got, self.scripts, self.times = defaultdict(list), defaultdict(list), defaultdict(list)

    async def receive(self, request):
        name = request.match_info["name"]
        message = Webhook(SECRET).verify(await request.read(), request.headers)
        self.got[name].append(message | {"id": request.headers["webhook-id"]})
        self.times[name].append(time.monotonic())
        step = self.scripts[name].pop(0) if self.scripts[name] else 204
        if isinstance(step, web.Response):
            return step
        return web.Response(status=await step if isinstance(step, asyncio.Future) else step)

    def hook(self, name, **fields):
        return {"name": name, "url": f"{self.url}{name}", "secret_env": "HOOK_SECRET", **fields}

    def titles(self, name):
        return [message["data"]["snapshot"]["title"] for message in self.got[name]]

    async def until(self, name, title):
        await eventually(lambda: title in self.titles(name))
        return self.titles(name)


@pytest.fixture
async def receivers():
    made, app = Receivers(), web.Application()
    app.router.add_post("/{name}", made.receive)
    async with Service(app) as service:
        made.url = str(service.make_url("/"))
        yield made


async def start(crew):
    key = accepted(await crew.client.keys.create("worker", ["sessions:write", "agents:read"]))
    return await crew.start_worker(HOOK_SECRET=SECRET, WAKEBOARD_TOKEN=key.token)


async def add(crew, titles):
    for title in titles:
        await crew.add(None, title)


async def standing(crew, check):
    async def found():
        return [webhook async for webhook in crew.client.webhooks.all() if check(webhook)]

    return (await eventually(found))[0]


def test_every_kind_of_event_has_a_type():
    assert sorted(map(event_type, EventKind)) == sorted(get_args(EventType))


async def test_a_receiver_that_fails_twice_gets_the_same_id_again_and_delays_no_other(crew, receivers):
    first_answer = asyncio.Future()
    receivers.scripts["flaky"] = [first_answer, 404]
    await crew.apply(webhooks=[receivers.hook("flaky"), receivers.hook("sound")])
    await add(crew, "abc")
    await start(crew)

    assert await receivers.until("sound", "c") == list("abc")
    assert await receivers.until("flaky", "a") == ["a"]
    first_answer.set_result(500)
    assert await receivers.until("flaky", "c") == list("aaabc")
    assert receivers.got["flaky"] == [receivers.got["sound"][n] for n in (0, 0, 0, 1, 2)]
    assert len({message["id"] for message in receivers.got["sound"]}) == 3
    assert receivers.got["sound"][0]["type"] == "card.created"


async def test_a_receiver_is_left_alone_for_as_long_as_it_asks(crew, receivers):
    receivers.scripts["busy"] = [web.Response(status=429, headers={"Retry-After": "2"})]
    await crew.apply(webhooks=[receivers.hook("busy")])
    await add(crew, "ab")
    await start(crew)
    assert await receivers.until("busy", "b") == list("aab")
    refused, repeated, _ = receivers.times["busy"]
    assert repeated - refused > 1.9  # The first pause is otherwise a second at most.


@pytest.mark.parametrize(
    ("header", "seconds"),
    [
        ("120", 120),
        ("Mon, 04 Jan 2027 09:31:30 GMT", 90),
        ("Monday, 04-Jan-27 09:31:30 GMT", 90),
        ("Mon Jan  4 09:31:30 2027", 90),
        ("Mon, 04 Jan 2027 09:00:00 GMT", 0),
        *((odd, 0) for odd in ("", "soon", "-5", "nan", "²", "Mon, 99 Jan 2027 09:31:30 GMT")),
    ],
)
def test_retry_after_is_seconds_or_a_date(header, seconds):
    assert seconds_asked(header, datetime(2027, 1, 4, 9, 30, tzinfo=UTC)) == seconds


async def test_gone_stops_every_board_of_that_webhook_and_loses_no_event(crew, receivers):
    receivers.scripts["gone"] = [204, 410]
    await crew.apply({"name": "ops", "board": True}, webhooks=[receivers.hook("gone"), receivers.hook("sound")])
    ops = (await crew.client.team.get("ops")).id
    await crew.add(None, "a", board=ops)
    worker = await start(crew)
    await receivers.until("gone", "a")

    async def settled(claimed):
        own = [webhook async for webhook in crew.client.webhooks.all() if webhook.name == "gone"]
        return all(webhook.claimed == claimed and not (claimed and webhook.behind) for webhook in own) and own

    await eventually(lambda: settled(True))
    await add(crew, "b")
    stopped = await eventually(lambda: settled(False))
    assert {webhook.problem for webhook in stopped} == {None, "The receiver answered with HTTP 410."}
    await crew.add(None, "c", board=ops)
    await receivers.until("sound", "c")
    worker.terminate()
    await asyncio.to_thread(worker.wait)
    assert receivers.titles("gone") == list("ab")

    await start(crew)
    await eventually(lambda: len(receivers.got["gone"]) == 4)
    assert sorted(receivers.titles("gone")[2:]) == list("bc")


async def test_two_workers_send_each_event_once_and_the_next_resumes_from_the_cursor(crew, receivers):
    await crew.apply(webhooks=[receivers.hook("log")])
    workers = [await start(crew), await start(crew)]
    await add(crew, "abcdefgh")
    await standing(crew, lambda webhook: webhook.behind == 0)
    for worker in workers:
        worker.terminate()
    await eventually(lambda: all(worker.poll() is not None for worker in workers))
    assert not (await standing(crew, bool)).claimed

    await add(crew, "ij")
    await start(crew)
    assert await receivers.until("log", "j") == list("abcdefghij")


async def test_a_frozen_worker_is_replaced_and_sends_nothing_stale_when_it_thaws(start_server, receivers, tmp_path):
    server = start_server(lease_seconds=4)
    async with crew_of(await new_org(server), tmp_path) as crew:
        await crew.apply(webhooks=[receivers.hook("log")])
        first = await start(crew)
        await add(crew, "a")
        await standing(crew, lambda webhook: webhook.behind == 0)
        first.send_signal(signal.SIGSTOP)
        try:
            await add(crew, "bc")
            second = await start(crew)
            await standing(crew, lambda webhook: webhook.behind == 0)
        finally:
            first.send_signal(signal.SIGCONT)
        second.kill()
        await asyncio.to_thread(server.restart)
        await add(crew, "d")
        assert await receivers.until("log", "d") == list("abcd")


async def test_a_webhook_gets_the_boards_and_types_asked_for_and_no_run_gets_its_secret(crew, receivers):
    hooks = [
        receivers.hook("all", events=["Card.Created"]),
        receivers.hook("ops", board="Ops", events=["card.created"]),
    ]
    await crew.apply({"name": "ops", "board": True}, {"name": "w", "runner": environment_runner()}, webhooks=hooks)
    await start(crew)
    assert SECRET not in str(environment_in((await crew.ended(await crew.add("w", "company"))).result))
    await crew.add(None, "side", board=(await crew.client.team.get("ops")).id)
    await receivers.until("all", "company")
    assert sorted(await receivers.until("all", "side")) == ["company", "side"]
    assert await receivers.until("ops", "side") == ["side"]


async def test_an_operator_sees_what_is_stuck_and_skips_it(crew, receivers):
    receivers.scripts["log"] = [400] * 100
    await crew.apply(webhooks=[receivers.hook("log")])
    await add(crew, "ab")
    await start(crew)
    stuck = await standing(crew, lambda webhook: webhook.problem)
    assert (stuck.behind, stuck.problem) == (2, "The receiver answered with HTTP 400.")

    accepted(await crew.client.webhooks.move(stuck.id, receivers.got["log"][0]["data"]["cursor"]))
    assert set(await receivers.until("log", "b")) == {"a", "b"}


async def test_a_missing_secret_or_scope_keeps_the_worker_from_starting(crew, receivers, monkeypatch):
    await crew.apply(webhooks=[receivers.hook("log")])
    key = accepted(await crew.client.keys.create("worker", ["sessions:write"]))
    settings = {"url": crew.org.url, "token": key.token, "data": crew.data_dir}
    assert "Set HOOK_SECRET" in run_cli("worker", crew.team_file, **settings).stderr
    monkeypatch.setenv("HOOK_SECRET", SECRET)
    assert "sessions:write and agents:read" in run_cli("worker", crew.team_file, **settings).stderr


async def test_serve_sends_the_events_of_the_files_own_tasks(start_server, receivers, tmp_path, monkeypatch):
    monkeypatch.setenv("HOOK_SECRET", SECRET)
    team = {"agents": [{"name": "boss", "ceo": True}], "tasks": [{"key": "a", "title": "a"}]}
    team["webhooks"] = [receivers.hook("log")]
    (tmp_path / "team.toml").write_text("".join(f"{name} = {toml(value)}\n" for name, value in team.items()))
    start_server(tmp_path / "team.toml")
    assert await receivers.until("log", "a") == ["a"]


async def test_a_webhook_that_is_applied_later_is_sent_by_the_running_worker(crew, receivers):
    await crew.apply(webhooks=[receivers.hook("first")])
    await start(crew)
    await add(crew, ["before"])
    await receivers.until("first", "before")
    await crew.apply(webhooks=[receivers.hook("first"), receivers.hook("second")])
    await add(crew, ["after"])
    assert await receivers.until("second", "after") == ["after"]
    await receivers.until("first", "after")
