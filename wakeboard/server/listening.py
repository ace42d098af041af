"""The port, and the open files that its connections need."""

import errno
import socket
import sys
from collections.abc import Sequence
from contextlib import suppress

from wakeboard.errors import UserError
from wakeboard.open_files import allow_open_files

BACKLOG = 2048
OPEN_FILES = 65536
_FEWEST_KEPT = 128
# Linux would otherwise hold up to 4 MB for each client that does not read.
_UNSENT_BYTES = 128 * 1024
_TCP_NOTSENT_LOWAT = 0x201 if sys.platform == "darwin" else 25  # conda-forge's Python has no name for it.


class PortTaken(UserError):
    pass


def listen(host: str, ports: Sequence[int]) -> socket.socket:
    """Take the first port that is free, or any free one for 0. This comes first, so a taken port starts nothing."""
    for port in ports[:-1]:
        with suppress(PortTaken):
            return _listen_on(host, port)
    return _listen_on(host, ports[-1])


def _listen_on(host: str, port: int) -> socket.socket:
    try:
        family, _, _, _, address = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0]
        listener = socket.create_server(address, family=family, backlog=BACKLOG)
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            raise PortTaken(
                f"Port {port} on {host} is taken. Stop what is using it, or choose another with --port."
            ) from None
        raise UserError(f"Cannot listen on {host}, port {port}: {error.strerror}") from None
    with suppress(OSError):  # Connections inherit it. Not every kernel has it.
        listener.setsockopt(socket.IPPROTO_TCP, _TCP_NOTSENT_LOWAT, _UNSENT_BYTES)
    return listener


def url_of(listener: socket.socket) -> str:
    """Where this machine reaches the listener."""
    host, port = listener.getsockname()[:2]
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def fit_to_file_limit(connections: int) -> int:
    """Raise the limit on open files, and return how many of the connections then fit.

    A tenth of the files are kept for the database, Redis and agents' runs.
    """
    files = allow_open_files(max(OPEN_FILES, 2 * connections))
    return min(connections, max(files // 2, files - max(_FEWEST_KEPT, files // 10)))


def too_few_files(fitting: int) -> str:
    return (
        f"The limit on open files leaves room for only {fitting} connections in a process. "
        "Raise it with `ulimit -n` or systemd's LimitNOFILE, or lower WAKEBOARD_MAX_CONNECTIONS."
    )
