"""Both services on one data folder, for as long as a `with` block lasts."""

import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from wakeboard.errors import UserError
from wakeboard.services.account import Account
from wakeboard.services.locks import file_lock
from wakeboard.services.postgres import Postgres
from wakeboard.services.programs import service_programs
from wakeboard.services.redis import Redis
from wakeboard.services.sockets import runtime_folder


class DataFolderInUse(UserError):
    pass


@dataclass(frozen=True)
class LocalServices:
    postgres: Postgres
    redis: Redis

    @property
    def database_url(self) -> str:
        return self.postgres.url()

    @property
    def redis_url(self) -> str:
        return self.redis.url()


@contextmanager
def local_services(data_dir: Path, *, durable: bool = True) -> Iterator[LocalServices]:
    """Run PostgreSQL and Redis on `data_dir`. Only throwaway data may do without `durable`, which is fsync."""
    data_dir = data_dir.resolve()
    data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
    with ExitStack() as stack:
        try:
            stack.enter_context(file_lock(data_dir / "services.lock", wait=False))
        except BlockingIOError:
            raise DataFolderInUse(
                f"Another Wakeboard is using {data_dir}. Stop it, or choose another folder with --data."
            ) from None
        programs = service_programs()
        sockets = stack.enter_context(_socket_folder(data_dir))
        services = LocalServices(
            Postgres(programs, data_dir, sockets, durable=durable), Redis(programs, data_dir, sockets)
        )
        for service in (services.postgres, services.redis):
            stack.callback(service.stop)
            service.start()
        yield services


def running_services(data_dir: Path) -> LocalServices:
    """The addresses of the services that another process runs on `data_dir`."""
    link = data_dir / "sockets"
    if not link.is_symlink():
        raise UserError(f"The Wakeboard on {data_dir} is starting or stopping. Try again in a moment.")
    programs, sockets = service_programs(), link.readlink()
    return LocalServices(Postgres(programs, data_dir, sockets, durable=True), Redis(programs, data_dir, sockets))


@contextmanager
def _socket_folder(data_dir: Path) -> Iterator[Path]:
    """A private folder, linked from the data folder.

    A socket's path may be only 107 bytes long, and the services' account must reach it. Neither can be
    promised of the data folder or of $TMPDIR.
    """
    link = data_dir / "sockets"
    if link.is_symlink():  # Left by a server that was killed.
        with suppress(OSError):
            link.readlink().rmdir()
        link.unlink()
    with tempfile.TemporaryDirectory(dir=runtime_folder(), ignore_cleanup_errors=True) as name:
        Account().give(Path(name))
        link.symlink_to(name)
        try:
            yield Path(name)
        finally:
            link.unlink(missing_ok=True)
