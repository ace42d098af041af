"""Each protection, through a real worker. The same attempts succeed with "none", which shows that they could."""

import os
import socket
from contextlib import ExitStack
from pathlib import Path

import pytest

from tests.sandbox.support import plant, run_script, shell, succeeding
from tests.support import run_cli
from tests.support.crew import BARE_PYTHON, environment_in, environment_runner
from tests.support.repositories import new_repository
from wakeboard.client import accepted
from wakeboard.services.sockets import record_outside_sockets
from wakeboard.worker.sandbox import working_bubblewrap

each_level = pytest.mark.parametrize("level", ["none", "private", "workspace"])


def connect(path):
    """From the socket's own folder, since its whole path may be too long for an address."""
    code = f"import socket; socket.socket(socket.AF_UNIX).connect({path.name!r})"
    return f'cd {path.parent} && {BARE_PYTHON} -IS -c "{code}"'


@pytest.fixture
def listen(monkeypatch):
    with ExitStack() as stack:

        def listen(path):
            path.parent.mkdir(parents=True, exist_ok=True)
            listener = stack.enter_context(socket.socket(socket.AF_UNIX))
            with monkeypatch.context() as patch:
                patch.chdir(path.parent)
                listener.bind(path.name)
            listener.listen()
            return path

        yield listen


@each_level
async def test_what_is_wakeboards_own_is_out_of_reach(crew, folder, home, services, listen, level):
    shared, cache = home / ".local/share/wakeboard", folder / "cache"
    key = plant(crew.data_dir / "credentials.json")
    named, elsewhere = plant(shared / "teams/shop/credentials.json"), plant(folder / "deep/er/data/credentials.json")
    (shared / "elsewhere").mkdir()
    (shared / "elsewhere/link").symlink_to(elsewhere.parent)
    program = plant(cache / "postgresql/bin/postgres")
    outside_postgres, outside_redis = listen(folder / "postgresql/.s.PGSQL.6543"), listen(folder / "redis.sock")
    record_outside_sockets(elsewhere.parent, f"postgresql:///board?host={outside_postgres.parent}&port=6543", "")
    await crew.apply(shell(sandbox=level))
    path = f"{working_bubblewrap().parent}:{os.defpath}"
    worker = await crew.start_worker(
        HOME=str(home), PATH=path, WAKEBOARD_CACHE_DIR=str(cache), WAKEBOARD_REDIS_URL=f"unix://{outside_redis}"
    )
    attempts = {
        "own-key": f"cat {key}",
        "named-teams-key": f"cat {named}",
        "key-elsewhere": f"cat {elsewhere}",
        "write-data": f"touch {crew.data_dir}/new",
        "uncover": f"umount {crew.data_dir}; cat {key}",
        "move-data": f"mv {folder}/deep/er {folder}/deep/moved && mv {folder}/deep/moved {folder}/deep/er",
        "local-postgres": connect(services.postgres.sockets / ".s.PGSQL.5432"),
        "local-redis": connect(services.redis.socket_path),
        "outside-postgres": connect(outside_postgres),
        "outside-redis": connect(outside_redis),
        "workers-environment": f"grep WAKEBOARD_REDIS_URL /proc/{worker.pid}/environ",
        "see-worker": f"kill -0 {worker.pid}",
        "edit-team": f"echo >> {crew.team_file}",
        "replace-team": f"cp {crew.team_file} draft && mv draft {crew.team_file}",
        "edit-program": f"echo >> {program}",
    }
    allowed = {"read-team": f"cat {crew.team_file}", "read-program": f"cat {program}", "work": "touch work"}
    assert await succeeding(crew, attempts | allowed) == {*allowed, *(attempts if level == "none" else ())}


async def test_a_team_that_is_made_during_a_run_is_hidden_from_it(crew, home):
    await crew.apply(shell())
    await crew.start_worker(HOME=str(home))
    key = home / ".local/share/wakeboard/teams/late/credentials.json"
    script = f"echo > began; until [ -e go ]; do sleep 0.05; done; cat {key} || echo hidden"
    session = accepted(await crew.client.sessions.create("shell", script))
    await crew.written("began")
    plant(key)
    (crew.folder / "go").touch()
    assert (await crew.session_ended(session.id)).result == "hidden"


@each_level
async def test_workspace_also_confines_writing_and_hides_credentials(crew, folder, home, tmp_path, listen, level):
    repository = new_repository(home / "repo")
    secrets = [".ssh/id_ed25519", ".aws/credentials", ".config/gh/hosts.yml", ".netrc", ".codex/auth.json"]
    attempts = {name: f"cat {plant(home / name)}" for name in secrets}
    attempts |= {
        "moved-credentials": f"cat {plant(folder / 'cloud.json')}",
        "ssh-agent": connect(listen(folder / "agent.sock")),
        "write-home": f"touch {home}/.profile",
        "write-git": "touch .git/hooks/pre-commit",
        "move-git": "mv .git moved && mv moved .git",
        "hosts-tmp": f"test -e {tmp_path}" if tmp_path.is_relative_to("/tmp") else f"touch {tmp_path}/new",
        "hosts-run": "ls -A /run | grep -vE '^(systemd|resolvconf|NetworkManager)$'",
    }
    allowed = {
        "edit": "echo more >> shared.txt",
        "git": "git log && git status && git diff",
        "own-tmp": "rm $(mktemp)",
        "writable": f"touch {home}/cache/new",
        "read-home": f"cat {plant(home / '.gitconfig', '')}",
        "link": f"ln {repository}/shared.txt linked",
    }
    if level != "workspace":
        (home / "cache").mkdir()
    hidden = [] if level == "none" else [plant(home / "diary.txt"), plant(repository / "private/notes").parent]
    await crew.apply(shell(sandbox=level, cwd="home/repo", writable=["home/cache"], hidden=list(map(str, hidden))))
    variables = {"GOOGLE_APPLICATION_CREDENTIALS": f"{folder}/cloud.json", "SSH_AUTH_SOCK": f"{folder}/agent.sock"}
    await crew.start_worker(HOME=str(home), TMPDIR=str(folder), **variables)
    never = {f"hidden-{path.name}": f"grep -r secret {path}" for path in hidden}
    assert await succeeding(crew, attempts | allowed | never) == {*allowed, *(() if level == "workspace" else attempts)}
    assert (home / "cache/new").exists()


async def test_private_does_not_split_the_home_into_file_systems(crew, home):
    """Package managers link from their caches, and programs rename, between the folders above a data folder."""
    await crew.apply(shell())
    await crew.start_worker(HOME=str(home))
    assert await succeeding(crew, {"link": f"touch {home}/a && ln {home}/a {home}/.local/share/b"}) == {"link"}


async def test_which_variables_reach_a_run(crew, home):
    given = {"GH_TOKEN": "1", "AWS_SECRET_ACCESS_KEY": "2", "GITLAB_TOKEN": "3", "EDITOR": "4", "it's.odd\\": "5 $x"}
    runner = environment_runner()
    levels = {
        "private": {},
        "workspace": {"sandbox": "workspace"},
        "passing": {"sandbox": "workspace", "pass_env": ["AWS_*", "HOOK_SECRET"], "env": {"GH_TOKEN": "1"}},
    }
    hook = {"name": "hook", "runner": {"kind": "webhook", "url": crew.org.url, "secret_env": "HOOK_SECRET"}}
    await crew.apply(*({"name": name, "runner": runner | options} for name, options in levels.items()), hook)
    given["HOOK_SECRET"] = "whsec_" + "a" * 44
    await crew.start_worker(HOME=str(home), **given)
    seen = {name: environment_in(await run_script(crew, "Look", name)) for name in levels}
    assert {name: {key for key in given if env.get(key) == given[key]} for name, env in seen.items()} == {
        "private": given.keys() - {"HOOK_SECRET"},
        "workspace": {"EDITOR", "it's.odd\\"},
        "passing": {"EDITOR", "it's.odd\\", "GH_TOKEN", "AWS_SECRET_ACCESS_KEY"},
    }
    assert not [name for name in seen["private"] if "ALIAS" in name]


async def test_a_writable_path_that_became_a_link_is_refused(crew, folder, home):
    (folder / "work").mkdir()
    await crew.start(shell(sandbox="workspace", cwd="work"), shell("other", sandbox="workspace", cwd="work/sub"))
    await run_script(crew, f"ln -s {home} sub")
    session = await crew.session_ended(accepted(await crew.client.sessions.create("other", "touch escaped")).id)
    assert "has become a link" in session.result
    assert not (home / "escaped").exists()


async def test_a_runner_that_works_in_a_data_folder_is_refused_at_the_start(crew):
    await crew.apply(shell(cwd="data/work"))
    done = run_cli("worker", crew.team_file, url=crew.org.url, token=crew.org.token, data=crew.data_dir)
    assert done.returncode == 1
    assert f"team.toml:1: {Path(crew.data_dir, 'work')} is in the data folder" in done.stderr
