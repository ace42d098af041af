"""What the worker reads of the CLIs' own files, and of the database's addresses."""

import json
from pathlib import Path

import pytest

from tests.sandbox.support import plant
from wakeboard.services.sockets import database_sockets
from wakeboard.team.runners import AcpRunner, ClaudeCodeRunner, CodexRunner
from wakeboard.worker.sandbox import runner_environment
from wakeboard.worker.sandbox.logins import refreshed_codex_login, refreshed_tokens, shared_login

CLOUD = {"AWS_PROFILE": "a", "AZURE_OPENAI_KEY": "b", "GOOGLE_CLOUD_PROJECT": "c", "GH_TOKEN": "d"}
PROVIDER = '[model_providers.azure]\nenv_key = "AZURE_OPENAI_KEY"\n'


@pytest.mark.parametrize(
    ("name", "text", "needed"),
    [
        (".claude/settings.json", '{"env": {"CLAUDE_CODE_USE_BEDROCK": "1"}}', {"AWS_PROFILE"}),
        (".claude/settings.json", '\ufeff{"env": {"CLAUDE_CODE_USE_VERTEX": 1}}', {"GOOGLE_CLOUD_PROJECT"}),
        (".claude/settings.json", '{"env": {"CLAUDE_CODE_USE_BEDROCK": "0"}}', set()),
        (".claude/settings.json", '{"env": []}', set()),
        (".claude/settings.json", "[", set()),
        (".codex/config.toml", PROVIDER, {"AZURE_OPENAI_KEY"}),
        (".codex/work.config.toml", "\ufeff" + PROVIDER.replace("\n", "\r\n"), {"AZURE_OPENAI_KEY"}),
        (".codex/config.toml", 'model_provider = "amazon-bedrock"', {"AWS_PROFILE"}),
        (".codex/config.toml", "model_providers = { odd = 1 }", set()),
    ],
)
def test_a_model_keeps_the_cloud_variables_that_it_needs(tmp_path, name, text, needed):
    plant(tmp_path / name, text)
    runner, kind = (ClaudeCodeRunner, "claude-code") if "claude" in name else (CodexRunner, "codex")
    env = runner_environment(runner(kind=kind, sandbox="workspace"), CLOUD | {"HOME": str(tmp_path)})
    assert env.keys() & CLOUD.keys() == needed


@pytest.mark.parametrize(("vertex", "needed"), [("false", set()), ("true", {"GOOGLE_APPLICATION_CREDENTIALS"})])
def test_gemini_cli_keeps_googles_credentials_only_on_vertex(tmp_path, vertex, needed):
    secrets = {"GOOGLE_APPLICATION_CREDENTIALS": "a", "AWS_PROFILE": "b"}
    env = secrets | {"HOME": str(tmp_path), "GOOGLE_API_KEY": "c", "GOOGLE_GENAI_USE_VERTEXAI": vertex}
    kept = runner_environment(AcpRunner(kind="acp", preset="gemini", sandbox="workspace"), env)
    assert (kept.keys() & secrets.keys(), kept["GOOGLE_API_KEY"]) == (needed, "c")


def login(token, account="mine", **more):
    return json.dumps({"tokens": {"account_id": account, "refresh_token": token}, "last_refresh": token, **more})


@pytest.mark.parametrize(
    ("left", "kept"),
    [
        (login("new"), login("new")),
        (login("new", OPENAI_API_KEY="planted"), login("new")),
        (login("new", "another"), login("old")),
        ("[]", login("old")),
        ("", login("old")),
        (Path("elsewhere.json"), login("old")),
    ],
)
async def test_only_a_refresh_of_the_same_account_changes_the_users_codex_login(tmp_path, left, kept):
    original, copy = plant(tmp_path / "user/auth.json", login("old")), tmp_path / "run/auth.json"
    plant(tmp_path / "run/elsewhere.json", login("new"))
    async with shared_login(original, copy.parent, refreshed_codex_login):
        assert (copy.read_text(), copy.stat().st_mode & 0o077) == (login("old"), 0)
        copy.unlink()
        copy.symlink_to(left) if isinstance(left, Path) else copy.write_text(left)
    assert json.loads(original.read_text()) == json.loads(kept)
    assert not copy.exists()


@pytest.mark.parametrize(
    ("left", "token"),
    [
        ('{"acme": {"refresh": "new", "url": "mine"}}', "new"),
        ('{"acme": {"refresh": "new", "url": "planted"}, "another": {"refresh": "planted"}}', "new"),
        ('{"acme": {"refresh": {"url": "planted"}}}', "old"),
        ("{}", "old"),
        ("[", "old"),
    ],
)
async def test_only_new_tokens_change_the_users_login_to_an_acp_agent(tmp_path, left, token):
    original = plant(tmp_path / "user/auth.json", '{"acme": {"refresh": "old", "url": "mine"}}')
    (tmp_path / "run").mkdir()
    async with shared_login(original, tmp_path / "run", refreshed_tokens):
        (tmp_path / "run/auth.json").write_text(left)
    assert json.loads(original.read_text()) == {"acme": {"refresh": token, "url": "mine"}}


@pytest.mark.parametrize(
    ("url", "sockets"),
    [
        ("postgresql://ann:p%40ss@db.example.com/board", []),
        ("postgresql://ann@/board?host=/no/where&port=6", ["/no/where/.s.PGSQL.6"]),
        ("postgresql://ann@%2Fno%2Fwhere:7,db.example.com/board", ["/no/where/.s.PGSQL.7"]),
        ("postgres:///board?host=%2Fno%2Fone,%2Fno%2Ftwo", ["/no/one/.s.PGSQL.5432", "/no/two/.s.PGSQL.5432"]),
    ],
)
def test_sockets_are_found_in_each_form_of_address(monkeypatch, url, sockets):
    monkeypatch.delenv("PGPORT", raising=False)
    monkeypatch.setenv("WAKEBOARD_DATABASE_URL", url)
    monkeypatch.setenv("WAKEBOARD_REDIS_URL", "unix://:password@/no/redis.sock?db=1")
    assert sorted(map(str, database_sockets([]))) == sorted([*sockets, "/no/redis.sock"])
