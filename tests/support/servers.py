"""Real `wakeboard` processes."""

import os
import signal
import socket
import subprocess
import sys
import time
from collections import deque
from contextlib import suppress

import httpx
import psutil

WAKEBOARD = [sys.executable, "-m", "wakeboard"]
_reservations = deque()


def free_port():
    """A port that refuses connections until a server takes it, and that the kernel gives to nobody else meanwhile.

    Linux lets a server with SO_REUSEADDR share the port with a socket that only holds it. Elsewhere it is let go.
    """
    holder = socket.socket()
    holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    holder.bind(("127.0.0.1", 0))
    port = holder.getsockname()[1]
    _reservations.append(holder)
    if len(_reservations) > (20 if sys.platform == "linux" else 0):  # More than any one test asks for.
        _reservations.popleft().close()
    return port


def alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def environment(inherited=os.environ, /, **settings):
    """Our environment without the developer's own Wakeboard settings. `lease_seconds=1` is WAKEBOARD_LEASE_SECONDS."""
    kept = {k: v for k, v in inherited.items() if not k.startswith("WAKEBOARD_") or k == "WAKEBOARD_CACHE_DIR"}
    return kept | {f"WAKEBOARD_{name.upper()}": str(value) for name, value in settings.items() if value is not None}


def run_cli(*arguments, **settings):
    """Run `wakeboard ARGUMENTS` to its end: `run_cli("apply", path, url=org.url, token=org.token).stdout`."""
    command = [*WAKEBOARD, *map(str, arguments)]
    return subprocess.run(command, env=environment(**settings), capture_output=True, text=True, timeout=150)


class Server:
    """`wakeboard serve` on a free loopback port, which it keeps across restarts."""

    def __init__(self, folder, database_url, redis_url, arguments=(), **settings):
        self.database_url, self.redis_url = database_url, redis_url
        self.arguments, self.settings = arguments, settings
        self.data_dir, self.log_path = folder / "data", folder / "server.log"
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.program, self.inherited = WAKEBOARD, os.environ
        self.process = None

    @property
    def log(self):
        return self.log_path.read_text()

    def start(self, wait=True):
        command = [*self.program, "serve", *map(str, self.arguments), f"--port={self.port}", f"--data={self.data_dir}"]
        env = environment(self.inherited, database_url=self.database_url, redis_url=self.redis_url, **self.settings)
        with self.log_path.open("a") as log:
            self.process = subprocess.Popen(command, env=env, stdin=subprocess.DEVNULL, stdout=log, stderr=log)
        if wait:
            self.wait_until_ready()
        return self

    def wait_until_ready(self):
        deadline = time.monotonic() + 150
        with httpx.Client(trust_env=False) as http:
            while self.process.poll() is None and time.monotonic() < deadline:
                with suppress(httpx.TransportError):
                    if http.get(f"{self.url}/readyz").is_success:
                        return
                time.sleep(0.1)
        raise AssertionError(f"the server did not become ready:\n{self.log}")

    def stop(self):
        """SIGTERM. Returns the exit status."""
        self.process.terminate()
        self.process.send_signal(signal.SIGCONT)  # In case a test froze it.
        try:
            return self.process.wait(60)
        finally:
            self.kill()

    def kill(self):
        """SIGKILL. `start` brings it back."""
        self.process.kill()
        self.process.wait()

    def restart(self):
        self.kill()
        return self.start()
