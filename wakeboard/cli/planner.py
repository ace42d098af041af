"""`wakeboard planner`."""

import hashlib
import json
import shlex
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import msgspec
import typer

from wakeboard.cli.options import DataDir
from wakeboard.cli.server import connect, find_board, unless_refused
from wakeboard.client import ApiError, Client
from wakeboard.data_folders import claim_data_folder
from wakeboard.server.credentials import write_private

app = typer.Typer()

# Not a person's key: a model must not approve work or force a card in its user's name.
_SCOPES = ["agents:read", "agents:write"]
_BEARER = "Bearer "
# Without the last line, or `alwaysLoad` for Claude Code, a model must think of searching for the tools.
_CODEX_TABLE = """
[mcp_servers.wakeboard]
url = {url}
http_headers_helper = {helper}
omit_tools_from = ["deferred", "code_mode"]"""


class Cli(StrEnum):
    CLAUDE_CODE = "claude-code"
    CODEX = "codex"


class _Headers(msgspec.Struct, rename="pascal"):
    authorization: str


@app.command()
def planner(cli: Annotated[Cli, typer.Argument(help="Your coding CLI.")], data: DataDir = None) -> None:
    """Print the MCP configuration with which your own coding CLI plans on the company board. Needs an admin key.

    \b
    claude mcp add-json wakeboard "$(wakeboard planner claude-code)"
    wakeboard planner codex >> ~/.codex/config.toml
    """
    with connect(data) as client:
        find_board(client, None)  # Without one, the CLI would connect and be offered no board tool.
        headers_file = _headers_file(client, claim_data_folder(data))
    # Agents' runs can read a CLI's settings but not the data folder, so the settings only say where the key is.
    url, helper = f"{client.url}/mcp", shlex.join(["cat", str(headers_file)])
    if cli is Cli.CLAUDE_CODE:
        typer.echo(json.dumps({"type": "http", "url": url, "headersHelper": helper, "alwaysLoad": True}))
    else:
        typer.echo(_CODEX_TABLE.format(url=_toml(url), helper=_toml(helper)))


def _headers_file(client: Client, data_dir: Path) -> Path:
    """The file with the planner's key, which is made on first use and after it was revoked."""
    # A file for each server and organization, so that an earlier configuration never sends its key to another.
    place = hashlib.sha256(f"{client.url} {client.viewer().organization_id}".encode()).hexdigest()[:12]
    path = data_dir / f"planner-{place}.json"
    if not _holds_live_key(path, client.url):
        key = unless_refused(client.keys.create("planner", _SCOPES))
        write_private(path, msgspec.json.encode(_Headers(_BEARER + key.token)))
        typer.echo(f"Made the key {key.key_id}. `wakeboard key revoke` ends it.", err=True)
    return path


def _holds_live_key(path: Path, url: str) -> bool:
    try:
        token = msgspec.json.decode(path.read_bytes(), type=_Headers).authorization.removeprefix(_BEARER)
        Client(url, token).viewer()
    except (FileNotFoundError, msgspec.DecodeError):
        return False
    except ApiError as error:
        if error.code == "UNAUTHENTICATED":
            return False
        raise
    return True


def _toml(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)  # TOML has JSON's escapes, except for its pairs of surrogates.
