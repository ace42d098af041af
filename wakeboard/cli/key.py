"""`wakeboard key`."""

from typing import Annotated

import typer

from wakeboard.cli.lazy import lazy_group
from wakeboard.cli.options import AsJson, DataDir, id_argument
from wakeboard.cli.output import Cell, dim, print_json, print_list, report
from wakeboard.cli.server import connect, unless_refused
from wakeboard.cli.times import local
from wakeboard.client.text import one_line
from wakeboard.client.types import Key

_LAZY = {"recover": ("key_recover", "Make a new admin key when you have lost yours.")}
app = typer.Typer(
    name="key", cls=lazy_group(_LAZY), help="List, create, revoke and recover keys.", no_args_is_help=True
)

SCOPES = "agents:read, agents:write, sessions:write, checks:write, content:read or admin"


@app.command("list")
def list_keys(as_json: AsJson = False, data: DataDir = None) -> None:
    """List the keys in force. Needs an admin key."""

    def row(key: Key) -> list[Cell]:
        name = one_line(key.name + (f" ({key.person})" if key.person else ""))
        only = "" if key.agents is None else f"; runs {', '.join(key.agents) or 'no agent'}"
        return [dim(key.id), name, ", ".join(key.scopes) + one_line(only), local(key.expires_at) or dim("never")]

    with connect(data, as_json) as client:
        print_list(client.keys.all(), as_json, ["ID", "NAME", "SCOPES", "EXPIRES"], row, "No keys.")


@app.command()
def whoami(as_json: AsJson = False, data: DataDir = None) -> None:
    """Say which server is called, and with what rights."""
    with connect(data, as_json) as client:
        me = client.viewer()
    scopes = f", with the scopes {', '.join(me.scopes)}" if me.scopes else ""
    report(me, as_json, f"{me.id} of {me.organization_id} at {client.url}{scopes}.")


@app.command()
def create(
    name: Annotated[str, typer.Argument(help="What the key is for.")],
    scope: Annotated[list[str], typer.Option(help=f"What it may do: {SCOPES}. Repeat for several.")],
    person: Annotated[str | None, typer.Option(help="The person in whose name it writes.")] = None,
    agent: Annotated[list[str] | None, typer.Option(help="Run only this agent's sessions. Repeat for several.")] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print a refusal as JSON too.")] = False,
    data: DataDir = None,
) -> None:
    """Create a key, and print its id and token as JSON. The token is shown only this once. Needs an admin key."""
    scopes = [one for given in scope for one in given.replace(",", " ").lower().split()]
    with connect(data, as_json) as client:
        key = unless_refused(client.keys.create(name, scopes, person=person, agents=agent or None))
    print_json({"id": key.key_id, "token": key.token})


@app.command()
def revoke(
    key_id: Annotated[str, id_argument("The key's key_ id.")], as_json: AsJson = False, data: DataDir = None
) -> None:
    """Revoke a key, and close its subscriptions. Needs an admin key."""
    with connect(data, as_json) as client:
        report({"id": unless_refused(client.keys.revoke(key_id))}, as_json, f"Revoked {key_id}.")
