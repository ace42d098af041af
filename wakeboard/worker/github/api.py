"""Requests to one repository, as GitHub asks them to be made: one at a time, conditional, and with paced writes."""

import asyncio
import logging
import time
from collections.abc import AsyncGenerator, AsyncIterator, Awaitable, Callable, Iterator
from contextlib import asynccontextmanager, contextmanager
from typing import Any, NamedTuple, TypeVar
from urllib.parse import quote, urlencode

import msgspec
from cachetools import LRUCache
from githubkit import GitHub, Response
from githubkit.exception import RateLimitExceeded, RequestError, RequestFailed

from wakeboard.client.text import one_line
from wakeboard.client.transport import is_loopback
from wakeboard.errors import UserError
from wakeboard.team.github import GitHubSpec
from wakeboard.worker.github.payloads import Permission, User
from wakeboard.worker.masking import Masker

T = TypeVar("T")

PAGE_SIZE = 100
# Both are from GitHub's "Best practices for using the REST API".
WRITE_GAP_SECONDS = 1.0
LIMITED_SECONDS = 60.0
_TIMEOUT_SECONDS = 30
_CACHE_BYTES = 64_000_000
_VERSION = {"X-GitHub-Api-Version": "2022-11-28"}


class Unavailable(Exception):
    """An outage or a rate limit. No request should be made for at least `seconds`."""

    def __init__(self, message: str, seconds: float = 0) -> None:
        super().__init__(message)
        self.seconds = seconds


class BadToken(Exception):
    """No request will succeed until a person replaces the token."""


class Rejected(UserError):
    """GitHub refused this request, and may well accept others."""

    def __init__(self, message: str, status: int) -> None:
        super().__init__(message)
        self.status = status


class _Page(NamedTuple):
    value: Any
    next_url: str | None
    etag: str
    size: int


@asynccontextmanager
async def open_api(spec: GitHubSpec, token: str, before_write: Callable[[], Awaitable[None]]) -> AsyncIterator["Api"]:
    logging.getLogger("httpx").setLevel(logging.WARNING)  # It logs every request.
    # githubkit's retries would send a comment twice, and its cache has no bound.
    async with GitHub(
        token,
        base_url=spec.api_url,
        user_agent="Wakeboard",
        timeout=_TIMEOUT_SECONDS,
        trust_env=not is_loopback(spec.api_url),
        http_cache=False,
        auto_retry=False,
    ) as github:
        yield Api(github, spec, Masker([token]), before_write)


class Api:
    """Paths start at the repository, such as `issues/12`."""

    def __init__(
        self, github: GitHub[Any], spec: GitHubSpec, masker: Masker, before_write: Callable[[], Awaitable[None]]
    ) -> None:
        self._github, self._spec, self._masker, self._before_write = github, spec, masker, before_write
        self._pages: LRUCache[str, _Page] = LRUCache(_CACHE_BYTES, getsizeof=lambda page: page.size)
        self._can_write: dict[str, bool] = {}
        self._next_write_at = 0.0
        self._exhausted_until = 0.0

    async def get(self, kind: type[T], path: str, **query: str | int) -> T:
        value: T = (await self._page(kind, self._url(path, query))).value
        return value

    async def pages(self, kind: type[T], path: str, **query: str | int) -> AsyncGenerator[T, None]:
        url: str | None = self._url(path, query | {"per_page": PAGE_SIZE})
        while url:
            if not url.startswith(f"{self._spec.api_url}/"):  # The token would go with the request.
                raise Rejected(f"The next page of {path} is not under `api_url`, so it is not fetched.", 0)
            page = await self._page(kind, url)
            yield page.value
            url = page.next_url

    async def all(self, kind: type[list[T]], path: str, **query: str | int) -> list[T]:
        return [each async for page in self.pages(kind, path, **query) for each in page]

    async def write(self, kind: type[T], method: str, path: str, **body: str) -> T:
        """After `Unavailable` the write may have been made all the same, so look before making it again."""
        await asyncio.sleep(self._next_write_at - time.monotonic())
        await self._before_write()
        try:
            return self._decode(kind, await self._request(method, self._url(path, {}), json=body))
        finally:
            self._next_write_at = time.monotonic() + WRITE_GAP_SECONDS

    async def can_write(self, user: User | None) -> bool:
        """`author_association` cannot tell: a member or a collaborator may have only read or triage access."""
        if user is None or user.type == "Bot":
            return False
        if user.login not in self._can_write:
            try:
                found = await self.get(Permission, f"collaborators/{quote(user.login, safe='')}/permission")
                self._can_write[user.login] = found.permission in ("admin", "write")
            except Rejected as error:
                if error.status != 404:
                    raise
                self._can_write[user.login] = False
        return self._can_write[user.login]

    def forget_permissions(self) -> None:
        self._can_write.clear()

    def _url(self, path: str, query: dict[str, str | int]) -> str:
        return f"{self._spec.api_url}/repos/{self._spec.repository}/{path}?{urlencode(query)}".removesuffix("?")

    async def _page(self, kind: type[Any], url: str) -> _Page:
        known = self._pages.get(url)
        response = await self._request("GET", url, headers={"If-None-Match": known.etag} if known else {})
        if known and response.status_code == 304:
            # A full last page stays the same when another begins after it, and only a fresh answer links to that.
            if known.next_url or not _is_full(known.value):
                return known
            response = await self._request("GET", url)
        next_url = response.raw_response.links.get("next", {}).get("url")
        page = _Page(self._decode(kind, response), next_url, response.headers.get("etag", ""), len(response.content))
        if page.etag and page.size <= _CACHE_BYTES:
            self._pages[url] = page
        return page

    async def _request(
        self, method: str, url: str, *, headers: dict[str, str] | None = None, json: object = None
    ) -> Response[Any]:
        if (left := self._exhausted_until - time.time()) > 0:
            raise Unavailable("The token has used up its rate limit.", left)
        with self._explaining(f"{method} {url.removeprefix(self._spec.api_url).partition('?')[0]}"):
            response = await self._github.arequest(method, url, headers=_VERSION | (headers or {}), json=json)
        if response.headers.get("x-ratelimit-remaining") == "0":
            self._exhausted_until = float(response.headers.get("x-ratelimit-reset", 0))
        return response

    def _decode(self, kind: type[T], response: Response[Any]) -> T:
        try:
            return msgspec.json.decode(response.content, type=kind)
        except msgspec.DecodeError as error:
            raise Unavailable(f"The answer is not what GitHub's API gives: {error}.") from None

    @contextmanager
    def _explaining(self, request: str) -> Iterator[None]:
        """githubkit's errors hold the request, and with it the token, so none is passed on."""
        try:
            yield
        except RateLimitExceeded as error:
            seconds = error.retry_after.total_seconds() or LIMITED_SECONDS
            raise Unavailable("The token has reached a rate limit.", seconds) from None
        except RequestFailed as error:
            status, said = error.response.status_code, self._message_in(error.response)
            message = f"GitHub answered {request} with HTTP {status}{f': {said}' if said else ''}."
            # A secondary limit need not have any of the headers by which githubkit knows one.
            if status == 429 or (status == 403 and "rate limit" in said.lower()):
                raise Unavailable(message, LIMITED_SECONDS) from None
            if status >= 500:
                raise Unavailable(message) from None
            if status == 401:
                cure = f"Put a valid token in {self._spec.token_env}, and restart the worker."
                raise BadToken(f"{message} {cure}") from None
            cure = f" Check `repository`, and what the token in {self._spec.token_env} may do." * (status in (403, 404))
            raise Rejected(message + cure, status) from None
        except RequestError as error:
            raise Unavailable(f"{self._spec.api_url} cannot be reached ({type(error.exc).__name__}).") from None

    def _message_in(self, response: Response[Any]) -> str:
        try:
            failure = msgspec.json.decode(response.content, type=_Failure)
        except msgspec.DecodeError:
            return ""
        details = [each if isinstance(each, str) else each.message for each in failure.errors]
        return one_line(self._masker.mask(". ".join(filter(None, [failure.message, *details]))))[:500].rstrip(".")


def _is_full(page: object) -> bool:
    entries = msgspec.structs.astuple(page)[0] if isinstance(page, msgspec.Struct) else page
    return isinstance(entries, list) and len(entries) >= PAGE_SIZE


class _Detail(msgspec.Struct):
    message: str = ""


class _Failure(_Detail):
    errors: list[_Detail | str] = []
