"""The name by which the server knows a repository's landing queue. Workers that can land the same commits share it."""

import hashlib
import os
import re
import tempfile
from contextlib import suppress
from weakref import WeakKeyDictionary

from wakeboard.worker.worktrees.repository import Repository

_ID_FILE = "wakeboard-id"
_SCHEME_AND_USER = re.compile(r"^(\w[\w+.-]*://)?([^@/]*@)?")
_places: WeakKeyDictionary[Repository, dict[str | None, str]] = WeakKeyDictionary()


async def queue_name(repository: Repository) -> str | None:
    """None without `land`."""
    land, remote = repository.spec.land, repository.spec.remote
    if land is None:
        return None
    places = _places.setdefault(repository, {})
    if remote not in places:
        place = await _address_of(repository, remote) if remote else _id_of(repository)
        places[remote] = hashlib.sha256(place.encode(errors="surrogateescape")).hexdigest()[:10]
    return f"{land}@{places[remote]}"


async def _address_of(repository: Repository, remote: str) -> str:
    """The same whether it is reached over SSH or HTTPS, and whoever logs in."""
    url = await repository.plumbing("ls-remote", "--get-url", remote)
    return _SCHEME_AND_USER.sub("", url).replace(":", "/").rstrip("/").removesuffix(".git")


def _id_of(repository: Repository) -> str:
    """Kept in the repository, since its path and its machine's name can both change while cards wait."""
    path = repository.common_dir / _ID_FILE
    if not path.exists():
        with tempfile.NamedTemporaryFile("w", dir=path.parent) as draft, suppress(FileExistsError):
            draft.write(os.urandom(16).hex())
            draft.flush()
            path.hardlink_to(draft.name)  # Of two workers that start together, one wins.
    return path.read_text()
