"""The names by which the CLI shows cards: `#12` on the company's board, and `OWNER#12` on another."""

from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from wakeboard.cli.server import look_up_card_id
from wakeboard.client import Client, ClientError
from wakeboard.client.credentials import load_credentials
from wakeboard.client.text import one_line
from wakeboard.errors import UserError

_CARDS_A_REQUEST = 50  # Well within the server's limit on aliases.
_PATIENCE_SECONDS = 3


class CardNames(dict[str, str]):
    """By id. A card that could not be looked up goes by its id."""

    def __missing__(self, card_id: str) -> str:
        return card_id


def card_names(client: Client, card_ids: Iterable[str | None]) -> CardNames:
    """Every command takes these names back, with no board named."""
    wanted, names = sorted({each for each in card_ids if each and each.startswith("crd_")}), CardNames()
    # A key may be allowed a command and not the reading of cards. A write that was made must not seem to have failed.
    with suppress(ClientError):
        for start in range(0, len(wanted), _CARDS_A_REQUEST):
            names.update(_look_up(client, wanted[start : start + _CARDS_A_REQUEST]))
    return names


def _look_up(client: Client, card_ids: list[str]) -> Iterator[tuple[str, str]]:
    ids = {f"c{n}": card_id for n, card_id in enumerate(card_ids)}
    declared = ", ".join(f"${alias}: ID!" for alias in ids)
    fields = " ".join(f"{alias}: card(id: ${alias}) {{ number board {{ id owner {{ name }} }} }}" for alias in ids)
    found = client.execute(f"query({declared}) {{ home: board {{ id }} {fields} }}", ids)
    for alias, card_id in ids.items():
        if card := found[alias]:
            is_at_home = found["home"] and found["home"]["id"] == card["board"]["id"]
            yield card_id, f"{'' if is_at_home else one_line(card['board']['owner']['name'])}#{card['number']}"


def card_names_if_served(data: Path | None, card_ids: Iterable[str | None]) -> CardNames:
    """For the commands that read this machine's files, and so must work while the server is stopped."""
    try:
        with _impatient_client(data) as client:
            return card_names(client, card_ids)
    except ClientError:
        return CardNames()


def local_card_id(data: Path | None, name: str, local_ids: Collection[str]) -> str | None:
    """Which of the ids in this machine's files is meant. Only a number or a key needs the server."""
    if name in local_ids:
        return name
    if (start := name.strip().lower()).startswith(("crd_", "ses_")):
        fitting = sorted({each for each in local_ids if each.startswith(start)})
        if len(fitting) > 1:
            raise UserError(f"{name!r} fits both {fitting[0]} and {fitting[1]}. Give more of the id.")
        return fitting[0] if fitting else None
    with _impatient_client(data) as client:
        card_id = look_up_card_id(client, name)
    return card_id if card_id in local_ids else None


def _impatient_client(data: Path | None) -> Client:
    server = load_credentials(data and data.expanduser())
    return Client(server.url, server.token, timeout=_PATIENCE_SECONDS, retries=0)
