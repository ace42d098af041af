"""The server's side of credentials.json, from which the command line learns where to call and with what key."""

import os
import tempfile
from pathlib import Path

import msgspec

from wakeboard.client.credentials import FILE_NAME, Credentials
from wakeboard.errors import UserError


def stored_credentials(data_dir: Path) -> Credentials | None:
    path = data_dir / FILE_NAME
    try:
        return msgspec.json.decode(path.read_bytes(), type=Credentials)
    except FileNotFoundError:
        return None
    except msgspec.DecodeError as error:
        raise UserError(f"{path} is damaged ({error}). Delete it, then run `wakeboard key recover --save`.") from None


def save_credentials(data_dir: Path, credentials: Credentials) -> None:
    write_private(data_dir / FILE_NAME, msgspec.json.format(msgspec.json.encode(credentials)) + b"\n")


def write_private(path: Path, content: bytes) -> None:
    """Replace the file atomically. Only its owner can read it, even while it is being written."""
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with tempfile.NamedTemporaryFile(dir=path.parent, prefix=f".{path.name}.", delete=False) as draft:
        draft.write(content)
        draft.flush()
        os.fsync(draft.fileno())
    Path(draft.name).replace(path)
