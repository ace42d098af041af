"""A Redis that only passes messages, and so stores nothing."""

import socket
from pathlib import Path
from urllib.parse import quote

from wakeboard.services.service import MARKER, Service


class Redis(Service):
    name = "redis"

    @property
    def socket_path(self) -> Path:
        return self.sockets / "redis.sock"

    def url(self) -> str:
        return f"unix://default:{self.password}@{quote(str(self.socket_path))}"

    def prepare(self) -> None:
        self.folder.mkdir(mode=0o700, exist_ok=True)
        (self.folder / MARKER).touch()
        self.account.give(self.folder)

    def command(self) -> list[str]:
        options = ["--port", "0", "--unixsocket", str(self.socket_path), "--save", "", "--loglevel", "warning"]
        # Any user can read a process's arguments, so Redis is given only the password's hash.
        user = ["--user", "default", "on", f"#{self.password_hash}", "allkeys", "allchannels", "allcommands"]
        return [str(self.programs / "redis-server"), *options, *user]

    def is_ready(self, pid: int) -> bool:
        with socket.socket(socket.AF_UNIX) as probe:
            return probe.connect_ex(str(self.socket_path)) == 0
