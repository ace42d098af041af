"""Shell completion of agents' names and cards' ids. Without a server there are no suggestions, and no error."""

import re
from collections.abc import Callable, Iterable
from itertools import islice
from pathlib import Path

import typer

from wakeboard.client import Client
from wakeboard.client.credentials import load_credentials
from wakeboard.errors import UserError

# Other people choose these names, and some shells evaluate their suggestions, so only plain words are suggested.
_PLAIN = re.compile(r"[\w.-]+")
_MAX_SUGGESTIONS = 200


def agents(ctx: typer.Context, incomplete: str) -> list[str]:
    return _suggest(ctx, incomplete, lambda client: (agent.name for agent in client.team.all()))


def cards(ctx: typer.Context, incomplete: str) -> list[str]:
    return _suggest(ctx, incomplete, lambda client: (card.id for card in client.board.cards()))


def _suggest(ctx: typer.Context, incomplete: str, fetch: Callable[[Client], Iterable[str]]) -> list[str]:

    try:
        server = load_credentials(Path(data) if (data := ctx.params.get("data")) else None)
        with Client(server.url, server.token, timeout=2, retries=0) as client:
            return [
                w for w in islice(fetch(client), _MAX_SUGGESTIONS) if w.startswith(incomplete) and _PLAIN.fullmatch(w)
            ]
    except UserError:
        return []
