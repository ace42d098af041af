import asyncio
import base64
from contextlib import aclosing

import pytest
from aiohttp import web
from aiohttp.test_utils import TestServer as Service
from standardwebhooks.webhooks import Webhook

from tests.support import eventually, new_org, run_cli
from tests.support.crew import crew_of, environment_in, environment_runner, python_runner, shell_runner
from wakeboard.client import AsyncClient, accepted

SECRET = "whsec_" + base64.b64encode(b"twenty-four bytes or more").decode()


@pytest.fixture
async def service():
    async def receive(request):
        started.received.append(
            (request.headers["webhook-id"], Webhook(SECRET).verify(await request.read(), request.headers))
        )
        return web.Response(status=started.statuses.pop(0))

    app = web.Application()
    app.router.add_post("/", receive)
    async with Service(app) as started:
        started.received = []
        runner = {"kind": "webhook", "url": str(started.make_url("/")), "secret_env": "HOOK_SECRET"}
        started.agent = {"name": "remote", "runner": runner}
        yield started


async def test_the_service_gets_a_signed_session_despite_two_failures_and_ends_it(crew, service):
    service.statuses = [500, 429, 202]
    await crew.apply(service.agent, {"name": "local", "runner": environment_runner()})
    await crew.start_worker(HOOK_SECRET=SECRET)
    card_id = await crew.add("remote")
    await eventually(lambda: len(service.received) == 3)
    assert service.received == service.received[:1] * 3
    assert SECRET not in str(environment_in((await crew.ended(await crew.add("local"))).result))

    data = service.received[0][1]["data"]
    assert "Claim the card" in data["briefing"]
    async with AsyncClient(data["url"], data["token"]) as own:
        accepted(await own.sessions.heartbeat(data["session"]["id"]))
        accepted(await own.board.finish(data["session"]["cardId"], "Done afar"))
        accepted(await own.sessions.end(data["session"]["id"]))
    assert (await crew.ended(card_id)).status == "COMPLETED"


async def test_the_service_marks_the_replies_in_its_briefing_and_hears_later_ones(crew, service):
    service.statuses = [202]
    await crew.apply(service.agent)
    card_id = await crew.add("remote")
    early = accepted(await crew.client.replies.send(card_id, "Early"))
    await crew.start_worker(HOOK_SECRET=SECRET)
    data = (await eventually(lambda: service.received))[0][1]["data"]
    assert "> Early" in data["briefing"] and data["briefedReplyIds"] == [early.id]
    async with AsyncClient(data["url"], data["token"]) as own, aclosing(own.replies.pending()) as pending:
        accepted(await own.replies.mark_delivered(data["session"]["id"], [early.id]))
        late = accepted(await crew.client.replies.send(card_id, "Late"))
        assert (await anext(pending)).comment == late
        accepted(await own.replies.mark_delivered(data["session"]["id"], [late.id]))
        accepted(await own.board.finish(card_id, "Done afar"))


async def test_only_the_service_can_say_that_a_cancelled_run_has_stopped(crew, service):
    service.statuses = [500] * 8  # To the worker, the same as a service that took the session and whose reply was lost.
    await crew.apply(service.agent, {"name": "local", "runner": shell_runner("true")}, worker={"max_concurrent": 1})
    worker = await crew.start_worker(HOOK_SECRET=SECRET)
    card_id = await crew.add("remote")
    data = (await eventually(lambda: service.received))[0][1]["data"]
    accepted(await crew.client.sessions.cancel(data["session"]["id"]))
    await crew.ended(await crew.add("local"))  # It needs the one slot, so the worker is done with the first.
    worker.terminate()  # Or it would take the card's next session before that is seen to wait for a gateway.
    await asyncio.to_thread(worker.wait)
    accepted(await crew.client.board.assign(card_id, "remote"))
    assert (await crew.client.board.card(card_id)).waiting.reason == "EARLIER_SESSION"
    async with AsyncClient(data["url"], data["token"]) as own:
        assert (await own.sessions.end(data["session"]["id"])).code == "session_ended"
    assert (await crew.client.board.card(card_id)).waiting.reason == "GATEWAY"


async def test_a_session_that_never_reached_its_service_holds_nothing_back(start_server, tmp_path, service):
    await service.close()
    async with crew_of(await new_org(start_server(lease_seconds=600)), tmp_path) as crew:
        await crew.apply(service.agent, {"name": "local", "runner": python_runner("client.board.finish(card_id, 'x')")})
        await crew.start_worker(HOOK_SECRET=SECRET)
        card_id = await crew.add("remote")
        session_id = (await crew.client.board.card(card_id)).woken_session_id
        log = crew.data_dir / f"logs/{session_id}.log"
        await eventually(lambda: log.exists() and "could not be reached" in log.read_text())
        accepted(await crew.client.sessions.cancel(session_id))
        accepted(await crew.client.board.assign(card_id, "local"))
        await crew.card(card_id, "DONE")


async def test_a_service_that_says_no_is_not_asked_again(crew, service):
    service.statuses = [404]
    await crew.apply(service.agent)
    await crew.start_worker(HOOK_SECRET=SECRET)
    session = await crew.ended(await crew.add("remote"))
    assert (session.stop_reason, len(service.received)) == ("webhook_failed", 1)
    assert "404" in session.result


async def test_a_missing_secret_keeps_the_worker_from_starting(crew, service):
    await crew.apply(service.agent)
    done = run_cli("worker", crew.team_file, url=crew.org.url, token=crew.org.token, data=crew.data_dir)
    assert "team.toml:1: Set HOOK_SECRET" in done.stderr
