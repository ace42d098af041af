"""The `[github]` table: the repository whose issues become cards."""

import re
from typing import Annotated
from urllib.parse import urlsplit

from pydantic import AfterValidator, Field

from wakeboard.client.transport import is_loopback
from wakeboard.team.fields import Name, Seconds, Section, Text
from wakeboard.team.runners import HttpUrl

_TOKEN_PREFIX = re.compile(r"gh[pousr]_[A-Za-z0-9_.-]{30}|github_pat_|[0-9a-f]{40}$")


def _owner_and_name(repository: str) -> str:
    if not re.fullmatch(r"[\w-]{1,100}/(?!\.+$)[\w.-]{1,100}", repository.strip(), re.ASCII):
        raise ValueError('Give the repository as its owner and name, such as "acme/shop".')
    return repository.strip().removesuffix(".git")


def _variable_name(name: str) -> str:
    """The name is logged and shown in Needs you, so a token that was pasted in its place must not pass."""
    if not (name.isascii() and name.isidentifier()) or _TOKEN_PREFIX.match(name):
        raise ValueError("Give the name of an environment variable, such as GITHUB_TOKEN, and put the token in that.")
    return name


def _one_label(label: str) -> str:
    if "," in label:
        raise ValueError("Give one label. GitHub would read a name with a comma as two.")
    return label


def _safe_for_token(url: str) -> str:
    parts = urlsplit(url)
    if parts.scheme != "https" and not is_loopback(url):
        raise ValueError("The token is sent to this address, so it must begin with https://.")
    if "@" in parts.netloc or parts.query or parts.fragment:
        raise ValueError('Give only a host and a path, such as "https://github.example.com/api/v3".')
    return f"{parts.scheme}://{parts.netloc.lower()}{parts.path.rstrip('/')}"


class GitHubSpec(Section):
    repository: Annotated[Text, AfterValidator(_owner_and_name)]
    token_env: Annotated[Name, AfterValidator(_variable_name)] = "GITHUB_TOKEN"
    label: Annotated[Name, AfterValidator(_one_label)] = "wakeboard"
    board: Name | None = None
    assignee: Name | None = None
    poll: Annotated[Seconds, Field(ge=1, le=86_400)] = 60
    api_url: Annotated[HttpUrl, AfterValidator(_safe_for_token)] = "https://api.github.com"

    @property
    def identity(self) -> str:
        """The name of its sync on the server, which all workers share."""
        host = (urlsplit(self.api_url).hostname or "").removeprefix("api.")
        return f"{host}/{self.repository.lower()}"
