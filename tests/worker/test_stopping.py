"""A cancelled run's successor does not work beside it, though another worker is free to run it."""

import asyncio
import itertools
import signal

import pytest

from tests.support import eventually, new_org
from tests.support.crew import Crew, crew_of, python_runner, shell_runner
from wakeboard.client import AsyncClient, accepted
from wakeboard.team import load_team
from wakeboard.worker import Worker

STUBBORN = """
    import signal
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    Path("pid").write_text(str(os.getpid()))
    wait_for("never")
"""
# Its note is what the first run was doing when this one began.
SUCCESSOR = """
    import psutil
    try:
        found = psutil.Process(int(Path("../host-pid").read_text())).status()
    except psutil.NoSuchProcess:
        found = psutil.STATUS_ZOMBIE
    accepted(client.board.finish(card_id, {psutil.STATUS_ZOMBIE: "dead"}.get(found, found)))
"""


@pytest.mark.parametrize(("frozen", "lease", "found"), [(False, 600, "dead"), (True, 8, "stopped")])
async def test_a_run_that_ignores_sigterm_is_not_met_by_the_next(start_server, tmp_path, frozen, lease, found):
    async with crew_of(await new_org(start_server(lease_seconds=lease, sweep_seconds=0.5)), tmp_path) as crew:
        (elsewhere := tmp_path / "elsewhere").mkdir()
        other = Crew(crew.org, crew.client, elsewhere)
        other.workers = crew.workers
        worker = await crew.start({"name": "ann", "runner": python_runner(STUBBORN)})
        await other.start({"name": "bob", "runner": python_runner(SUCCESSOR, sandbox="none")})
        card_id = await crew.add("ann")
        (tmp_path / "host-pid").write_text(str(*await crew.pids("pid")))
        session_id = (await crew.client.board.card(card_id)).woken_session_id
        if frozen:
            worker.send_signal(signal.SIGSTOP)
        try:
            await crew.client.sessions.cancel(session_id)
            accepted(await crew.client.board.assign(card_id, "bob"))
            assert (await crew.card(card_id, "DONE")).note == found
        finally:
            worker.send_signal(signal.SIGCONT)


async def test_a_session_that_was_refused_starts_as_soon_as_it_is_announced_again(crew, monkeypatch):
    monkeypatch.setattr("wakeboard.worker.worker.backoff", lambda *_: itertools.repeat(600))
    sessions = crew.client.sessions
    await crew.apply({"name": "ann"}, {"name": "bob", "runner": shell_runner("until [ -e go ]; do sleep 0.05; done")})
    worker = Worker(crew.client, crew.org.token, load_team(crew.team_file), crew.data_dir)
    working = asyncio.create_task(worker.run())
    try:
        accepted(await sessions.create("bob", "Take the only slot"))
        await eventually(lambda: worker.runs)
        card_id = await crew.add(None)
        # Started by hand, since a run that was woken on the card would hold its successor back from the start.
        first = accepted(await sessions.create("ann", "Take the card, and hand it on")).id
        async with AsyncClient(crew.org.url, accepted(await sessions.start(first)).token) as ann:
            accepted(await ann.board.update(card_id, "DOING"))
            accepted(await ann.board.update(card_id, "TODO"))
            accepted(await ann.board.assign(card_id, "bob"))
        second = (await crew.client.board.card(card_id)).woken_session_id
        await eventually(lambda: second in worker._tasks)
        accepted(await sessions.cancel(first))
        behind = accepted(await sessions.create("bob", "Take the slot after that refusal"))
        (crew.folder / "go").touch()
        await crew.session_ended(behind.id)
        assert (await sessions.get(second)).status == "QUEUED"

        await sessions.end(first)
        assert (await crew.session_ended(second)).stop_reason == "end_turn"
    finally:
        working.cancel()
        await asyncio.wait([working])
