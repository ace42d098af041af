"""A real worker's queue, on real repositories."""

import subprocess

import pytest

from tests.support.crew import bare_environment, crew_of
from tests.support.landing import CHECK, LAND, Project, commit_files, new_project
from tests.support.repositories import git
from tests.support.servers import WAKEBOARD
from tests.support.waiting import eventually
from wakeboard.client import accepted

# These keep their state in the package cache, which is the one place where a check can write and the test can look.
COUNTING = f"echo >> $XDG_CACHE_HOME/checks; {CHECK}"
WAITING = f"touch $XDG_CACHE_HOME/begun; until test -e $XDG_CACHE_HOME/go; do sleep 0.02; done; {CHECK}"


@pytest.fixture
def make(crew, tmp_path):
    return lambda **settings: Project(crew, new_project(tmp_path / "project"), **settings).apply()


async def in_cache(project, name):
    return (await eventually(lambda: list(project.crew.data_dir.glob(f"worktrees/*/cache/{name}"))))[0]


async def checks_run(project):
    return len((await in_cache(project, "checks")).read_text())


def reset(project):
    crew = project.crew
    command = [*WAKEBOARD, "land", "reset", crew.team_file, "--yes", "--data", crew.data_dir]
    return subprocess.run(command, env=bare_environment(crew.folder), capture_output=True, text=True)


async def test_waiting_cards_land_on_the_newest_base_with_one_check_and_a_commit_each(make, crew):
    project = await make(check=COUNTING)
    first, second = await project.hand_in({"a": "1"}), await project.hand_in({"b": "1"})
    urgent = await project.hand_in({"c": "1"}, priority=1)
    project.commit_to_base({"mine": "1"})
    main = git(project.checkout, "rev-parse", "main")
    await crew.start_worker()
    await project.landed(first, second, urgent)

    assert [each.card_id for each in project.history()] == [urgent, first, second]
    assert (project.files(), await checks_run(project), len(project.positions())) == ({"a", "b", "c", "mine"}, 1, 1)
    assert (
        git(project.checkout, "log", "-1", "--format=%an: %B", LAND)
        == f"coder: b\n\nFinished\n\nWakeboard-Card: {second}"
    )
    change = await crew.client.changes.diff(first)
    assert (change.state, change.check.passed, change.check.output) == ("LANDED", True, "checking")
    assert (git(project.checkout, "rev-parse", "HEAD"), git(project.checkout, "status", "--porcelain")) == (main, "")

    project.commit_to_base({"later": "1"})
    await project.landed(last := await project.hand_in({"d": "1"}, on=main))
    assert project.files() == {"a", "b", "c", "d", "mine", "later"}
    await project.assert_sound(first, second, urgent, last)


@pytest.mark.parametrize("at", [0, 4, 7])
async def test_a_stack_is_split_to_find_the_card_at_fault(make, crew, at):
    project = await make(check=COUNTING)
    cards = [await project.hand_in({"bad" if number == at else f"f{number}": "1"}) for number in range(8)]
    bad = cards.pop(at)
    await crew.start_worker()
    await project.landed(*cards)
    change = await project.sent_back(bad)
    assert (change.sent_back.cause, change.check.passed) == ("CHECK", False)
    assert "exited with status 1" in change.check.output
    assert await checks_run(project) <= 7
    await project.assert_sound(*cards)


async def test_cards_that_conflict_or_fail_together_are_sent_back_once_the_other_has_landed(make, crew):
    project = await make()
    names = [{"shared.txt": "one"}, {"shared.txt": "two"}, {"left": "1"}, {"right": "1"}]
    one, two, left, right = [await project.hand_in(files) for files in names]
    await crew.start_worker()
    conflict = (await project.sent_back(two)).sent_back
    assert (conflict.cause, conflict.paths) == ("CONFLICT", ["shared.txt"])
    assert (await crew.client.board.card(one)).status == "DONE"
    assert (await project.sent_back(right)).sent_back.cause == "CHECK"

    await project.hand_in({"right": "1", "left": None}, right)
    await project.hand_in({"shared.txt": "one and two"}, two)
    await project.landed(two, right)
    assert (git(project.checkout, "show", f"{LAND}:shared.txt"), project.files()) == ("one and two", {"right"})
    await project.assert_sound(one, two, left, right)


async def test_one_failure_blames_nobody(make, crew):
    project = await make(check="test -e $XDG_CACHE_HOME/failed || { touch $XDG_CACHE_HOME/failed; false; }")
    card = await project.hand_in({"a": "1"})
    await crew.start_worker()
    await project.landed(card)
    assert (await crew.client.board.card(card)).wake_count == 1


async def test_a_card_that_is_withdrawn_during_the_check_does_not_land(make, crew):
    project = await make(check=WAITING)
    cancelled, replied, kept = [await project.hand_in({name: "1"}) for name in "abc"]
    await crew.start_worker()
    begun = await in_cache(project, "begun")
    assert (await crew.client.changes.get(kept)).state == "CHECKING"
    accepted(await crew.client.board.cancel(cancelled, "Not needed"))
    accepted(await crew.client.replies.send(replied, "Use tabs."))
    begun.with_name("go").touch()
    await project.landed(kept)
    assert project.files() == {"c"}


async def test_a_branch_that_fails_by_itself_blames_no_card_and_is_mended_by_one(make, crew):
    project = await make()
    waiting = await project.hand_in({"a": "1"})
    project.commit_to_base({"bad": "1"})
    await crew.start_worker()
    mending = (await project.held("CHECK_FAILS")).mending_card_id
    assert (await crew.client.board.card(waiting)).waiting.reason == "LANDING"

    accepted(await crew.client.board.assign(mending, "coder"))
    await project.hand_in({"no cure": "1"}, mending)
    assert (await project.sent_back(mending)).sent_back.cause == "CHECK"
    await project.hand_in({"bad": None}, mending)
    await project.landed(mending, waiting)
    assert (await project.held(None)).mending_card_id is None
    assert len([card async for card in crew.client.board.cards()]) == 2
    await project.assert_sound(mending, waiting)


async def test_a_hold_ends_when_the_user_mends_the_base(make, crew):
    project = await make()
    project.commit_to_base({"bad": "1"})
    waiting = await project.hand_in({"a": "1"})
    await crew.start_worker()
    mending = (await project.held("CHECK_FAILS")).mending_card_id
    project.commit_to_base({"bad": None})
    await project.landed(waiting)
    assert (await crew.client.board.card(mending)).outcome == "CANCELLED"


async def test_a_card_that_resolves_the_base_lands_as_a_merge(make, crew):
    project = await make()
    await crew.start_worker()
    await project.landed(first := await project.hand_in({"shared.txt": "landed"}))
    landed = project.positions()[-1]
    project.commit_to_base({"shared.txt": "mine"})
    main = git(project.checkout, "rev-parse", "main")
    waiting = await project.hand_in({"a": "1"}, on=landed)
    queue = await project.held("BASE_CONFLICTS")
    assert '"shared.txt"' in queue.held.message

    accepted(await crew.client.board.assign(queue.mending_card_id, "coder"))
    await project.hand_in({"shared.txt": "both"}, queue.mending_card_id)
    await project.landed(queue.mending_card_id, waiting)
    merge = (await crew.client.changes.get(queue.mending_card_id)).landed_as
    assert git(project.checkout, "log", "-1", "--format=%P", merge).split() == [landed, main]
    assert git(project.checkout, "show", f"{LAND}:shared.txt") == "both"
    await project.assert_sound(first, queue.mending_card_id, waiting)


async def test_cards_go_on_landing_after_the_user_has_squashed_the_branch(make, crew):
    project = await make()
    await crew.start_worker()
    await project.landed(await project.hand_in({"shared.txt": "first", "a": "1"}))
    git(project.checkout, "merge", "--squash", "--quiet", LAND)
    git(project.checkout, "commit", "--quiet", "--message", "The night's work")
    project.commit_to_base({"a": "edited"})
    await project.landed(await project.hand_in({"shared.txt": "second"}, on=project.positions()[-1]))
    assert [git(project.checkout, "show", f"{LAND}:{name}") for name in ("a", "shared.txt")] == ["edited", "second"]


async def test_a_reset_keeps_the_old_tip_and_a_later_card_brings_only_its_own_work(make, crew):
    project = await make()
    await crew.start_worker()
    await project.landed(await project.hand_in({"unwanted": "1"}))
    old = project.positions()[-1]
    git(project.checkout, "switch", "--quiet", LAND)
    assert "is checked out" in reset(project).stderr
    git(project.checkout, "switch", "--quiet", "main")

    kept_as = reset(project).stdout.split()[-1].rstrip(".")
    assert (git(project.checkout, "rev-parse", kept_as), project.files()) == (old, set())
    await project.landed(await project.hand_in({"wanted": "1"}, on=old))
    assert project.files() == {"wanted"}


async def test_a_branch_that_is_checked_out_is_not_moved(make, crew):
    project = await make(check=WAITING)
    git(project.checkout, "branch", LAND)
    card = await project.hand_in({"a": "1"})
    await crew.start_worker()
    begun = await in_cache(project, "begun")
    git(project.checkout, "switch", "--quiet", LAND)
    begun.with_name("go").touch()
    queue = await project.held("CHECKED_OUT")
    assert (project.files(), queue.mending_card_id, queue.cards[0].change.reserved_as) == (set(), None, [])
    git(project.checkout, "switch", "--quiet", "main")
    await project.landed(card)
    await project.held(None)


async def test_a_card_that_changes_the_team_file_waits_for_a_person(org, tmp_path):
    checkout = new_project(tmp_path / "project")
    async with crew_of(org, tmp_path) as crew:
        crew.team_file = checkout / "team.toml"
        project = await Project(crew, checkout).apply()
        guarded, other = await project.hand_in({"team.toml": "# Anything goes"}), await project.hand_in({"a": "1"})
        await crew.start_worker()
        await project.landed(other)
        change = await crew.client.changes.get(guarded)
        assert (change.state, project.files()) == ("APPROVAL", {"a"})
        accepted(await crew.client.changes.approve(guarded, change.head))
        await project.landed(guarded)


async def test_a_commit_that_cannot_be_found_is_sent_back(make, crew):
    project = await make()
    card = await project.hand_in({"a": "1"})
    git(project.checkout, "branch", "--quiet", "-D", f"wakeboard/{card}")
    git(project.checkout, "prune", "--expire=now")
    await crew.start_worker()
    assert (await project.sent_back(card)).sent_back.cause == "MISSING"


async def test_a_commit_that_the_user_makes_on_the_branch_during_a_check_is_kept(make, crew):
    project = await make(check=WAITING)
    git(project.checkout, "branch", LAND)
    card = await project.hand_in({"a": "1"})
    await crew.start_worker()
    begun = await in_cache(project, "begun")
    git(project.checkout, "branch", "--force", LAND, commit_files(project.checkout, LAND, {"mine": "1"}))
    begun.with_name("go").touch()
    await project.landed(card)
    assert project.files() == {"a", "mine"}
    await project.assert_sound(card)
