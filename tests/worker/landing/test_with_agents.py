"""The queue together with the worktrees: scripted agents that only edit files."""

import pytest

from tests.support.crew import python_runner
from tests.support.landing import LAND, Project, new_project
from tests.support.repositories import git
from wakeboard.client import accepted

# It runs the first line of the card's brief on its first wake, and the second on later ones.
CODER = """
    card = accepted(client.board.claim(card_id))
    first, *again = card.body.splitlines()
    script = "sed -i '/^[<=>]\\\\{7\\\\}/d' shared.txt" if card.title.startswith("Resolve") else first
    subprocess.check_call(again[0] if again and card.wake_count > 1 else script, shell=True)
    accepted(client.gates.submit(card_id, "Made", [], 1) if card.gate else client.board.finish(card_id, "Made"))
"""
REVIEWER = "accepted(client.gates.review(card_id, client.board.card(card_id).gate.revision, 'PASS'))"
KEEP_BOTH = "sed -i '/^[<=>]\\{7\\}/d' shared.txt"


@pytest.fixture
def start(crew, tmp_path):
    async def start(*others, **sections):
        project = Project(crew, new_project(tmp_path / "project"))
        coder = {"name": "coder", "runner": python_runner(CODER, cwd="project", workspace="git-worktree")}
        await project.apply(coder, *others, **sections)
        await crew.start_worker()
        return project

    return start


def shared_lines(project):
    return sorted(git(project.checkout, "show", f"{LAND}:shared.txt").split())


async def test_cards_get_through_a_conflict_and_a_failed_check_and_a_dependent_starts_from_both(start, crew):
    project = await start()
    git(project.checkout, "switch", "--quiet", "--create", LAND)  # This holds the queue until all four are in it.
    briefs = [
        "echo one > shared.txt",
        f"echo two > shared.txt\n{KEEP_BOTH}",
        "touch left",
        "touch right\nmv right fixed",
    ]
    cards = [await crew.add("coder", body=brief) for brief in briefs]
    last = await crew.add("coder", body="test -e left && test -e fixed && cp shared.txt seen", blocked_by=cards)
    await project.change(cards[-1], lambda change: change and change.state == "QUEUED")
    git(project.checkout, "switch", "--quiet", "main")

    await project.landed(*cards, last)
    assert (shared_lines(project), project.files()) == (["one", "two"], {"left", "fixed", "seen"})
    assert git(project.checkout, "diff", f"{LAND}:seen", f"{LAND}:shared.txt") == ""
    await project.assert_sound(*cards, last)


async def test_an_agent_resolves_the_base_on_the_mending_card(start, crew):
    project = await start()
    await project.landed(first := await crew.add("coder", body="echo landed > shared.txt"))
    project.commit_to_base({"shared.txt": "mine\n", "also": "1"})
    waiting = await crew.add("coder", body="touch a")
    mending = (await project.held("BASE_CONFLICTS")).mending_card_id
    accepted(await crew.client.board.assign(mending, "coder"))
    await project.landed(mending, waiting)
    assert (shared_lines(project), project.files()) == (["landed", "mine"], {"a", "also"})
    await project.assert_sound(first, mending, waiting)
    git(project.checkout, "merge", "--quiet", "--ff-only", LAND)


async def test_a_landed_card_that_is_reopened_lands_only_its_new_work(start, crew):
    project = await start()
    await project.landed(card := await crew.add("coder", body="touch a b\ntouch c"))
    await project.landed(await crew.add("coder", body="rm a"))
    accepted(await crew.client.board.edit(card, status="TODO"))
    await project.landed(card)
    assert project.files() == {"b", "c"}


async def test_a_card_with_a_branch_from_before_the_upgrade_is_not_done_without_landing(crew, tmp_path):
    project = Project(crew, new_project(tmp_path / "project"))
    await project.apply({"name": "coder", "runner": python_runner(CODER, cwd="project", workspace="git-worktree")})
    card = await crew.add(None, body="true")
    old = project.checkout / ".wakeboard/worktrees" / card
    git(project.checkout, "worktree", "add", "--quiet", "-b", f"wakeboard/{card}", old)
    (old / "earlier").touch()
    await crew.start_worker()
    await project.change(card, lambda change: change)
    assert (await crew.client.board.finish(card, "Looks good")).code == "uncommitted_work"

    accepted(await crew.client.board.assign(card, "coder"))
    await project.landed(card)
    assert project.files() == {"earlier"}


async def test_a_gated_card_lands_after_its_one_review(start, crew):
    reviewer = {"name": "reviewer", "runner": python_runner(REVIEWER)}
    project = await start(reviewer, gates={"reviewers": ["reviewer"], "reviews": 1})
    card = await crew.add(None, body="mkdir src; touch src/a outside\nrm outside")
    accepted(await crew.client.gates.plan(card, "It exists.", "coder", scope=["src"]))
    gate = (await crew.card(card, "DONE")).gate
    assert (gate.revision, gate.paths, len(gate.reviews), project.files()) == (2, ["src/a"], 1, {"src"})
