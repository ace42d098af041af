"""Where the sockets of PostgreSQL and Redis lie, so that the sandbox can keep runs away from them."""

import os
import stat
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from urllib.parse import parse_qs, unquote

from wakeboard.errors import UserError

_RECORD = "outside-sockets"
_POSTGRES_FOLDERS = ("/run/postgresql", "/var/pgsql_socket", "/tmp")  # Where asyncpg looks when no host is named.


def runtime_folder() -> Path:
    """Holds the socket folders of all this user's servers, so that one cover also hides those that start later."""
    folder = Path(f"/tmp/wakeboard-{os.geteuid()}")
    folder.mkdir(mode=0o700, exist_ok=True)
    found = folder.lstat()
    if not stat.S_ISDIR(found.st_mode) or found.st_uid != os.geteuid():
        raise UserError(f"{folder} is not a folder of this user's. Have it removed, and Wakeboard makes its own.")
    folder.chmod(0o711)  # Root's services run as another account, which must pass through.
    return folder


def record_outside_sockets(data_dir: Path, database_url: str, redis_url: str) -> None:
    """Note the sockets of services that the user runs, for workers that are not given the server's settings."""
    if sockets := list(_sockets_of(database_url, redis_url)):
        (data_dir / _RECORD).write_bytes(b"\0".join(map(os.fsencode, sockets)))


def database_sockets(data_folders: Iterable[Path | str]) -> Iterator[Path]:
    """The paths to cover for these folders' servers, and for the services that our own environment names."""
    sockets = list(_sockets_of(*(os.environ.get(f"WAKEBOARD_{name}_URL", "") for name in ("DATABASE", "REDIS"))))
    for folder in data_folders:
        if os.access(link := f"{folder}/sockets", os.F_OK):
            with suppress(OSError):
                yield Path(link).readlink()
        if os.access(record := f"{folder}/{_RECORD}", os.F_OK):
            with suppress(OSError):
                sockets += [Path(os.fsdecode(name)) for name in Path(record).read_bytes().split(b"\0") if name]
    for socket in sockets:
        # A cover on the socket alone lapses when its service restarts, so its folder is covered where that is harmless.
        yield socket.parent if _holds_only_sockets(socket.parent) else socket


def _sockets_of(database_url: str, redis_url: str) -> Iterator[Path]:
    if redis_url.strip().startswith("unix://"):
        yield Path("/", unquote(redis_url.strip().removeprefix("unix://").partition("?")[0].partition("/")[2]))
    if not database_url.strip():
        return
    address, _, query = database_url.strip().partition("://")[2].partition("?")
    parameters = {name: values[-1] for name, values in parse_qs(query).items()}
    hosts = unquote(address.partition("/")[0].rpartition("@")[2]) or parameters.get("host") or os.environ.get("PGHOST")
    ports = (parameters.get("port") or os.environ.get("PGPORT") or "5432").split(",")
    for host in hosts.split(",") if hosts else _POSTGRES_FOLDERS:
        folder, _, port = host.partition(":")
        if folder.startswith("/"):
            yield from (Path(folder, f".s.PGSQL.{number}") for number in ([port] if port else ports))


def _holds_only_sockets(folder: Path) -> bool:
    with suppress(OSError):
        shared = folder.stat().st_mode & stat.S_ISVTX and folder.name == "tmp"
        return not shared and all(path.is_socket() or path.suffix in (".lock", ".pid") for path in folder.iterdir())
    return False
