"""Keeps tokens and a runner's secrets out of the output that leaves this machine."""

import os
import re
from collections.abc import Collection, Iterable, Iterator, Mapping

import msgspec

from wakeboard.team.runners import CliRunner, RunnerSpec

MASK = "[masked]"
_SHORTEST = 8  # Masking a shorter value would riddle ordinary text.
_SECRET_NAME = re.compile(r"TOKEN(?!S|IZ)|SECRET|PASSW|PASSPHRASE|CREDENTIAL|(KEY|AUTH|COOKIE|_PAT|_PASS|_PWD|DSN)S?$")
_NAMES_A_FILE = re.compile(r"_(FILE|PATH|DIR|SOCK)$")
_PASSWORD_IN_URL = re.compile(r"://[^/@:\s]*:([^/@\s]+)@")
# Any key, session token or sign-in code, whoever it belongs to.
_TOKEN = re.compile(r"wb[ksc]_[A-Za-z0-9_-]{43}")
_START_OF_TOKEN = re.compile(r"w(b([ksc](_[A-Za-z0-9_-]{0,42})?)?)?\Z")
_TOKEN_LENGTH = 47


def secrets_of(runner: RunnerSpec | None, env: Mapping[str, str], secret_names: Collection[str]) -> set[str]:
    """Of a run with this environment. The worker's own count too, since a run may find them in a file."""
    tables: list[Mapping[str, str]] = [os.environ, env]
    names, secrets = set(secret_names), set()
    for server in runner.mcp_servers.values() if isinstance(runner, CliRunner) else ():
        tables += [server.env, {"url": server.url or ""}]
        names.add(server.token_env or "")
        for name, value in server.headers.items():
            if name.lower() == "authorization" or _is_secret(name):
                secrets.add(value.split(" ", 1)[-1])  # Without a scheme, such as "Bearer".
    for table in tables:
        for name, value in table.items():
            secrets.update([value] if name in names or _is_secret(name) else [], _PASSWORD_IN_URL.findall(value))
    return secrets


def _is_secret(name: str) -> bool:
    name = name.upper().replace("-", "_")
    return bool(_SECRET_NAME.search(name)) and not _NAMES_A_FILE.search(name)


class Masker:
    def __init__(self, secrets: Iterable[str] = ()) -> None:
        # A secret of several lines is masked by the line, so that its line endings and indentation do not matter.
        lines = {line.strip() for secret in secrets for line in (secret, *secret.splitlines())}
        plain = {line.encode(errors="replace").decode() for line in lines if len(line) >= _SHORTEST}
        self._spellings = plain | {msgspec.json.encode(each).decode()[1:-1] for each in plain}

    def mask(self, text: str) -> str:
        return MaskedStream(self).feed(text, is_last=True)

    def matches(self, text: str) -> Iterator[tuple[int, int]]:
        yield from (match.span() for match in _TOKEN.finditer(text))
        for secret in self._spellings:
            start = text.find(secret)
            while start >= 0:
                yield start, start + len(secret)
                start = text.find(secret, start + len(secret))

    def undecided_from(self, text: str) -> int:
        """Where the end of the text starts to look like the beginning of a secret, or else its length."""
        token = _START_OF_TOKEN.search(text, max(len(text) - _TOKEN_LENGTH, 0))
        earliest = token.start() if token else len(text)
        for secret in self._spellings:
            start = text.find(secret[0], max(len(text) - len(secret) + 1, 0), earliest)
            while start >= 0 and not secret.startswith(text[start:]):
                start = text.find(secret[0], start + 1, earliest)
            if start >= 0:
                earliest = start
        return earliest


class MaskedStream:
    """Masks text that comes in chunks. What may be the beginning of a secret is held until the next chunk tells."""

    def __init__(self, masker: Masker) -> None:
        self._masker = masker
        self._held = ""
        self._masked = 0  # How much of the held text belongs to a secret whose mask has been given out.

    def feed(self, chunk: str, *, is_last: bool = False) -> str:
        text, done, parts = self._held + chunk, self._masked, []
        cut = len(text) if is_last else self._masker.undecided_from(text)
        for start, end in sorted(self._masker.matches(text)):
            if start >= cut:
                break
            if start >= done:
                parts += [text[done:start], MASK]
            done = max(done, end)
        parts.append(text[done:cut])
        self._held, self._masked = text[cut:], max(done - cut, 0)
        return "".join(parts)
