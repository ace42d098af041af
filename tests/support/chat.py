"""A receiver on loopback that takes messages as Slack's and Discord's webhooks and an ntfy server do."""

import asyncio
import socket
from contextlib import asynccontextmanager
from typing import NamedTuple

from aiohttp import web

from tests.support.waiting import eventually

SECRET = "s3cr3tT0kenOfTheReceiver"


class Posted(NamedTuple):
    service: str
    text: str
    payload: dict


class Chat:
    def __init__(self):
        self.messages, self.refused, self.is_down = [], 0, False

    def url(self, service):
        """Slack's and Discord's name no host: `confine_apprise` points those here."""
        return {
            "slack": f"slack://T0000/B0000/{SECRET}",
            "discord": f"discord://{'1' * 18}/{SECRET}",
            "ntfy": f"ntfy://127.0.0.1:{self.port}/{SECRET}?mode=private",
        }[service]

    async def message(self, number):
        """Counting from 1."""
        await eventually(lambda: len(self.messages) >= number)
        return self.messages[number - 1]

    async def _take(self, request):
        if self.is_down:
            self.refused += 1
            return web.Response(status=503, text=f"{request.url} is down")
        service, payload = request.match_info.get("service", "ntfy"), await request.json()
        if service == "slack":
            (attachment,) = payload["attachments"]
            text, fits, answer = f"{attachment['title']}\n{attachment['text']}", True, web.Response(text="ok")
        elif service == "discord":
            text, fits, answer = payload["content"], len(payload["content"]) <= 2000, web.Response(status=204)
        else:
            text, fits = f"{payload['title']}\n{payload['message']}", len(payload["message"].encode()) <= 4096
            answer = web.json_response({"event": "message", "topic": payload["topic"]})
        if not fits or SECRET not in request.path + payload.get("topic", ""):
            return web.Response(status=400)
        self.messages.append(Posted(service, text, payload))
        return answer


@asynccontextmanager
async def open_chat():
    chat, app = Chat(), web.Application()
    app.add_routes([web.post("/", chat._take), web.post("/{service}/{secret:.*}", chat._take)])
    runner = web.AppRunner(app, access_log=None)
    await runner.setup()
    try:
        await web.TCPSite(runner, "127.0.0.1", 0).start()
        chat.port = runner.addresses[0][1]
        yield chat
    finally:
        await asyncio.shield(runner.cleanup())


def confine_apprise(monkeypatch, chat):
    """In this process, Apprise then posts to `chat`, and fails before it looks up or connects to anything else."""
    import urllib3.util.connection
    from apprise.plugins.discord import NotifyDiscord
    from apprise.plugins.slack import NotifySlack

    def connect(address, timeout=None, **_):
        assert address == ("127.0.0.1", chat.port), address
        return socket.create_connection(address, timeout)

    monkeypatch.setattr(urllib3.util.connection, "create_connection", connect)
    monkeypatch.setenv("no_proxy", "*")
    monkeypatch.setattr(NotifySlack, "webhook_url", f"http://127.0.0.1:{chat.port}/slack")
    monkeypatch.setattr(NotifyDiscord, "notify_url", f"http://127.0.0.1:{chat.port}/discord")
