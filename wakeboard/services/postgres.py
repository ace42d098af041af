"""A PostgreSQL cluster in the data folder."""

import os
import shutil
import subprocess
from contextlib import suppress
from pathlib import Path
from urllib.parse import quote

import psutil

from wakeboard.errors import UserError
from wakeboard.services.service import MARKER, Service

ROLE = "wakeboard"
_ACCESS_RULES = "local all all scram-sha-256\n"


class Postgres(Service):
    name = "postgres"

    def __init__(self, programs: Path, data_dir: Path, sockets: Path, *, durable: bool) -> None:
        super().__init__(programs, data_dir, sockets)
        self.durable = durable

    def url(self, database: str = "postgres") -> str:
        # The port only names the socket. Stating it keeps a PGPORT in the user's environment out.
        return f"postgresql://{ROLE}:{self.password}@/{database}?host={quote(str(self.sockets))}&port=5432"

    def prepare(self) -> None:
        if not self.folder.exists():
            self._create_cluster()
        self.account.give(self.folder)
        self.folder.chmod(0o700)
        for lock in (self.folder / "postmaster.pid", self.sockets / ".s.PGSQL.5432.lock"):
            _remove_if_stale(lock)
        self._require_password()

    def command(self) -> list[str]:
        settings = {
            "listen_addresses": "",
            "unix_socket_directories": self.sockets,
            "max_connections": 200,
            "fsync": "on" if self.durable else "off",
            "timezone": "UTC",
            "jit": "off",  # Compiling takes longer than any of our statements.
            "log_checkpoints": "off",
            "log_min_error_statement": "panic",  # Statements hold users' text.
        }
        options = [f"--{name}={value}" for name, value in settings.items()]
        return [str(self.programs / "postgres"), "-D", self.account.name_for(self.folder), *options]

    def is_ready(self, pid: int) -> bool:
        # What pg_ctl reads: the first line is the process, and the eighth its state.
        try:
            lines = (self.folder / "postmaster.pid").read_text().splitlines()
        except FileNotFoundError:
            return False
        return len(lines) >= 8 and lines[0] == str(pid) and lines[7].strip() == "ready"

    def locale_options(self) -> list[str]:
        """PostgreSQL's own Unicode rules, which no upgrade of the operating system can reorder under an index."""
        return ["--locale=C", "--locale-provider=builtin", "--builtin-locale=C.UTF-8"]

    def _require_password(self) -> None:
        """Make the cluster ask for the password in our file, unless it does. It takes no connections meanwhile."""
        applied = self.folder / "wakeboard-password.sha256"
        if applied.exists() and applied.read_text() == self.password_hash:
            return
        statements = (
            # Rounds of hashing protect only a password that can be guessed, and each connection would pay for them.
            "SELECT set_config(name, '1', false) FROM pg_settings WHERE name = 'scram_iterations'\n"
            f"ALTER ROLE {ROLE} PASSWORD '{self.password}'\n"
        )
        command = [
            str(self.programs / "postgres"),
            *("--single", "-D", self.account.name_for(self.folder)),
            *("--exit_on_error=on", "--log_min_error_statement=panic", "--log_statement=none"),
            f"--fsync={'on' if self.durable else 'off'}",
            "template1",
        ]
        options = self.account.working_in(self.folder)
        result = subprocess.run(command, input=statements, capture_output=True, text=True, **options)
        if result.returncode:
            raise UserError(f"Could not set the password of the database in {self.folder}:\n{result.stderr.strip()}")
        with (self.folder / "pg_hba.conf").open("w") as rules:
            rules.write(_ACCESS_RULES)
            rules.flush()
            os.fsync(rules.fileno())
        applied.write_text(self.password_hash)

    def _create_cluster(self) -> None:
        # Built aside and renamed, so that an interrupted first start leaves no half-made cluster.
        draft = self.folder.with_name(".wakeboard-draft")
        shutil.rmtree(draft, ignore_errors=True)
        draft.mkdir(mode=0o700)
        self.account.give(draft)
        command = [
            str(self.programs / "initdb"),
            f"--pgdata={self.account.name_for(draft)}",
            f"--username={ROLE}",
            "--auth=reject",  # Until `_require_password` has run.
            "--encoding=UTF8",
            *self.locale_options(),
            *([] if self.durable else ["--no-sync"]),
        ]
        result = subprocess.run(command, capture_output=True, text=True, **self.account.working_in(draft))
        if result.returncode:
            raise UserError(f"Could not create a database in {self.folder}:\n{result.stderr.strip()}")
        (draft / MARKER).touch()
        draft.rename(self.folder)


def _remove_if_stale(lock: Path) -> None:
    """PostgreSQL honours a lock file while any process has its number, which after a reboot may be anyone's."""
    with suppress(FileNotFoundError, ValueError, psutil.NoSuchProcess):
        holder = psutil.Process(int(lock.read_text().partition("\n")[0]))
        if holder.name() == "postgres" and holder.status() != psutil.STATUS_ZOMBIE:
            return
    lock.unlink(missing_ok=True)
