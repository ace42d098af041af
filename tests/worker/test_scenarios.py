"""However a run ends, it leaves no stale lock and no process."""

import asyncio
import signal

import pytest

from tests.support import eventually, new_org
from tests.support.crew import crew_of, is_alive, python_runner, shell_runner
from wakeboard.client import accepted

# Holds a card titled "Hold" until a file named `fail` or `finish` appears. Finishes any other at once.
HOLDER = """
    sys.stdin.read()  # It comes once the guardian knows of this process.
    if accepted(client.board.claim(card_id)).title == "Hold":
        children = [subprocess.Popen(["sleep", "600"], start_new_session=own).pid for own in (False, True)]
        # A daemon: in another session, with its parent gone and nothing in its environment.
        daemon = subprocess.check_output("sleep 600 >/dev/null & echo $!", shell=True, env={}, start_new_session=True)
        Path("pids").write_text(" ".join(map(str, [os.getpid(), *children, int(daemon)])))
        while not Path("finish").exists():
            if Path("fail").exists():
                sys.exit(1)
            time.sleep(0.02)
    accepted(client.board.finish(card_id, "Done"))
"""


def holder(**options):
    return {"name": "holder", "runner": python_runner(HOLDER, **options)}


async def held(crew):
    """The held card's id, and the ids of its run's processes."""
    card_id = await crew.add("holder", "Hold")
    return card_id, await crew.pids("pids")


async def assert_no_stale_lock(crew, card_id, pids, stop_reason):
    next_id = await crew.add("holder", "Next")
    assert (await crew.card(card_id, "BLOCKED")).waiting.reason == "PARKED"
    assert (await crew.ended(card_id)).stop_reason == stop_reason
    how = "was stopped by admin" if stop_reason == "cancelled" else stop_reason
    assert how in [comment.body async for comment in crew.client.board.comments(card_id)][-1]
    await eventually(lambda: not any(map(is_alive, pids)))
    await crew.card(next_id, "DONE")


async def running_session(crew, card_id):
    return (await crew.client.board.card(card_id)).woken_session_id


async def test_cancel(crew):
    await crew.start(holder())
    card_id, pids = await held(crew)
    accepted(await crew.client.sessions.cancel(await running_session(crew, card_id)))
    await assert_no_stale_lock(crew, card_id, pids, "cancelled")


async def test_failure(crew):
    await crew.start(holder())
    card_id, pids = await held(crew)
    (crew.folder / "fail").touch()
    await assert_no_stale_lock(crew, card_id, pids, "exit_1")


async def test_timeout(crew):
    await crew.start(holder(timeout=8))
    await assert_no_stale_lock(crew, *await held(crew), "timeout")


@pytest.mark.parametrize(
    ("number", "stop_reason"), [(signal.SIGKILL, "lease_expired"), (signal.SIGTERM, "worker_stopped")]
)
async def test_the_worker_dies(start_server, tmp_path, number, stop_reason):
    async with crew_of(await new_org(start_server(lease_seconds=8, sweep_seconds=0.5)), tmp_path) as crew:
        worker = await crew.start(holder())
        card_id, pids = await held(crew)
        worker.send_signal(number)
        await eventually(lambda: not any(map(is_alive, pids)))
        await asyncio.to_thread(worker.wait)
        await crew.start_worker()
        await assert_no_stale_lock(crew, card_id, pids, stop_reason)


async def test_a_cancel_while_the_worker_is_offline_stops_the_run_when_it_is_back(start_server, tmp_path):
    server, other = start_server(), start_server()
    org = await new_org(server)
    async with crew_of(org.on(other), tmp_path) as crew:
        await crew.apply(holder())
        await crew.start_worker(WAKEBOARD_URL=server.url)
        card_id, pids = await held(crew)
        server.kill()
        accepted(await crew.client.sessions.cancel(await running_session(crew, card_id)))
        assert all(map(is_alive, pids))
        server.start()
        await assert_no_stale_lock(crew, card_id, pids, "cancelled")


async def test_a_run_that_ends_while_the_server_is_down_is_recorded_when_it_is_back(start_server, tmp_path):
    server = start_server()
    async with crew_of(await new_org(server), tmp_path) as crew:
        await crew.start(holder())
        card_id, pids = await held(crew)
        server.kill()
        (crew.folder / "fail").touch()
        await eventually(lambda: not any(map(is_alive, pids)))
        await asyncio.to_thread(server.start)
        await assert_no_stale_lock(crew, card_id, pids, "exit_1")
        assert (await crew.client.board.card(card_id)).wake_count == 1


async def test_a_run_that_passes_its_budget_midway_is_stopped(crew):
    code = """
        accepted(client.board.claim(card_id))
        Path("pid").write_text(str(os.getpid()))
        wait_for("spend")
        client.sessions.heartbeat(os.environ["WAKEBOARD_SESSION_ID"], Usage(tokens=150))
        time.sleep(600)
    """
    await crew.start({"name": "spender", "budget": {"tokens": 100}, "runner": python_runner(code)})
    first, second, third = [await crew.add("spender", title) for title in "ABC"]
    (pid,) = await crew.pids("pid")
    (crew.folder / "spend").touch()
    session = await crew.ended(first)
    assert (session.stop_reason, session.usage.tokens) == ("over_budget", 150)
    await eventually(lambda: not is_alive(pid))
    await crew.card(second, "BLOCKED")
    assert "budget" in [comment.body async for comment in crew.client.board.comments(second)][-1]
    assert (await crew.card(third, "TODO")).waiting.reason == "OVER_BUDGET"


async def test_a_session_held_back_by_its_budget_starts_once_there_is_more(crew):
    code = 'client.sessions.heartbeat(os.environ["WAKEBOARD_SESSION_ID"], Usage(tokens=int(sys.stdin.read())))'
    agent = {"name": "spender", "budget": {"tokens": 100}, "runner": python_runner(code)}
    await crew.apply(agent, {"name": "free", "runner": python_runner("")}, worker={"max_concurrent": 1})
    queue = [("spender", "150"), ("spender", "1"), ("free", "0")]
    _, held_back, last = [accepted(await crew.client.sessions.create(*each)).id for each in queue]
    await crew.start_worker()
    await crew.session_ended(last)
    assert (await crew.client.sessions.get(held_back)).status == "QUEUED"
    accepted(await crew.client.team.update("spender", budget=None))
    assert (await crew.session_ended(held_back)).status == "COMPLETED"


async def test_the_worker_outlasts_a_restart_of_the_database_and_of_redis(start_server, own_services, tmp_path):
    server = start_server(database_url=own_services.database_url, redis_url=own_services.redis_url)
    async with crew_of(await new_org(server), tmp_path) as crew:
        await crew.start(holder())
        card_id, pids = await held(crew)
        own_services.postgres.stop()
        own_services.redis.start()
        (crew.folder / "fail").touch()
        await eventually(lambda: not any(map(is_alive, pids)))
        own_services.postgres.start()
        await crew.ended(card_id)
        await assert_no_stale_lock(crew, card_id, pids, "exit_1")


async def test_two_workers_run_each_session_once(crew):
    agent = {"name": "echo", "runner": shell_runner("echo $WAKEBOARD_SESSION_ID >> runs", max_concurrent=4)}
    await crew.start(agent)
    await crew.start_worker()
    sessions = [accepted(await crew.client.sessions.create("echo", "Go")).id for _ in range(40)]
    assert {(await crew.session_ended(session_id)).status for session_id in sessions} == {"COMPLETED"}
    assert sorted((await crew.written("runs")).split()) == sorted(sessions)
