"""Starting git, so that no setting of the user's and no file of an agent's changes what a command does."""

import asyncio
import subprocess
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from wakeboard.errors import UserError
from wakeboard.spawning import SPAWNING
from wakeboard.worker.guardian import Guardian
from wakeboard.worker.process import Input, run_process
from wakeboard.worker.sandbox import Sandbox, Sandboxes

_SETTINGS = (
    "core.hooksPath=/dev/null",
    "core.fsmonitor=false",
    "core.sparseCheckout=false",
    "core.ignoreStat=false",
    "core.splitIndex=false",
    "core.safecrlf=false",
    "color.ui=false",
    "commit.gpgSign=false",
    "log.showSignature=false",
    "merge.verifySignatures=false",
    "merge.autoStash=false",
    "submodule.recurse=false",
    "maintenance.auto=false",  # It would go into the background, and be ended there.
    "gc.auto=0",
    "rerere.enabled=false",  # Its records are read-only in the sandbox.
)
_OPTIONS = [word for setting in _SETTINGS for word in ("-c", setting)]
# These would point git at another repository, as they do when the worker is started from a git hook.
REPOSITORY_VARIABLES = frozenset(
    f"GIT_{name}"
    for name in ("DIR", "WORK_TREE", "COMMON_DIR", "INDEX_FILE", "OBJECT_DIRECTORY", "NAMESPACE", "PREFIX")
)
_EMAIL = "wakeboard@localhost"


class GitError(UserError):
    """Git failed, or a repository is not as it must be. `status` is git's exit status, and `output` its stdout."""

    def __init__(self, message: str, status: int = -1, output: str = "") -> None:
        super().__init__(message)
        self.status, self.output = status, output


@dataclass
class Host:
    """What the worker lends to all that starts a program in a repository."""

    data_dir: Path
    guardian: Guardian
    sandboxes: Sandboxes
    env: Mapping[str, str]  # Without the worker's secrets, and with no token.
    confined: bool  # False only if the team has turned the sandbox off for all its runners.


async def run_git(
    host: Host,
    place: Sequence[str],
    arguments: Sequence[str],
    *,
    env: Mapping[str, str],
    sandbox: Sandbox | None,
    extra_env: Mapping[str, str] | None = None,
    stdin: str = "",
    author: str = "wakeboard",
    limit: int | None = None,
) -> str:
    """Git's output without its last line break, and cut at `limit` bytes. `place` is the options that say where."""
    output, errors = bytearray(), bytearray()

    def collect(chunk: bytes) -> None:
        output.extend(chunk if limit is None else chunk[: limit - len(output)])

    try:
        status = await run_process(
            ["git", *_OPTIONS, *place, *arguments],
            cwd=Path("/"),
            env={**_environment(env, author), **(extra_env or {})},
            stdin=Input(stdin.encode(errors="surrogateescape")),
            stdout=collect,
            stderr=errors.extend,
            guardian=host.guardian,
            sandbox=sandbox,
        )
    except OSError as error:
        raise GitError(f"Cannot start git: {error.strerror}.") from None
    return _result(place, arguments, status, bytes(output), bytes(errors))


async def run_plumbing(place: Sequence[str], arguments: Sequence[str], *, env: Mapping[str, str], stdin: str) -> str:
    """As `run_git`, for a command that takes a moment and starts nothing, so that no guardian need watch it.

    It is left to finish if the caller is cancelled, and so leaves no lock file behind.
    """
    pipe, argv = subprocess.PIPE, ["git", *_OPTIONS, *place, *arguments]
    env = {**_environment(env, "wakeboard"), "GIT_NO_LAZY_FETCH": "1"}
    try:
        with SPAWNING:
            process = subprocess.Popen(
                argv, cwd="/", env=env, stdin=pipe, stdout=pipe, stderr=pipe, start_new_session=True
            )
    except OSError as error:
        raise GitError(f"Cannot start git: {error.strerror}.") from None
    output, errors = await asyncio.shield(
        asyncio.to_thread(process.communicate, stdin.encode(errors="surrogateescape"))
    )
    return _result(place, arguments, process.returncode, output, errors)


def _environment(env: Mapping[str, str], author: str) -> dict[str, str]:
    env = {name: value for name, value in env.items() if name not in REPOSITORY_VARIABLES}
    name = author if any(map(str.isalnum, author)) else "wakeboard"  # Git refuses a name that is all punctuation.
    env |= {"GIT_AUTHOR_NAME": name, "GIT_COMMITTER_NAME": "wakeboard", "GIT_TERMINAL_PROMPT": "0"}
    env["LANGUAGE"] = "en"  # Some of git's messages are read by this code.
    return env | {"GIT_AUTHOR_EMAIL": _EMAIL, "GIT_COMMITTER_EMAIL": _EMAIL, "GIT_LITERAL_PATHSPECS": "1"}


def _result(place: Sequence[str], arguments: Sequence[str], status: int, output: bytes, errors: bytes) -> str:
    text = output.decode(errors="surrogateescape").removesuffix("\n")
    if status:
        said = (errors or output)[-2000:].decode(errors="replace").strip()
        command = next(word for word in arguments if word[0] != "-" and "=" not in word)
        raise GitError(f"git {command} failed in {place[-1]}: {said}", status, text)
    return text


def split_paths(output: str) -> list[str]:
    """The entries of what git wrote with `-z`."""
    return output.split("\0")[:-1]


def join_paths(paths: Sequence[str]) -> str:
    return "".join(f"{path}\0" for path in paths)
