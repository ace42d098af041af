"""Workers that are killed, frozen or in each other's way still land each card once."""

import signal
import subprocess
import sys
from contextlib import AsyncExitStack

import pytest

from tests.support import crew as crews
from tests.support.api import new_org
from tests.support.crew import bare_environment, crew_of
from tests.support.landing import LAND, Project, new_project
from tests.support.repositories import git
from tests.support.servers import WAKEBOARD
from tests.support.waiting import eventually
from wakeboard.client import accepted

# The real worker, which sends itself a signal just before or after one step of a landing.
INTERRUPTED_WORKER = """
import os, sys
from wakeboard.cli import main
from wakeboard.client.link import Link
from wakeboard.worker.landing import branch, rounds

number, moment, step = sys.argv[1:4]
del sys.argv[1:4]

def interrupt(owner, name):
    real = getattr(owner, name)
    async def interrupted(*arguments, **options):
        is_it = step == (arguments[1] if owner is Link else name)
        if is_it and moment == "before":
            stop()
        result = await real(*arguments, **options)
        if is_it and moment == "after":
            stop()
        return result
    setattr(owner, name, interrupted)

def stop():
    global step
    step = None
    os.kill(os.getpid(), int(number))

interrupt(Link, "mutate")
interrupt(rounds, "check_commit")
interrupt(branch.LandBranch, "advance")
main()
"""
REFUSED = 7
# It freezes just before it moves the branch. When it wakes it makes that move before all else, and exits.
FROZEN_WORKER = f"""
import asyncio, os, signal
from wakeboard.cli import main
from wakeboard.worker.landing.branch import LandBranch
from wakeboard.worker.worktrees import GitError

async def advance(*arguments, real=LandBranch.advance):
    os.kill(os.getpid(), signal.SIGSTOP)
    try:
        await real(*arguments)
    except GitError:
        os._exit({REFUSED})
    os._exit(1)

LandBranch.advance = lambda *arguments: asyncio.shield(advance(*arguments))
main()
"""
STEPS = [
    ("after", "claimLandingQueue"),
    ("after", "checkChanges"),
    ("after", "check_commit"),
    ("before", "reserveChanges"),
    ("after", "reserveChanges"),
    ("after", "advance"),
    ("after", "landChanges"),
    ("before", "sendBackChange"),
    ("after", "sendBackChange"),
]


@pytest.fixture
async def org(start_server):
    return await new_org(start_server(lease_seconds=2))


async def start_interrupted(crew, monkeypatch, number, moment, step):
    with monkeypatch.context() as patch:
        patch.setattr(crews, "WAKEBOARD", [sys.executable, "-c", INTERRUPTED_WORKER, str(int(number)), moment, step])
        return await crew.start_worker()


@pytest.fixture
async def machines(org, tmp_path):
    """Two workers' projects, each a clone of one bare repository."""
    origin = tmp_path / "origin.git"
    git(tmp_path, "clone", "--quiet", "--bare", new_project(tmp_path / "first"), origin)
    git(origin, "config", "core.logAllRefUpdates", "always")
    git(origin, "config", "receive.denyNonFastForwards", "true")
    async with AsyncExitStack() as stack:
        projects = []
        for name in ("north", "south"):
            (tmp_path / name).mkdir()
            git(tmp_path, "clone", "--quiet", origin, checkout := tmp_path / name / "clone")
            crew = await stack.enter_async_context(crew_of(org, tmp_path / name))
            projects.append(await Project(crew, checkout, origin=origin).apply())
        yield projects


async def test_a_worker_that_is_killed_at_each_step_loses_and_repeats_nothing(crew, tmp_path, monkeypatch):
    project, good, bad = await Project(crew, new_project(tmp_path / "project")).apply(), [], []
    for number, (moment, step) in enumerate(STEPS):
        good += [await project.hand_in({f"{name}{number}": "1"}) for name in "ab"]
        if (moment, step) == ("before", "sendBackChange"):
            bad.append(await project.hand_in({"bad": "1"}))
        worker = await start_interrupted(crew, monkeypatch, signal.SIGKILL, moment, step)
        assert await eventually(worker.poll) == -signal.SIGKILL

        on_branch = {each.card_id for each in project.history()} if project.positions() else set()
        statuses = await crew.client.changes.of(good + bad)
        assert {card_id for card_id, each in statuses.items() if each.status == "DONE"} <= on_branch, (moment, step)
    await crew.start_worker()
    await project.landed(*good)
    assert (await project.sent_back(bad[0])).sent_back.cause == "CHECK"
    await project.assert_sound(*good)


async def test_two_workers_that_share_a_remote_land_each_others_cards_once(machines):
    for project in machines:
        await project.crew.start_worker()
    cards = [await machines[number % 2].hand_in({f"f{number}": "1"}) for number in range(6)]
    bad = await machines[0].hand_in({"bad": "1"})
    cards += [await project.hand_in({project.crew.folder.name: "1"}) for project in machines]
    await machines[0].landed(*cards)
    await machines[0].sent_back(bad)
    await machines[0].assert_sound(*cards)
    assert machines[0].positions()[-1] in [git(each.checkout, "for-each-ref", "--format=%(objectname)", f"refs/heads/{LAND}") for each in machines]  # fmt: skip # noqa: E501


@pytest.mark.parametrize("step", ["reserveChanges", "advance"])
async def test_another_machine_finishes_for_a_worker_that_was_killed(machines, monkeypatch, step):
    north, south = machines
    cards = [await north.hand_in({name: "1"}) for name in "ab"]
    await eventually((await start_interrupted(north.crew, monkeypatch, signal.SIGKILL, "after", step)).poll)
    assert (await north.client.board.cancel(cards[0], "Too late")).code == "being_landed"
    await south.crew.start_worker()
    await south.landed(*cards)
    await south.assert_sound(*cards)


async def test_a_frozen_worker_cannot_move_the_branch_when_it_wakes(machines, monkeypatch):
    north, south = machines
    cards = [await north.hand_in({"a": "1"})]
    frozen = await start_interrupted(north.crew, monkeypatch, signal.SIGSTOP, "before", "advance")
    try:
        await north.change(cards[0], lambda change: change.reserved_as)
        cards.insert(0, await south.hand_in({"b": "1"}))
        taking_over = await south.crew.start_worker()
        await south.landed(*cards)
    finally:
        frozen.send_signal(signal.SIGCONT)
    taking_over.terminate()
    taking_over.wait()
    cards.append(await north.hand_in({"c": "1"}))
    await north.landed(*cards)
    await north.assert_sound(*cards)


async def cancel_behind_a_frozen_worker(project, monkeypatch, other_crew, change_to_base):
    """The worker freezes just before it moves the branch. A change to the base then makes the next let the card go."""
    card = await project.hand_in({"shared.txt": "the card's"})
    with monkeypatch.context() as patch:
        patch.setattr(crews, "WAKEBOARD", [sys.executable, "-c", FROZEN_WORKER])
        frozen = await project.crew.start_worker()
    try:
        await project.change(card, lambda change: change.reserved_as)
        project.commit_to_base(change_to_base)
        git(project.checkout, "push", "--quiet", project.origin, "main")
        await other_crew.start_worker()
        await project.change(card, lambda change: not change.reserved_as)
        accepted(await project.client.board.cancel(card, "Not needed"))
    finally:
        frozen.send_signal(signal.SIGCONT)
    assert await eventually(frozen.poll) == REFUSED


@pytest.mark.parametrize("change_to_base", [{"bad": "1"}, {"shared.txt": "mine"}], ids=["held", "sent back"])
async def test_a_frozen_worker_cannot_land_a_card_that_was_let_go(crew, tmp_path, monkeypatch, change_to_base):
    project = await Project(crew, new_project(tmp_path / "project")).apply()
    await cancel_behind_a_frozen_worker(project, monkeypatch, crew, change_to_base)
    assert project.positions() == []


async def test_a_frozen_worker_cannot_push_a_card_that_was_let_go(machines, monkeypatch):
    north, south = machines
    await cancel_behind_a_frozen_worker(north, monkeypatch, south.crew, {"shared.txt": "mine"})
    await north.assert_sound()


async def test_a_remote_that_refuses_holds_the_queue_and_frees_its_cards(machines):
    north, _ = machines
    card = await north.hand_in({"a": "1"})
    git(north.origin, "config", "receive.hideRefs", f"refs/heads/{LAND}")
    await north.crew.start_worker()
    queue = await north.held("GATEWAY_FAILED")
    assert ("git push failed" in queue.held.message, queue.cards[0].change.reserved_as) == (True, [])
    git(north.origin, "config", "--unset", "receive.hideRefs")
    await north.landed(card, await north.hand_in({"b": "1"}))


async def test_a_reset_forces_nothing_on_a_remote(machines):
    north, _ = machines
    await north.crew.start_worker()
    await north.landed(await north.hand_in({"unwanted": "1"}))
    command = [*WAKEBOARD, "land", "reset", north.crew.team_file, "--yes", "--data", north.crew.data_dir]
    kept_as = subprocess.check_output(command, env=bare_environment(north.crew.folder), text=True).split()[-1][:-1]
    await north.landed(await north.hand_in({"wanted": "1"}))
    assert (north.files(), north.files(kept_as)) == ({"wanted"}, {"unwanted"})
