"""The rules for one card's worktree, on real repositories and with no server."""

import asyncio
import subprocess

import pytest

from tests.support.repositories import git
from tests.support.worktrees import opened_repository
from wakeboard.worker.worktrees.card_trees import CardTrees, Start
from wakeboard.worker.worktrees.newest import newest_checkout
from wakeboard.worker.worktrees.staging import has_secret_name


@pytest.fixture
def trees(checkout, tmp_path):
    settings = {"copy": [".env"], "allow": ["vendor"], "keep": ["**/node_modules"]}
    with opened_repository(checkout, tmp_path / "data", sandbox="none", **settings) as repository:
        yield CardTrees(repository)


def commit(checkout, script):
    subprocess.run(script, shell=True, cwd=checkout, check=True)
    git(checkout, "add", "--all")
    git(checkout, "commit", "--quiet", "--message", "The user's")


async def run(trees, script, *, card="crd_1", handed_in=True, **start):
    """The card's worktree after a run, and what its agent was told."""

    async def plan():
        return Start(git(trees.repository.checkout, "rev-parse", "HEAD"), **start)

    tree = await trees.open(card, plan)
    notes = await tree.begin_run("coder")
    identity = 'git() { command git -c user.name=A -c user.email=a@localhost "$@"; }'
    subprocess.run(f"{identity}\n{script}", shell=True, cwd=tree.copy.folder, check=True, capture_output=True)
    await tree.save("Work", handed_in=handed_in)
    return tree, " ".join(notes)


def files_on(tree):
    return git(tree.repository.checkout, "ls-tree", "-r", "--name-only", tree.branch).split()


async def test_a_conflict_without_markers_is_committed_only_on_a_hand_in(trees, checkout):
    await run(trees, "echo mine > shared.txt")
    commit(checkout, "rm shared.txt; touch other.txt")
    tree, told = await run(trees, "true", update=True, handed_in=False)
    assert "The conflicts in `shared.txt` have no markers" in told
    assert tree.problems and files_on(tree) == ["shared.txt"]
    tree, _ = await run(trees, "rm shared.txt")
    assert not tree.problems and files_on(tree) == ["other.txt"]


async def test_markers_that_the_agent_commits_itself_are_still_a_problem(trees, checkout):
    await run(trees, "echo mine > shared.txt")
    commit(checkout, "echo theirs > shared.txt")
    tree, _ = await run(trees, "git commit -qam Resolved", update=True)
    assert "remove every conflict marker" in tree.problems[0]
    tree, _ = await run(trees, "echo both > shared.txt")
    assert not tree.problems and git(checkout, "show", f"{tree.branch}:shared.txt") == "both"


async def test_lines_that_only_look_like_markers_do_not_hold_a_merge_up(trees, checkout):
    commit(checkout, "printf 'Heading\\n=======\\n\\n<<<<<<< HEAD\\n\\n\\n\\nlast\\n' > shared.txt")
    await run(trees, "sed -i s/last/mine/ shared.txt")
    commit(checkout, "sed -i s/last/theirs/ shared.txt")
    tree, told = await run(trees, "git show HEAD:shared.txt > shared.txt", update=True)
    assert "Edit `shared.txt`" in told and not tree.problems


async def test_an_unfinished_rebase_is_a_problem_and_is_left_for_the_agent_to_finish(trees, checkout):
    await run(trees, "echo mine > shared.txt")
    commit(checkout, "echo theirs > shared.txt")
    tree, _ = await run(trees, f"! git rebase {git(checkout, 'rev-parse', 'HEAD')}")
    assert "rebase is unfinished" in tree.problems[0]
    tree, _ = await run(trees, "echo both > shared.txt; git add shared.txt; GIT_EDITOR=true git rebase --continue")
    assert not tree.problems and git(checkout, "show", f"{tree.branch}:shared.txt") == "both"


async def test_a_crash_while_a_deleted_worktree_is_restored_does_not_commit_its_files_as_deleted(trees, monkeypatch):
    async def crash(*_, **__):
        raise SystemError

    with monkeypatch.context() as patched, pytest.raises(SystemError):
        patched.setattr("wakeboard.worker.worktrees.verifying._restore", crash)
        await run(trees, 'rm -rf "$PWD"')
    tree, told = await run(trees, "true")
    assert "deleted or damaged" in told and files_on(tree) == ["shared.txt"]


async def test_looking_at_an_old_commit_undoes_nothing(trees):
    await run(trees, "touch work")
    tree, _ = await run(trees, "git checkout -q HEAD~")
    assert not tree.problems and files_on(tree) == ["shared.txt", "work"]


async def test_a_branch_that_is_reset_past_its_base_gets_that_back(trees, checkout):
    commit(checkout, "touch users")
    tree, _ = await run(trees, "git reset -q --hard HEAD~; touch work")
    assert files_on(tree) == ["shared.txt", "users", "work"]


async def test_only_new_files_are_left_out(trees, checkout):
    commit(checkout, "head -c 6000000 /dev/zero > large; echo a > .env.test")
    tree, _ = await run(trees, "mv large moved; echo b > .env.test; echo c > .env.new; git add -A .env.new")
    assert (files_on(tree), tree.record.left_out) == ([".env.test", "moved", "shared.txt"], [".env.new"])
    tree, _ = await run(trees, "git mv moved again")
    assert files_on(tree) == [".env.test", "again", "shared.txt"]


async def test_a_nested_repository_that_the_agent_commits_is_left_out_and_an_allowed_one_becomes_files(trees):
    nest = "git init -q {0}; touch {0}/file; git -C {0} add file; git -C {0} commit -qm Inner"
    tree, _ = await run(trees, f"{nest.format('inner')}; git add inner; git commit -qm All; {nest.format('vendor/a')}")
    assert (files_on(tree), tree.record.left_out) == (["shared.txt", "vendor/a/file"], ["inner/"])


async def test_a_copied_file_is_named_and_kept_only_if_it_was_changed(trees, checkout):
    commit(checkout, "echo '.env*' > .gitignore; echo users > .env")
    untouched, _ = await run(trees, "test -f .env")
    changed, _ = await run(trees, "echo more >> .env; echo new > .env.local", card="crd_2")
    assert (untouched.record.left_out, changed.record.left_out) == ([], [".env", ".env.local"])
    for card in ("crd_1", "crd_2"):
        await trees.release(card)
    kept = {path.name: path.read_text() for path in trees.repository.home.glob("aside/*/*/*")}
    assert kept == {".env": "users\nmore\n", ".env.local": "new\n"}


async def test_kept_paths_pass_to_the_next_card_and_are_never_committed(trees):
    tree, _ = await run(trees, "mkdir -p a/node_modules __pycache__; touch a/node_modules/b a/work __pycache__/c.pyc")
    assert (files_on(tree), tree.record.left_out) == (["a/work", "shared.txt"], [])
    await trees.release("crd_1")
    await run(trees, "test -e a/node_modules/b -a ! -e a/work -a ! -e __pycache__", card="crd_2")
    assert not list(trees.repository.home.glob("aside/*"))


async def test_a_branch_is_deleted_only_if_all_of_it_has_landed(trees, checkout):
    landed, _ = await run(trees, "touch one")
    added_to, _ = await run(trees, "touch two", card="crd_2")
    (added_to.copy.folder / "by-a-person").touch()
    for tree in (landed, added_to):
        await trees.release(tree.record.subject, landed=tree.record.head)
    assert git(checkout, "branch", "--list", "wakeboard/*").split() == ["wakeboard/crd_2"]
    assert "by-a-person" in files_on(added_to)


@pytest.mark.parametrize("meanwhile", ["nothing", "more work", "deleted"])
async def test_a_landed_branch_leaves_the_remote_unless_another_worker_has_added_to_it(checkout, tmp_path, meanwhile):
    remote = tmp_path / "remote.git"
    git(tmp_path, "clone", "--quiet", "--bare", checkout, remote)
    git(checkout, "remote", "add", "origin", remote)
    with opened_repository(checkout, tmp_path / "data", sandbox="none", remote="origin") as repository:
        trees = CardTrees(repository)
        tree, _ = await run(trees, "touch one")
        await repository.push(tree.record.head, tree.branch)
        await repository.fetch()
        if meanwhile == "more work":
            more = git(checkout, "commit-tree", "-p", tree.branch, "-m", "More", f"{tree.branch}^{{tree}}")
            git(checkout, "push", "--quiet", "origin", f"{more}:refs/heads/{tree.branch}")
        elif meanwhile == "deleted":
            git(remote, "branch", "-D", tree.branch)
        await trees.release("crd_1", landed=tree.record.head)
    assert git(remote, "branch", "--list", "wakeboard/*").split() == [tree.branch] * (meanwhile == "more work")


async def test_eight_cards_at_once_take_the_spares_and_disk_use_falls_when_they_close(trees, checkout):
    tip, cards = git(checkout, "rev-parse", "HEAD"), [f"crd_{number}" for number in range(8)]
    while await trees.pool.tend(tip, fewest=8, most=8):
        pass
    spares = set(trees.repository.home.glob("trees/*"))
    opened = await asyncio.gather(*(run(trees, f"touch {card}", card=card) for card in cards))
    assert {tree.copy.folder for tree, _ in opened} == spares
    assert [files_on(tree) for tree, _ in opened] == [[card, "shared.txt"] for card in cards]
    await asyncio.gather(*map(trees.release, cards))
    while await trees.pool.tend(tip, fewest=1, most=1):
        pass
    assert len(list(trees.repository.home.glob("trees/*"))) == 1


async def test_the_newest_checkout_follows_the_base_and_loses_no_edit(trees, checkout):
    folder = (await newest_checkout(trees.repository)).folder
    (folder / "note").write_text("mine")
    commit(checkout, "echo newer > shared.txt")
    assert (await newest_checkout(trees.repository)).folder == folder
    assert {path.name for path in folder.iterdir()} == {".git", "shared.txt"}
    assert (folder / "shared.txt").read_text() == "newer\n"
    assert [path.read_text() for path in trees.repository.home.glob("aside/*/*/note")] == ["mine"]


@pytest.mark.parametrize("name", [".env", "a/.env.local", ".envrc", ".ENV.production", "id_ed25519", "store.p12"])
def test_names_that_look_like_secrets(name):
    assert has_secret_name(name)


@pytest.mark.parametrize("name", [".env.example", ".env.local.sample", ".env-template", "id_rsa.pub", "env.py"])
def test_names_that_do_not(name):
    assert not has_secret_name(name)
