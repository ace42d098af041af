import shutil
import subprocess

import pytest

from wakeboard.data_folders import all_data_folders, claim_data_folder, data_folder
from wakeboard.errors import UserError
from wakeboard.team import load_team
from wakeboard.team.starter import new_team_name


@pytest.fixture(autouse=True)
def shared(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "share"))
    monkeypatch.delenv("WAKEBOARD_DATA", raising=False)
    monkeypatch.chdir(tmp_path)
    return tmp_path / "share" / "wakeboard"


@pytest.fixture
def found_in(monkeypatch):
    def find(folder):
        folder.mkdir(parents=True, exist_ok=True)
        monkeypatch.chdir(folder)
        return data_folder()

    return find


def git(folder, *arguments):
    command = ["git", "-c", "user.name=Test", "-c", "user.email=test@localhost", "-C", folder, *arguments]
    subprocess.run(command, check=True, capture_output=True)


def repository(folder, text='name = "shop"', file="team.toml"):
    (folder / file).parent.mkdir(parents=True)
    (folder / file).write_text(text)
    for arguments in (["init"], ["add", "."], ["commit", "-m", "Start"]):
        git(folder, *arguments)
    return folder / file


@pytest.mark.parametrize("file", ["team.toml", "ops/night.toml"])
def test_a_team_is_found_from_anywhere_in_its_repository_and_its_worktrees(tmp_path, shared, found_in, file):
    team_file = repository(tmp_path / "shop", file=file)
    folder = claim_data_folder(None, team_file)
    assert (folder, folder.stat().st_mode & 0o077, shared.stat().st_mode & 0o077) == (shared / "teams/shop", 0, 0)
    git(tmp_path / "shop", "worktree", "add", tmp_path / "tree")
    assert data_folder(None, tmp_path / "tree" / file) == folder
    (tmp_path / "tree" / file).write_text('name = "edited-by-a-run"')
    for place in ("shop", "shop/src/deep", "tree", "tree/src"):
        assert found_in(tmp_path / place) == folder
    team_file.write_text("half an edit [")
    assert found_in(tmp_path / "shop") == folder
    repository(tmp_path / "shop/nested", file="README")
    assert found_in(tmp_path / "shop/nested") == found_in(tmp_path / "outside") == shared


def test_a_team_that_was_never_served_is_not_mistaken_for_the_shared_one(tmp_path, shared, found_in):
    repository(tmp_path / "shop", '\ufeffNAME = " Shop "')
    assert found_in(tmp_path / "shop/src") == shared / "teams" / load_team(tmp_path / "shop/team.toml").name


def test_a_clone_has_its_own_folder_and_a_moved_repository_keeps_its_own(tmp_path, found_in):
    original = claim_data_folder(None, repository(tmp_path / "shop"))
    git(tmp_path, "clone", "shop", "clone")
    clone = claim_data_folder(None, tmp_path / "clone/team.toml")
    assert found_in(tmp_path / "clone") == clone != original
    (tmp_path / "shop").rename(tmp_path / "moved")
    assert (found_in(tmp_path / "moved"), found_in(tmp_path / "clone")) == (original, clone)


def test_a_folder_that_becomes_a_repository_keeps_its_team(tmp_path, found_in):
    (tmp_path / "shop/ops").mkdir(parents=True)
    (tmp_path / "shop/ops/team.toml").write_text('name = "shop"')
    folder = claim_data_folder(None, tmp_path / "shop/ops/team.toml")
    git(tmp_path / "shop", "init")
    assert found_in(tmp_path / "shop/ops") == folder


def test_two_teams_in_one_repository_are_never_guessed_between(tmp_path, found_in):
    day = repository(tmp_path / "shop", 'name = "day"', "day.toml")
    day.with_name("night.toml").write_text('name = "night"')
    for name in ("day.toml", "night.toml"):
        claim_data_folder(None, day.with_name(name))
    with pytest.raises(UserError, match=r"(?s)Several teams.*day: --data.*night: --data"):
        found_in(day.parent)


def test_a_chosen_folder_wins_and_every_folder_is_listed(tmp_path, shared, monkeypatch):
    named, nameless = repository(tmp_path / "shop"), repository(tmp_path / "old", "[worker]")
    assert claim_data_folder(None, nameless) == shared
    folders = [claim_data_folder(None, named), claim_data_folder(tmp_path / "chosen", named)]
    monkeypatch.setenv("WAKEBOARD_DATA", str(tmp_path / "set"))
    folders.append(data_folder(None, named))
    assert folders[1:] == [tmp_path / "chosen", tmp_path / "set"]
    for folder in folders[1:]:
        folder.mkdir()
    assert all_data_folders() == [shared, *folders]
    shutil.rmtree(tmp_path / "chosen")
    assert tmp_path / "chosen" not in all_data_folders()


@pytest.mark.parametrize("name", ["../other", "", ".", "a/b", "x" * 65])
def test_a_name_that_is_no_folders_is_refused(tmp_path, name):
    (tmp_path / "team.toml").write_text(f'name = "{name}"')
    for read in (load_team, lambda file: data_folder(None, file)):
        with pytest.raises(UserError, match="cannot be a team's name"):
            read(tmp_path / "team.toml")


@pytest.mark.parametrize(("folder", "start"), [("My Café!", "my-cafe-"), ("日本", "team-"), ("x" * 200, "x" * 40)])
def test_init_names_a_team_after_its_folder_and_never_twice_the_same(tmp_path, folder, start):
    names = {new_team_name(tmp_path / parent / folder) for parent in "ab"}
    assert len(names) == 2
    for name in names:
        (tmp_path / "team.toml").write_text(f'name = "{name}"')
        assert load_team(tmp_path / "team.toml").name.startswith(start)
