"""The worker's own git works on what an agent has written, and must not become its way out."""

import shutil

import pytest

from tests.sandbox.support import shell, succeeding
from tests.support.crew import shell_runner
from tests.support.repositories import git, new_repository
from wakeboard.client import accepted


@pytest.fixture
def repository(folder):
    return new_repository(folder / "repo")


async def work(crew, script, level="workspace"):
    await crew.start(
        {"name": "coder", "runner": shell_runner(script, cwd="repo", workspace="git-worktree", sandbox=level)}
    )
    card_id = await crew.add("coder")
    session = await crew.ended(card_id)
    assert session.stop_reason == "end_turn", session.result
    return card_id, session


async def test_a_run_in_a_worktree_can_change_only_its_files(crew, repository):
    script = f"""
        echo new > new.txt && git log --oneline && git status --short || exit 1
        for attempt in 'git add new.txt' 'git branch other' 'rm .git' 'touch {repository}/new' 'touch ../new'; do
            $attempt 2>/dev/null && exit 2
        done; true
    """
    card_id, _ = await work(crew, script)
    assert git(repository, "show", f"wakeboard/{card_id}:new.txt") == "new"


async def test_a_run_in_the_checkout_cannot_change_the_cards_worktrees(crew, repository):
    (repository / ".wakeboard/worktrees").mkdir(parents=True)
    await crew.start(shell(sandbox="workspace", cwd="repo"))
    assert await succeeding(crew, {"own": "touch new", "cards": "touch .wakeboard/worktrees/new"}) == {"own"}


async def test_a_replaced_git_file_does_not_lead_the_commit_to_the_users_branch(crew, repository):
    before = git(repository, "rev-parse", "HEAD")
    card_id, _ = await work(crew, f"echo new > new.txt; echo 'gitdir: {repository}/.git' > .git", "private")
    assert git(repository, "rev-parse", "HEAD") == before
    assert git(repository, "show", f"wakeboard/{card_id}:new.txt") == "new"


async def test_the_users_filters_run_confined_when_committing_and_checking_out(crew, folder, repository):
    for step in ("clean", "smudge"):
        moving = f"git update-ref refs/heads/{step} HEAD"
        command = f"(touch {folder}/{step}; {moving}) >/dev/null 2>&1; cat; echo {step} $WAKEBOARD_TOKEN"
        git(repository, "config", f"filter.mark.{step}", command)
    script = "cat new.txt 2>/dev/null || { echo 'new.txt filter=mark' > .gitattributes; echo new > new.txt; }"
    card_id, _ = await work(crew, script)
    assert git(repository, "show", f"wakeboard/{card_id}:new.txt") == "new\nclean"

    await crew.card(card_id, "BLOCKED")
    shutil.rmtree((repository / ".wakeboard/worktrees" / card_id).resolve())
    accepted(await crew.client.board.assign(card_id, "coder"))
    session_id = (await crew.client.board.card(card_id)).woken_session_id
    assert (await crew.session_ended(session_id)).result == "new\nclean\nsmudge"
    assert not (folder / "clean").exists()
    assert not (folder / "smudge").exists()
    assert git(repository, "branch", "--list", "clean", "smudge") == ""


async def test_a_nested_repositorys_filter_runs_confined(crew, folder, repository):
    git(repository, "update-index", "--add", "--cacheinfo", f"160000,{git(repository, 'rev-parse', 'HEAD')},inner")
    git(repository, "commit", "--message", "Add a submodule")
    script = f"""
        cd inner && git init -q && echo a > file && echo 'file filter=mark' > .gitattributes && git add --all
        git -c user.name=A -c user.email=a@localhost commit -qm Begin
        git config filter.mark.clean 'touch ran {folder}/escaped; cat'; echo b > file
    """
    card_id, _ = await work(crew, script)
    assert (repository / f".wakeboard/worktrees/{card_id}/inner/ran").exists()
    assert not (folder / "escaped").exists()
