"""The passwords of the local services, each in a file that only the data folder's owner can read."""

import fcntl
import os
import re
import secrets
from pathlib import Path

from wakeboard.errors import UserError


def stored_password(path: Path) -> str:
    """The password in this file, which is made if there is none. It needs no quoting in SQL or in a URL."""
    with os.fdopen(os.open(path, os.O_RDWR | os.O_CREAT, 0o600), "r+b") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        password = file.read().strip()
        if not password:
            password = secrets.token_hex(32).encode()
            file.write(password + b"\n")
    if not re.fullmatch(rb"[0-9a-f]{64}", password):
        raise UserError(f"{path} is damaged. Stop Wakeboard and delete the file: the next start makes a new one.")
    return password.decode()
