"""Teams of two repositories on one machine, with no option or setting to tell them apart."""

import json
import subprocess
from contextlib import ExitStack, contextmanager

from tests.support import eventually
from tests.support.sandbox import default_level
from tests.support.servers import WAKEBOARD, environment

TEAM = f"""
[[agents]]
name = "lead"
ceo = true
runner = {{ kind = "command", argv = ["sh", "-c", "cat > task.tmp; mv task.tmp task"], sandbox = "{default_level()}" }}

[[tasks]]
key = "first-goal"
title = "Work in %s"
assignee = "lead"
"""
LATECOMER = f"""
[[agents]]
name = "late"
runner = {{ kind = "command", argv = ["touch", "late"], sandbox = "{default_level()}" }}

[[tasks]]
key = "second-goal"
title = "Join"
assignee = "late"
"""


def wakeboard(folder, *arguments):
    return subprocess.run([*WAKEBOARD, *arguments], cwd=folder, env=environment(), capture_output=True, text=True)


@contextmanager
def serving(folder, *options):
    with subprocess.Popen([*WAKEBOARD, "serve", "team.toml", *options], cwd=folder, env=environment()) as process:
        try:
            yield process
        finally:
            process.terminate()


def repositories(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "share"))
    for parent in ("one", "two"):
        subprocess.run(["git", "init", "-q", tmp_path / parent / "shop"], check=True)
        yield tmp_path / parent / "shop"


async def test_two_teams_that_init_wrote_are_served_at_once(tmp_path, monkeypatch):
    folders = list(repositories(tmp_path, monkeypatch))
    with ExitStack() as stack:
        for folder in folders:
            wakeboard(folder, "init")
            head = (folder / "team.toml").read_text().partition("[[agents]]")[0]
            (folder / "team.toml").write_text(head + TEAM % folder.parent.name)
            stack.enter_context(serving(folder))
        for folder in folders:
            await eventually((folder / "task").exists)
            assert f"Work in {folder.parent.name}" in (folder / "task").read_text()
            (folder / "src").mkdir()
            assert f"Work in {folder.parent.name}" in wakeboard(folder / "src", "board", "show", "--json").stdout
        stored = (tmp_path / "share/wakeboard").glob("teams/shop-*/credentials.json")
        assert len({json.loads(path.read_text())["url"] for path in stored}) == 2

        with (folders[0] / "team.toml").open("a") as file:
            file.write(LATECOMER)
        assert wakeboard(folders[0], "apply", "team.toml").stdout.count("created") == 2
        await eventually((folders[0] / "late").exists)


async def test_a_file_with_no_name_is_refused_on_another_repositorys_board(tmp_path, monkeypatch):
    one, two = repositories(tmp_path, monkeypatch)
    for folder in (one, two):
        (folder / "team.toml").write_text(TEAM % folder.parent.name)
    with serving(one, "--port=0"):
        await eventually((one / "task").exists)
        refusals = [wakeboard(two, "worker", "team.toml")]
    refusals.append(wakeboard(two, "serve", "team.toml", "--port=0"))
    for refusal in refusals:
        assert refusal.returncode == 1
        assert 'Put a line such as `name = "my-project"`' in refusal.stderr
    assert not (two / "task").exists()
