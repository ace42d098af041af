"""Finds the server's URL and the token to send to it."""

import os
from pathlib import Path

import msgspec

from wakeboard.client.errors import NoCredentials
from wakeboard.data_folders import data_folder

FILE_NAME = "credentials.json"


class Credentials(msgspec.Struct, frozen=True):
    url: str
    token: str

    def __repr__(self) -> str:
        return f"Credentials(url={self.url!r}, token=...)"


def load_credentials(data_dir: Path | None = None, team_file: Path | None = None) -> Credentials:
    """WAKEBOARD_URL and WAKEBOARD_TOKEN, or else the file that `wakeboard serve` wrote in the data folder."""
    url, token = os.environ.get("WAKEBOARD_URL", "").strip(), os.environ.get("WAKEBOARD_TOKEN", "").strip()
    if url and token:
        return Credentials(url, token)
    path = data_folder(data_dir, team_file) / FILE_NAME
    try:
        stored = msgspec.json.decode(path.read_bytes(), type=Credentials)
    except FileNotFoundError:
        raise NoCredentials(
            f"There is no {path}. Start a server with `wakeboard serve`, or set WAKEBOARD_URL and WAKEBOARD_TOKEN."
        ) from None
    except (OSError, msgspec.DecodeError) as error:
        raise NoCredentials(f"Cannot read {path}: {error}") from None
    if url and url.rstrip("/") != stored.url.rstrip("/"):
        # The stored key is for the stored server. Sending it to another would leak it.
        raise NoCredentials(f"WAKEBOARD_URL names {url}, so set WAKEBOARD_TOKEN to a key of that server.")
    return Credentials(stored.url, token or stored.token)
