"""Which port a named team is served on when none is asked for, so that several can be served at once."""

from contextlib import suppress
from pathlib import Path
from urllib.parse import urlsplit

from wakeboard.data_folders import all_data_folders
from wakeboard.errors import UserError
from wakeboard.server.credentials import stored_credentials

_PORTS_TRIED = 100


def ports_for_team(data_dir: Path, first: int) -> list[int]:
    """In order of preference: the one it had last, then those that no other data folder has had.

    A stopped team's port is left to it, since its workers and browser tabs go on calling there.
    """
    own = _last_port(data_dir)
    others = {_last_port(folder) for folder in all_data_folders()}
    unused = [port for port in range(first, first + _PORTS_TRIED + len(others)) if port not in others]
    return [own, *unused] if own else unused


def _last_port(data_dir: Path) -> int | None:
    with suppress(UserError, OSError, ValueError):  # A damaged file is reported by the server that needs it.
        if stored := stored_credentials(data_dir):
            return urlsplit(stored.url).port
    return None
