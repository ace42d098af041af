"""What the shell offers for an agent or a card. Without a server it offers nothing, and says nothing."""

import re
from collections.abc import Callable, Iterable
from itertools import islice
from pathlib import Path

import typer

from wakeboard.client import Client
from wakeboard.client.credentials import load_credentials
from wakeboard.errors import UserError

# Some shells evaluate what they are offered, and others choose these names.
_PLAIN = re.compile(r"[\w.-]+")
_MOST = 200


def agents(ctx: typer.Context, incomplete: str) -> list[str]:
    return _offer(ctx, incomplete, lambda client: (agent.name for agent in client.team.all()))


def cards(ctx: typer.Context, incomplete: str) -> list[str]:
    return _offer(ctx, incomplete, lambda client: (card.id for card in client.board.cards()))


def _offer(ctx: typer.Context, incomplete: str, fetch: Callable[[Client], Iterable[str]]) -> list[str]:

    try:
        server = load_credentials(Path(data) if (data := ctx.params.get("data")) else None)
        with Client(server.url, server.token, timeout=2, retries=0) as client:
            return [w for w in islice(fetch(client), _MOST) if w.startswith(incomplete) and _PLAIN.fullmatch(w)]
    except UserError:
        return []
