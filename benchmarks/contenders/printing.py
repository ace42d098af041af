"""Runs of a real worker that print what a row gives them. Each is a `cat` of a pipe of its own."""

import asyncio
import json
import os
from collections.abc import AsyncIterator, Callable
from contextlib import AbstractAsyncContextManager, AsyncExitStack, asynccontextmanager
from typing import Any, NamedTuple

import msgspec

from benchmarks.contenders.sessions import CREATE
from benchmarks.contenders.wakeboard import COMMAND, Wakeboard
from benchmarks.harness.checks import WrongAnswer
from benchmarks.harness.processes import Program
from benchmarks.harness.websocket import Subscriber

FOLLOW = """subscription ($id: ID!) {
  sessionOutput(sessionId: $id) { cursor ended entries { number kind text tool at omittedBefore } }
}"""
Batch = dict[str, Any]


class Printer(NamedTuple):
    session_id: str
    pipe: int


def worker_of(server: Wakeboard, agent: str, script: str, runs: int) -> AbstractAsyncContextManager[Program]:
    return worker_with(server, agent, f'kind = "command", argv = {json.dumps(["sh", "-c", script])}', runs)


@asynccontextmanager
async def worker_with(server: Wakeboard, agent: str, settings: str, runs: int) -> AsyncIterator[Program]:
    runner = f"{{ {settings}, max_concurrent = {runs} }}"
    team = server.home / f"{agent}.toml"
    team.write_text(f'[worker]\nmax_concurrent = {runs}\n[[agents]]\nname = "{agent}"\nrunner = {runner}\n')
    env = {"WAKEBOARD_URL": server.url, "WAKEBOARD_TOKEN": server.token}
    worker = Program([*COMMAND, "worker", team, f"--data={server.home / agent}"], server.home, env, "worker.log")
    try:
        yield worker
    finally:
        await worker.stop()


@asynccontextmanager
async def printers(server: Wakeboard, agent: str, count: int) -> AsyncIterator[list[Printer]]:
    """Once all have started."""
    async with AsyncExitStack() as stack:
        worker = await stack.enter_async_context(worker_of(server, agent, 'exec cat "$(cat)"', count))
        sessions = {}
        async with server.connections(1) as (connection,):
            for number in range(count):
                os.mkfifo(path := server.home / f"{agent}-{number}.pipe")
                created = await server.mutate(connection, CREATE, agent=agent, message=str(path))
                sessions[created["session"]["id"]] = path
        found: list[Printer] = []
        for session_id, path in sessions.items():
            while True:
                try:
                    found.append(Printer(session_id, os.open(path, os.O_WRONLY | os.O_NONBLOCK)))
                    break
                except OSError:  # Its `cat` has not opened it yet.
                    worker.check_alive()
                    await asyncio.sleep(0.05)
            stack.callback(os.close, found[-1].pipe)
        yield found


@asynccontextmanager
async def following(server: Wakeboard, session_id: str, receive: Callable[[Batch], None]) -> AsyncIterator[None]:
    """Hands each batch to `receive`. Whatever goes wrong ends the block with that error."""
    failure: asyncio.Future[None] = asyncio.Future()

    def on_message(data: bytes) -> None:
        match msgspec.json.decode(data):
            case {"type": "next", "payload": {"data": {"sessionOutput": batch}}}:
                receive(batch)
            case {"type": "ping"}:
                subscriber.pong()
            case {"type": kind} if kind != "complete":
                raise WrongAnswer(f"{data[:300]!r}")

    async def watch() -> None:
        await failure

    subscriber = Subscriber(on_message, failure.set_exception)
    async with asyncio.TaskGroup() as tasks:
        watching = tasks.create_task(watch())
        try:
            await subscriber.subscribe(server.port, server.headers, FOLLOW, {"id": session_id})
            yield
        finally:
            subscriber.close()
            watching.cancel()
