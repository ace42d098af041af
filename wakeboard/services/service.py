"""One background program that we start, watch and stop."""

import hashlib
import signal
import subprocess
import time
from abc import ABC, abstractmethod
from contextlib import suppress
from functools import cached_property
from pathlib import Path

import psutil

from wakeboard.errors import UserError
from wakeboard.services.account import Account
from wakeboard.services.passwords import stored_password
from wakeboard.spawning import SPAWNING

START_SECONDS = 300  # PostgreSQL may have a long log to replay.
STOP_SECONDS = 60
# Marks a folder as ours. `--data /var/lib` must not take over the machine's own PostgreSQL or Redis.
MARKER = "made-by-wakeboard"


class Service(ABC):
    """A program with a folder in the data folder, which listens on a socket in `sockets`."""

    name: str

    def __init__(self, programs: Path, data_dir: Path, sockets: Path) -> None:
        self.programs = programs
        self.sockets = sockets
        self.folder = data_dir / self.name
        self.log = data_dir / f"{self.name}.log"
        self.password_file = data_dir / f"{self.name}.password"
        self.account = Account()
        self._process: subprocess.Popen[bytes] | None = None
        self._guard: subprocess.Popen[bytes] | None = None

    @abstractmethod
    def prepare(self) -> None:
        """Make the folder fit to start from."""

    @abstractmethod
    def command(self) -> list[str]: ...

    @abstractmethod
    def is_ready(self, pid: int) -> bool: ...

    @cached_property
    def password(self) -> str:
        return stored_password(self.password_file)

    @property
    def password_hash(self) -> str:
        """Safe for others to see, since the password is 256 random bits."""
        return hashlib.sha256(self.password.encode()).hexdigest()

    @property
    def is_running(self) -> bool:
        return self._process is not None and self._process.poll() is None

    def start(self) -> None:
        """Start or restart, and return once connections are accepted."""
        if self.folder.exists() and any(self.folder.iterdir()) and not (self.folder / MARKER).exists():
            raise UserError(f"{self.folder} was not made by Wakeboard. Choose another folder with --data.")
        self.stop()
        self._end_leftovers()
        self.prepare()
        with SPAWNING, self.log.open("ab") as log:
            # In its own session, so that Ctrl-C reaches only the server, which drains before it stops us.
            process = self._process = subprocess.Popen(
                self.command(),
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
                **self.account.working_in(self.folder),
            )
            # If we are killed, the guard's input closes and it stops the service for us.
            self._guard = subprocess.Popen(
                ["/bin/sh", "-c", f"read _; kill -INT {process.pid}"],
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                start_new_session=True,
            )
        deadline = time.monotonic() + START_SECONDS
        while not self.is_ready(process.pid):
            if process.poll() is not None or time.monotonic() > deadline:
                self.stop()
                last_words = "\n".join(self.log.read_text(errors="replace").splitlines()[-8:])
                raise UserError(f"The local {self.name} did not start. The end of {self.log}:\n{last_words}")
            time.sleep(0.02)

    def stop(self, how: signal.Signals = signal.SIGINT) -> None:
        """Stop, and wait for the end. Both programs take SIGINT as a quick, clean shutdown."""
        if self._process:
            self._process.send_signal(how)
            try:
                self._process.wait(STOP_SECONDS)
            except subprocess.TimeoutExpired:
                self._process.kill()
                self._process.wait()
        if self._guard:
            self._guard.kill()
            self._guard.communicate()
        self._process = self._guard = None

    def kill(self) -> None:
        """End as a crash would."""
        self.stop(signal.SIGKILL)
        self._end_leftovers()

    def _end_leftovers(self) -> None:
        """Kill what remains of an earlier run: our program, working in our folder. PostgreSQL replays its log."""
        program = Path(self.command()[0]).name
        while leftovers := [process for process in psutil.process_iter() if self._is_leftover(process, program)]:
            for process in leftovers:
                with suppress(psutil.NoSuchProcess):
                    process.kill()
            time.sleep(0.02)

    def _is_leftover(self, process: psutil.Process, program: str) -> bool:
        try:
            return process.name() == program and process.cwd() == str(self.folder)
        except (psutil.Error, OSError):
            return False
