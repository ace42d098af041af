"""Finding bubblewrap, and the command line that starts a program inside it."""

import errno
import os
import shutil
import signal
import subprocess
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Self

from wakeboard.errors import UserError
from wakeboard.services.programs import installed
from wakeboard.worker.sandbox.mounts import ROOT, Mount, options, readable

BUBBLEWRAP = "bubblewrap 0.*"
_ENV = "/usr/bin/env"

# Runs inside, as the program's parent. Its exit kills all that is left in the sandbox, so it first gives those
# processes SIGTERM and a second: git, for one, tidies a repository in the background and must drop its lock files.
# As the child of the sandbox's own init, `kill -1` reaches only the sandbox. Its own messages, such as "Killed", are
# kept out of the program's standard error.
_SUPERVISOR = """
exec 3>&2 2>/dev/null
(exec "$@" 2>&3 3>&-)
status=$?
if [ "$PPID" = 1 ] && kill -s TERM -- -1; then
    for _ in 1 2 3 4 5 6 7 8 9 10; do kill -s 0 -- -1 || break; command -p sleep 0.1; done
fi
exit $status
"""


class SandboxUnavailable(UserError):
    """Says why, and how to cure it."""


@dataclass(frozen=True)
class Sandbox:
    """One program's view of the machine."""

    bubblewrap: Path
    mounts: tuple[Mount, ...]
    flags: tuple[str, ...] = ()  # Further options of bubblewrap's.

    def with_mounts(self, *mounts: Mount) -> Self:
        return replace(self, mounts=(*self.mounts, *mounts))

    def with_flags(self, *flags: str) -> Self:
        return replace(self, flags=(*self.flags, *flags))

    def host_path(self, path: Path) -> Path:
        """Where the host has a file that the program knows as `path`."""
        real = Path(os.path.realpath(path))
        for _, place, source in self.mounts:
            if source != place and real.is_relative_to(place):
                return source / real.relative_to(place)
        return path

    def command(self, argv: Sequence[str], cwd: Path, env: Mapping[str, str]) -> tuple[list[str], dict[str, str]]:
        """What to start in place of `argv`, and its environment. Raises the `OSError` that starting `argv` would."""
        os.scandir(cwd).close()  # Bubblewrap would report a bad folder or program only as exit status 1.
        program = _find(argv[0], cwd, env)
        # A stop sends SIGTERM to all, and bubblewrap would die of it at once and take the program along.
        command = [_ENV, "--ignore-signal=TERM", str(self.bubblewrap), "--unshare-user", "--unshare-pid"]
        # Root could unmount a cover if it kept its capabilities.
        command += ["--die-with-parent", "--cap-drop", "ALL", *options(self.mounts), *self.flags]
        command += ["--chdir", os.path.realpath(cwd), "--", "/bin/sh", "-c", _SUPERVISOR, "sh"]
        aliases, restoring = _carry_odd_names(env)
        command += [_ENV, "--default-signal=TERM", *restoring]
        if "=" in program:  # `env` would take it for a variable.
            command += ["nice", "-n", "0"]
        return [*command, program, *argv[1:]], {**env, **aliases}


def _carry_odd_names(env: Mapping[str, str]) -> tuple[dict[str, str], list[str]]:
    """A shell drops variables such as `a.b`. Returns aliases for them, and the options of `env` that restore them.

    The values stay out of the arguments, where other users could read them.
    """
    odd = [name for name in env if not (name.isascii() and name.isidentifier())]
    names = {f"WAKEBOARD_ALIAS_{index}": name for index, name in enumerate(odd)}
    words = [*(f"-u {alias}" for alias in names), "--"]
    for alias, name in names.items():
        escaped = name.replace("\\", "\\\\").replace("'", "\\'")
        words.append(f"'{escaped}='${{{alias}}}")
    return {alias: env[name] for alias, name in names.items()}, ["-S", " ".join(words)] if odd else []


def exit_status(status: int) -> int:
    """As `subprocess` gives it, negative for a signal. Bubblewrap reports death by signal N as 128 + N."""
    return 128 - status if status - 128 in signal.valid_signals() else status


def _find(program: str, cwd: Path, env: Mapping[str, str]) -> str:
    places = [cwd / program] if os.sep in program else [cwd / folder / program for folder in os.get_exec_path(env)]
    if found := next(filter(None, map(shutil.which, places)), None):
        return str(found)
    number = errno.EACCES if any(map(os.path.exists, places)) else errno.ENOENT
    raise OSError(number, os.strerror(number), program)


@cache
def working_bubblewrap() -> Path:
    """The `bwrap` on PATH, or else conda-forge's, once it has been seen to start a program. Blocks."""
    if sys.platform != "linux":
        raise SandboxUnavailable("The sandbox needs Linux. Run the worker there, as in a virtual machine.")
    try:
        path = Path(shutil.which("bwrap") or installed(BUBBLEWRAP) / "bwrap").absolute()
    except (UserError, OSError) as error:
        reason = str(error).splitlines()[0]
        raise SandboxUnavailable(f"{reason}\nInstall your system's `bubblewrap` package.") from None
    command, _ = Sandbox(path, (readable(ROOT),)).command(["/bin/sh", "-c", ":"], ROOT, {})
    trial = subprocess.run(command, env={}, stdin=subprocess.DEVNULL, capture_output=True, text=True, errors="replace")
    if trial.returncode:
        said = trial.stderr.strip() or f"exit status {trial.returncode}"
        raise SandboxUnavailable(f"{path} cannot start a sandbox: {said}\n{_cure(path, said)}")
    return path


def _cure(path: Path, said: str) -> str:
    if "-signal" in said:
        return f"Install GNU coreutils 8.31 or newer, for its {_ENV}."
    if _kernel_setting("kernel/apparmor_restrict_unprivileged_userns") == "1":
        profile = f'abi <abi/4.0>, profile wakeboard-bwrap "{path.resolve()}" flags=(unconfined) {{ userns, }}'
        return (
            "AppArmor restricts user namespaces here. Put this line in /etc/apparmor.d/wakeboard-bwrap, then run"
            f" `sudo systemctl reload apparmor`:\n  {profile}"
        )
    for name, value in (("kernel/unprivileged_userns_clone", 1), ("user/max_user_namespaces", 15_000)):
        if _kernel_setting(name) == "0":
            return f"User namespaces are turned off. Run `sudo sysctl {name.replace('/', '.')}={value}`."
    return (
        "It needs user namespaces. Start a Docker container with `--security-opt seccomp=unconfined --security-opt"
        " apparmor=unconfined --security-opt systempaths=unconfined`. On Windows, use WSL 2."
    )


def _kernel_setting(name: str) -> str | None:
    try:
        return Path("/proc/sys", name).read_text().strip()
    except OSError:
        return None
