"""`org`, `key` and `doctor`, and what all commands share."""

import json
import subprocess
import sys
from datetime import datetime

import pytest
from typer.testing import CliRunner

from tests.support import GraphQLErrors, run_cli
from tests.support.calls import hire, new_card
from tests.support.files import attach
from tests.support.terminal import Terminal
from wakeboard.cli import COMMANDS, app

VIEWER = "{ viewer { id organizationId scopes } }"
SERVER_LIBRARIES = {"strawberry", "tortoise", "asyncpg", "uvicorn", "rattler"}


def modules_loaded_by(*arguments):
    code = "import atexit, sys, wakeboard.cli; atexit.register(lambda: print(*sys.modules)); wakeboard.cli.main()"
    return set(subprocess.check_output([sys.executable, "-c", code, *arguments], text=True).splitlines()[-1].split())


def test_help_imports_no_command():
    loaded = modules_loaded_by("--help")
    assert {name for name in loaded if name.startswith("wakeboard.cli.")} == {
        "wakeboard.cli.lazy",
        "wakeboard.cli.typer_internals",
    }
    assert not loaded & {"pydantic", "wakeboard.client", *SERVER_LIBRARIES}


@pytest.mark.parametrize("command", ["board", "card", "key", "serve"])
def test_everyday_commands_start_without_the_servers_libraries(command):
    loaded = modules_loaded_by(command, "--help")
    assert f"wakeboard.cli.{command}" in loaded
    assert not loaded & SERVER_LIBRARIES


@pytest.mark.parametrize("command", COMMANDS)
def test_each_listed_command_loads(command):
    result = CliRunner().invoke(app, [command, "--help"], prog_name="wakeboard")
    assert result.exit_code == 0, result.output
    assert result.output.startswith(f"Usage: wakeboard {command} [OPTIONS]")


async def test_an_organization_is_created_and_its_lost_key_recovered(server, org, tmp_path):
    database = {"database_url": server.database_url, "redis_url": server.redis_url}
    created = json.loads(run_cli("org", "create", "Second team", **database).stdout)
    viewer = (await org.using(created["token"]).gql(VIEWER))["viewer"]
    assert viewer["organizationId"] == created["id"] != org.id
    assert f"{created['id']}  Second team" in run_cli("org", "list", **database).stdout

    assert created["id"] in run_cli("key", "recover", **database).stderr
    run_cli("key", "recover", "--org", created["id"], "--save", "--data", tmp_path, **database)
    token = json.loads((tmp_path / "credentials.json").read_text())["token"]
    recovered = (await org.using(token).gql(VIEWER))["viewer"]
    assert recovered["id"] != viewer["id"]
    assert recovered | {"id": ""} == viewer | {"id": ""}

    nameless = run_cli("org", "create", " ", **database)
    assert nameless.returncode == 1
    assert nameless.stderr.startswith("Error: ")


async def test_a_key_has_the_scopes_asked_for_until_it_is_revoked(org):
    admin = {"url": org.url, "token": org.token}
    key = json.loads(run_cli("key", "create", "CI", "--scope", "agents:read, Checks:Write", **admin).stdout)
    assert sorted((await org.using(key["token"]).gql(VIEWER))["viewer"]["scopes"]) == ["agents:read", "checks:write"]

    for refused, cause in [
        (run_cli("key", "create", "typo", "--scope", "agents:reed", **admin), "these scopes: agents:read"),
        (run_cli("key", "create", "more", "--scope", "admin", url=org.url, token=key["token"]), "admin"),
    ]:
        assert (refused.returncode, refused.stdout) == (1, "")
        assert refused.stderr.startswith("Error: ")
        assert cause in refused.stderr

    assert run_cli("key", "revoke", key["id"], **admin).returncode == 0
    with pytest.raises(GraphQLErrors, match="UNAUTHENTICATED"):
        await org.using(key["token"]).gql(VIEWER)


async def test_the_list_of_keys_says_when_each_expires(org):
    made = await org.gql('mutation { createSignInCode(input: {person: "Ann"}) { ... on SignInCodeCreated { code } } }')
    await org.using(made["createSignInCode"]["code"]).gql(
        'mutation { redeemSignInCode(input: {name: "dashboard"}) { __typename } }'
    )
    terminal = Terminal(org.url, org.token)
    expiries = {key["name"]: key["expiresAt"] for key in terminal.json("key", "list")}
    when = datetime.fromisoformat(expiries["dashboard"]).astimezone()
    heading, *rows = terminal("key", "list").splitlines()
    assert {row[heading.index("EXPIRES") :].strip() for row in rows} == {"never", f"{when:%Y-%m-%d %H:%M}"}


async def test_doctor_passes_a_sound_server_and_names_each_fault(server, org, tmp_path):
    await hire(org)
    await attach(org, await new_card(org))
    sound = run_cli("doctor", "--data", tmp_path, url=org.url, token=org.token)
    assert (sound.returncode, sound.stderr) == (0, "")
    assert f"ok    The server at {org.url}" in sound.stdout

    (tmp_path / "credentials.json").write_text(json.dumps({"url": org.url, "token": "wbk_wrong"}))
    (tmp_path / "credentials.json").chmod(0o644)
    team = tmp_path / "team.toml"
    team.write_text(
        '[[agents]]\nname = "a"\nrunner = { kind = "command", argv = ["no-such-program"], sandbox = "none" }\n'
    )
    settings = {"database_url": server.database_url, "redis_url": f"unix://{tmp_path}/none"}
    sick = run_cli("doctor", team, "--data", tmp_path, **settings)
    failures = [line for line in sick.stdout.splitlines() if line.startswith("FAIL")]
    assert sick.returncode == 1
    for line, cause in zip(failures, ["mode 600", "fsync", "Redis", "refused our key", "no-such-program"], strict=True):
        assert cause in line
