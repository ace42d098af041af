"""The pull request that follows the `land` branch, and its reviews and checks, on real repositories."""

import re
from types import SimpleNamespace

import pytest

from tests.support.github import TOKEN, Trouble
from tests.support.github.syncing import Syncing, cards_of, said_on
from tests.support.landing import LAND, Project, commit_files, new_project
from tests.support.repositories import git
from tests.support.waiting import eventually
from tests.support.worktrees import opened_repository
from wakeboard.client import accepted
from wakeboard.team import load_team
from wakeboard.worker.landing.branch import LandBranch
from wakeboard.worker.worktrees.merging import starting_point


@pytest.fixture
async def project(crew, github, tmp_path):
    checkout, github.origin = new_project(tmp_path / "project"), tmp_path / "origin.git"
    git(tmp_path, "clone", "--quiet", "--bare", checkout, github.origin)
    git(checkout, "remote", "add", "origin", github.origin)
    return await Project(crew, checkout, origin=github.origin, pull_request=True).apply(github=github.table(poll=1))


@pytest.fixture
def repository(project, crew):
    with opened_repository(project.checkout, crew.data_dir, sandbox="none", **project.settings) as opened:
        yield opened


@pytest.fixture
async def sync(crew, repository):
    async with Syncing(crew.client) as syncing:
        await syncing.restart(load_team(crew.team_file), SimpleNamespace(at=lambda _: repository))
        yield syncing


@pytest.fixture
def land(repository, sync):
    """Add a card's commit where the queue would, and poll. The last test has the queue itself."""

    async def land(title):
        await repository.fetch()
        start, checkout = (await starting_point(repository, *await repository.tips())).commit, repository.checkout
        tree = commit_files(checkout, start, {title: title}) + "^{tree}"
        commit = git(checkout, "commit-tree", "-p", start, "-m", title, "-m", "Wakeboard-Card: crd_1", tree)
        await repository.push(commit, LAND)
        await sync.poll()
        return commit

    return land


def listed(github):
    """The titles of the cards in each open pull request."""
    return [re.findall(r"^- \w+ `(.*)`$", pull["body"], re.MULTILINE) for pull in github.open_pulls()]


async def test_one_pull_request_lists_the_cards_and_keeps_what_people_add(sync, github, land):
    await sync.poll()
    assert listed(github) == []
    github.troubles = [Trouble(None, "POST pulls", carried_out=True)]
    await land("one")
    await sync.restart()
    github.pulls[1]["body"] = f"Mine.\r\n{github.pulls[1]['body']}"
    await land("two")
    assert listed(github) == [["one", "two"]] and github.pulls[1]["body"].startswith("Mine.")
    await sync.poll()
    github.requests.clear()
    await sync.poll()
    assert [request.status for request in github.requests] == [304] * 7


@pytest.mark.parametrize("then", ["nothing", "delete the branch", "edit the same file"])
@pytest.mark.parametrize("squash", [False, True])
async def test_after_a_merge_the_next_one_has_only_the_new_cards(sync, github, land, project, repository, squash, then):
    await land("one")
    await land("two")
    github.merge_pull(1, squash=squash)
    if then == "delete the branch":
        git(project.checkout, "branch", LAND, github.tip(LAND))  # The queue keeps a local one.
        git(github.origin, "branch", "-D", LAND)
    elif then == "edit the same file":
        await repository.fetch()
        await repository.push(commit_files(project.checkout, github.tip("main"), {"one": "edited"}), "main")
    await sync.poll()
    assert listed(github) == []
    await land("three")
    assert (listed(github), await sync.problems()) == ([["three"]], [])


async def test_a_card_that_landed_just_after_the_squashed_head_gets_the_next_one(sync, github, land):
    first = await land("one")
    second = await land("two")
    git(github.origin, "update-ref", f"refs/heads/{LAND}", first)
    github.merge_pull(1, squash=True)
    git(github.origin, "update-ref", f"refs/heads/{LAND}", second)
    await sync.poll()
    assert listed(github) == [["two"]]
    await land("three")
    assert listed(github) == [["two", "three"]]


async def test_one_that_a_person_closed_stays_closed_until_more_lands(sync, github, land):
    await land("one")
    github.close_pull(1)
    await sync.restart()
    await sync.poll()
    assert listed(github) == []
    await land("two")
    assert listed(github) == [["one", "two"]]


async def test_a_reset_closes_it_and_its_cards_are_not_listed_again(sync, github, land, repository):
    await land("one")
    await LandBranch(repository).reset()
    await sync.poll()
    assert listed(github) == []
    await land("two")
    assert listed(github) == [["two"]]


async def test_a_remote_that_is_another_repository_is_listed(sync, github, land, tmp_path):
    github.origin = new_project(tmp_path / "another")
    await land("one")
    assert "Check that the remote origin is that repository" in (await sync.problems())[0]


async def test_a_review_that_requests_changes_becomes_one_card_whose_result_is_a_comment(sync, github, land):
    await land("one")
    github.review(1, "CHANGES_REQUESTED", "Withdrawn", by="maintainer")
    github.review(1, "APPROVED", by="maintainer")
    github.review(1, "COMMENTED", "Nice")
    github.review(1, "CHANGES_REQUESTED", "Rename it.", lines=[("one", 1, "Here.")])
    untrusted = github.review(1, "CHANGES_REQUESTED", "UNTRUSTED", by="member")
    for _ in range(2):
        await sync.restart()
        await sync.poll()
    (card,), (problem,) = await cards_of(sync.client), await sync.problems()
    assert card.assignee == "boss" and "Rename it.\n\nOn one, line 1:\n\nHere." in card.body
    assert untrusted["html_url"] in problem and await said_on(sync.client, card) == []

    untrusted["state"] = "DISMISSED"
    accepted(await sync.client.board.finish(card.id, "Renamed."))
    await sync.poll()
    assert (len(github.ours(1)), github.issues[1]["state"], await sync.problems()) == (1, "open", [])
    assert [each.status for each in await cards_of(sync.client)] == ["DONE"]


async def test_failed_checks_share_a_card_that_is_sent_back_only_so_often(sync, github, land):
    head = await land("one")
    github.finish_check(head, "lint", "success")
    github.finish_check(head, "stopped", "cancelled")
    await sync.poll()
    assert await cards_of(sync.client) == []
    github.finish_check(head, "tests", "failure")
    await sync.poll()
    github.set_status(head, "elsewhere", "error")
    await sync.poll()
    await sync.poll()
    (card,) = await cards_of(sync.client)
    ((later, _),) = await said_on(sync.client, card)
    assert card.assignee == "boss" and "- tests" in card.body and "printed" not in card.body and "elsewhere" in later

    async def status_after(title, conclusion):
        await sync.client.board.finish(card.id, "Tried.")
        await sync.poll()
        github.finish_check(await land(title), "tests", conclusion)
        await sync.poll()
        (same,) = await cards_of(sync.client)
        return same.status

    assert [await status_after(title, "failure") for title in "abc"] == ["TODO", "TODO", "DONE"]
    assert "after 3 attempts" in (await sync.problems())[0]
    assert (await status_after("d", "success"), await sync.problems()) == ("DONE", [])
    assert await status_after("e", "timed_out") == "TODO"


async def test_a_token_that_may_not_read_checks_is_listed_and_holds_up_no_review(sync, github, land):
    await land("one")
    github.review(1, "CHANGES_REQUESTED", "Rename it.")
    github.troubles = [Trouble(403, "check-runs", "Resource not accessible by personal access token")]
    await sync.poll()
    (problem,) = await sync.problems()
    assert "use a classic one" in problem and len(await cards_of(sync.client)) == 1


async def test_an_issue_for_which_nothing_landed_stays_open(sync, github):
    github.open_issue("Export")
    await sync.poll()
    accepted(await sync.client.board.finish((await cards_of(sync.client))[0].id, "It is done, I say."))
    await sync.poll()
    assert "nothing has landed" in github.ours(1)[0] and github.issues[1]["state"] == "open"


async def test_an_issue_closes_once_a_real_queue_has_landed_its_work(project, github, crew):
    project.settings["approve"] = True
    await project.apply(github=github.table(poll=1))
    github.open_issue("Export")
    await crew.start_worker(GITHUB_TOKEN=TOKEN)
    (goal,) = await eventually(lambda: cards_of(crew.client))
    part = await crew.add("coder", "Fixes #7 for @everyone", parent_id=goal.id)
    await project.hand_in({"a": "1"}, part)
    accepted(await crew.client.board.finish(goal.id, "Handed out"))
    github.requests.clear()
    await eventually(lambda: [request.path for request in github.requests].count("issues") >= 2)
    assert github.writes() == []

    accepted(await crew.client.changes.approve(part, (await crew.client.changes.get(part)).head))
    await eventually(lambda: github.issues[1]["state"] == "closed" and listed(github))
    assert f"Landed as {github.tip(LAND)}" in github.ours(1)[0]
    for text in (github.open_pulls()[0]["body"], git(github.origin, "log", "-1", "--format=%B", LAND)):
        assert "everyone" in text and not re.search(r"#\d|@\w", text)
