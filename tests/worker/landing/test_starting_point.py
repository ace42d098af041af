"""The newest base merged with the landing branch, on real repositories."""

import pytest

from tests.support.repositories import git, new_repository
from tests.support.worktrees import opened_repository
from wakeboard.worker.worktrees.merging import Conflicted, starting_point
from wakeboard.worker.worktrees.queue_names import queue_name

LINES = "".join(f"line {number}\n" for number in range(20))


class Project:
    def __init__(self, checkout, repository):
        self.checkout, self.repository = checkout, repository

    def commit(self, branch, **files):
        """A file's text is None to delete it."""
        git(self.checkout, "switch", "--quiet", branch)
        for name, text in files.items():
            (self.checkout / name).unlink() if text is None else (self.checkout / name).write_text(text)
        git(self.checkout, "add", "--all")
        git(self.checkout, "commit", "--quiet", "--message", "Change")
        git(self.checkout, "switch", "--quiet", "main")

    def squash(self):
        git(self.checkout, "merge", "--squash", "--quiet", "landed")
        git(self.checkout, "commit", "--quiet", "--message", "Squash")

    async def start(self):
        return await starting_point(self.repository, *await self.repository.tips())

    async def merge_base(self):
        """As a landing does. Returns the files that the branch then has."""
        git(self.checkout, "branch", "--force", "landed", (await self.start()).commit)
        names = git(self.checkout, "ls-tree", "--name-only", "landed").split()
        return {name: git(self.checkout, "show", f"landed:{name}") for name in names if name != "shared.txt"}


@pytest.fixture
def project(tmp_path):
    checkout = new_repository(tmp_path / "project")
    git(checkout, "branch", "--move", "main")
    git(checkout, "branch", "landed")
    with opened_repository(checkout, tmp_path / "data", base="main", land="landed") as repository:
        yield Project(checkout, repository)


async def test_a_branch_that_holds_the_other_is_the_start(project):
    project.commit("landed", a="1")
    assert (await project.start()).commit == git(project.checkout, "rev-parse", "landed")
    git(project.checkout, "merge", "--quiet", "landed")
    project.commit("main", b="1")
    assert (await project.start()).commit == git(project.checkout, "rev-parse", "main")


async def test_the_same_tips_give_the_same_merge_on_any_worker(project, tmp_path):
    project.commit("landed", a="1")
    project.commit("main", b="1")
    with opened_repository(project.checkout, tmp_path / "other", base="main", land="landed") as other:
        assert await starting_point(other, *await other.tips()) == await project.start()
        assert await queue_name(other) == await queue_name(project.repository)
    assert await project.merge_base() == {"a": "1", "b": "1"}


async def test_a_conflict_names_its_files(project):
    project.commit("landed", **{"a b": "1", "c": "1"})
    project.commit("main", **{"a b": "2"})
    start = await project.start()
    assert (type(start), start.paths) == (Conflicted, ["a b"])


@pytest.mark.parametrize("base_moved_first", [False, True])
async def test_a_squashed_commit_counts_as_merged_then_and_later(project, base_moved_first):
    project.commit("landed", a="1", b="1", gone="1", reverted="1")
    project.commit("landed", a="2")
    if base_moved_first:
        project.commit("main", mine="1")
    project.squash()
    project.commit("landed", a="3", gone=None)
    project.commit("main", b="edited", reverted=None)
    mine = {"mine": "1"} if base_moved_first else {}
    assert await project.merge_base() == {"a": "3", "b": "edited", **mine}

    project.commit("landed", a="4")
    project.commit("main", mine="2")
    project.squash()
    project.commit("main", a="edited")
    project.commit("landed", b="again")
    assert await project.merge_base() == {"a": "edited", "b": "again", "mine": "2"}


async def test_a_squash_is_found_when_the_base_had_changed_the_same_file(project):
    project.commit("landed", a=LINES)
    git(project.checkout, "merge", "--quiet", "landed")
    project.commit("landed", a=LINES.replace("line 1\n", "first\n"))
    project.commit("main", a=LINES.replace("line 19", "mine"))
    project.squash()
    project.commit("landed", a=LINES.replace("line 1\n", "second\n"))
    assert (await project.merge_base())["a"] == LINES.replace("line 1\n", "second\n").replace("line 19", "mine").strip()


async def test_a_base_that_has_only_some_of_a_commits_changes_has_not_merged_it(project):
    project.commit("landed", a="1", b="1")
    project.commit("landed", a="2")
    project.commit("main", a="2")
    assert await project.merge_base() == {"a": "2", "b": "1"}


async def test_clones_share_a_queue_only_through_a_remote(tmp_path):
    async def name(folder, url, **settings):
        checkout = new_repository(tmp_path / folder)
        git(checkout, "remote", "add", "origin", url)
        with opened_repository(checkout, tmp_path / "data", land="landed", **settings) as repository:
            return await queue_name(repository)

    ssh, https = "git@example.invalid:shop/app.git", "https://user:secret@example.invalid/shop/app"
    assert await name("a", ssh, remote="origin") == await name("b", https, remote="origin")
    assert await name("c", ssh) != await name("d", ssh)
