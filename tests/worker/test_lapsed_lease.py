"""Once a lease may have lapsed the card can be someone else's, so its run must not go on working."""

import asyncio
import signal

import psutil
import pytest

from tests.faults.proxy import Proxy
from tests.support import eventually, new_org
from tests.support.crew import crew_of, is_alive, shell_runner
from tests.support.repositories import git, new_repository
from tests.worker.test_scenarios import held, holder


def stopped(pids):
    return [psutil.Process(pid).status() == psutil.STATUS_STOPPED for pid in pids]


@pytest.mark.parametrize(("fault", "sandbox"), [("frozen", "private"), ("cut off", "private"), ("frozen", "none")])
async def test_a_run_does_no_work_once_its_lease_has_lapsed(start_server, tmp_path, fault, sandbox):
    server = start_server(lease_seconds=8, sweep_seconds=0.5)
    async with crew_of(await new_org(server), tmp_path) as crew, Proxy("to the server", server.port) as link:
        await crew.apply(holder(sandbox=sandbox))
        worker = await crew.start_worker(WAKEBOARD_URL=link.url)
        card_id, pids = await held(crew)
        worker.send_signal(signal.SIGSTOP) if fault == "frozen" else link.stall()
        try:
            assert (await crew.ended(card_id)).stop_reason == "lease_expired"
            await eventually(lambda: all(stopped(pids)), timeout=20)
        finally:
            worker.send_signal(signal.SIGCONT)
            link.resume()
        await eventually(lambda: not any(map(is_alive, pids)))


async def test_a_run_that_was_paused_for_an_outage_goes_on_after_it(start_server, tmp_path):
    server = start_server(lease_seconds=8, sweep_seconds=0.5)
    async with crew_of(await new_org(server), tmp_path) as crew:
        await crew.start(holder())
        card_id, pids = await held(crew)
        server.kill()
        await eventually(lambda: all(stopped(pids)), timeout=30)
        await asyncio.to_thread(server.start)
        await eventually(lambda: not any(stopped(pids)))
        (crew.folder / "finish").touch()
        assert (await crew.ended(card_id)).stop_reason == "end_turn"
        assert (await crew.card(card_id, "DONE")).wake_count == 1


async def test_a_worker_that_comes_back_too_late_commits_nothing_in_the_worktree(start_server, tmp_path):
    server, repository = start_server(lease_seconds=8, sweep_seconds=0.5), new_repository(tmp_path / "repo")
    runner = shell_runner(
        f"echo half > work.txt; pwd > {tmp_path}/tree; sleep 600", cwd="repo", workspace="git-worktree"
    )
    async with crew_of(await new_org(server), tmp_path) as crew:
        worker = await crew.start({"name": "coder", "runner": runner})
        card_id = await crew.add("coder")
        tree = (await crew.written("tree")).strip()
        worker.send_signal(signal.SIGSTOP)
        try:
            session = await crew.ended(card_id)
        finally:
            worker.send_signal(signal.SIGCONT)
        await eventually(lambda: "The run ended" in (crew.data_dir / f"logs/{session.id}.log").read_text())
    assert git(tree, "status", "--porcelain") == "?? work.txt"
    assert git(repository, "rev-parse", f"wakeboard/{card_id}") == git(repository, "rev-parse", "HEAD")
