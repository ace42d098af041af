"""GraphQL over a transport: retries, refusals, paging and resuming, each written once for both clients."""

import json
import os
import random
from collections.abc import AsyncGenerator, Callable, Iterator, Mapping, Sequence
from contextlib import aclosing
from typing import Any, NamedTuple, TypeVar
from urllib.parse import urlsplit

import msgspec

from wakeboard.client.errors import ApiError, ClientError, Unreachable
from wakeboard.client.transport import Stream, Transfer, Transport
from wakeboard.client.types import UNSET, Record, Refusal, selection, subselection

R = TypeVar("R", bound=Record)
T = TypeVar("T")
Variables = Mapping[str, Any]
# A field's arguments: the GraphQL type and the value of each, by name.
Arguments = Mapping[str, tuple[str, Any]]

PAGE_SIZE = 200
_REFUSAL = (
    "... on Refusal { refusal: code message ... on AlreadyClaimed { holder } ... on AlreadyWorking { cardId }"
    " ... on AlreadySuperseded { by } ... on AmbiguousColleague { sessionIds }"
    " ... on Blocked { blockedBy } ... on InvalidInput { field } ... on DependencyCycle { path }"
    " ... on GateFailed { clauses } ... on WipLimit { stage cap } }"
)


class _Direction(NamedTuple):
    """The names of the arguments and `pageInfo` fields for paging a connection in one direction."""

    size: str
    start: str
    more: str
    cursor: str


_FORWARDS = _Direction("first", "after", "hasNextPage", "endCursor")
_BACKWARDS = _Direction("last", "before", "hasPreviousPage", "startCursor")


def backoff(first: float = 0.05, longest: float = 2.0) -> Iterator[float]:
    """Endless pauses that double, with jitter so that clients do not return to a restarted server all at once."""
    pause = first
    while True:
        yield pause * random.uniform(0.5, 1)
        pause = min(pause * 2, longest)


def given(**fields: Any) -> dict[str, Any]:
    """The fields that are not None."""
    return {name: value for name, value in fields.items() if value is not None}


def is_transient(error: ClientError) -> bool:
    return isinstance(error, Unreachable) or (isinstance(error, ApiError) and error.transient)


class Link:
    def __init__(self, transport: Transport, url: str, token: str, timeout: float, retries: int) -> None:
        if urlsplit(url).scheme not in ("http", "https") or not urlsplit(url).hostname:
            raise ClientError(f"The server's URL must look like http://HOST:PORT, not {url!r}.")
        if not (token.isascii() and token.isprintable()):
            raise ClientError("The token holds characters that no token has. Copy it again.")
        self.transport = transport
        self._url = url
        self._endpoint = f"{url}/graphql"
        self._authorization = {"Authorization": f"Bearer {token}"}
        self._headers = {**self._authorization, "Content-Type": "application/json", "Accept": "application/json"}
        self._timeout = timeout
        self._retries = retries

    async def execute(
        self,
        document: str,
        variables: Variables | None = None,
        *,
        repeatable: bool,
        headers: Mapping[str, str] | None = None,
        timeout: float | None = None,
    ) -> dict[str, Any]:
        """Return `data`. A request that may have arrived is sent again only if it is `repeatable`."""
        body = _encode({"query": document, "variables": variables or {}})
        pauses, retries = backoff(), self._retries
        while True:
            try:
                all_headers = {**self._headers, **(headers or {})}
                return self._data(
                    *await self.transport.post(self._endpoint, body, all_headers, timeout or self._timeout)
                )
            except ClientError as error:
                unsent = isinstance(error, Unreachable) and not error.sent
                if retries <= 0 or not (unsent or (repeatable and is_transient(error))):
                    raise
            retries -= 1
            await self.transport.sleep(next(pauses))

    def _data(self, status: int, body: bytes) -> dict[str, Any]:
        try:
            reply = msgspec.json.decode(body, type=_Reply)
        except msgspec.DecodeError:
            reply = _Reply()
        text = body[:200].decode(errors="replace")
        if status >= 500 or status == 429:
            said = ApiError(reply.errors) if reply.errors else repr(text)
            raise Unreachable(f"{self._endpoint} answered with HTTP {status}: {said}", sent=status != 429)
        if reply.errors:
            raise ApiError(reply.errors)
        if reply.data is None:
            raise ApiError.of(f"{self._endpoint} answered with HTTP {status}, not with GraphQL: {text!r}", "HTTP")
        return reply.data

    async def transfer(self, request: Transfer, can_repeat: Callable[[], bool]) -> bytes | Refusal:
        """Send or fetch a file. `can_repeat` says whether a try that has failed leaves room for another."""
        request = request._replace(headers=self._authorization | request.headers)
        pauses, retries = backoff(), self._retries
        while True:
            try:
                return self._transferred(*await self.transport.transfer(self._url, request, self._timeout))
            except Unreachable:
                if retries <= 0 or not can_repeat():
                    raise
            retries -= 1
            await self.transport.sleep(next(pauses))

    def _transferred(self, status: int, body: bytes) -> bytes | Refusal:
        if status in (200, 201):
            return body
        try:
            reply = msgspec.json.decode(body, type=_TransferFailure)
        except msgspec.DecodeError:  # A proxy's own page, say.
            reply = _TransferFailure(
                f"{self._url} answered with HTTP {status}: {body[:200].decode(errors='replace')!r}"
            )
        if reply.refusal:
            return Refusal(reply.refusal, reply.message)
        if status >= 500 or status == 429:
            raise Unreachable(reply.message, sent=status != 429)
        raise ApiError.of(reply.message, reply.error)

    async def mutate(
        self, name: str, input: Variables, success: str, *, repeatable: bool = False, timeout: float | None = None
    ) -> dict[str, Any] | Refusal:
        """Run the mutation `name`. `success` is the type and selection of its result: `KeyRevoked { keyId }`.

        Unless it is `repeatable` (harmless to run twice), every try carries the same idempotency key.
        """
        document = (
            f"mutation($input: {name[0].upper()}{name[1:]}Input!)"
            f" {{ {name}(input: $input) {{ ... on {success} {_REFUSAL} }} }}"
        )
        variables = {"input": {field: value for field, value in input.items() if value is not UNSET}}
        headers = {"Idempotency-Key": os.urandom(16).hex()} if self._retries and not repeatable else None
        data = await self.execute(document, variables, repeatable=True, headers=headers, timeout=timeout)
        result: dict[str, Any] = data[name]
        if "refusal" in result:
            return Refusal(result.pop("refusal"), result.pop("message"), result)
        return result

    async def mutate_for(
        self,
        record: type[R],
        name: str,
        input: Variables,
        payload: str | None = None,
        *,
        repeatable: bool = False,
        timeout: float | None = None,
    ) -> R | Refusal:
        """Run a mutation whose result is `record` itself, or holds it at a `payload` such as `CardChanged.card`."""
        type_name, _, field = (payload or record.__name__).partition(".")
        fields = f"{field} {{ {selection(record)} }}" if field else selection(record)
        result = await self.mutate(name, input, f"{type_name} {{ {fields} }}", repeatable=repeatable, timeout=timeout)
        return result if isinstance(result, Refusal) else msgspec.convert(result[field] if field else result, record)

    async def change(self, record: type[R], name: str, input: Variables, *, repeatable: bool = False) -> R | Refusal:
        """Run a mutation that answers with the changed record, in the payload named for it: `CardChanged.card`."""
        payload = f"{record.__name__}Changed.{record.__name__.lower()}"
        return await self.mutate_for(record, name, input, payload, repeatable=repeatable)

    async def fetch(self, record: type[R], declared: str, field: str, variables: Variables) -> R | None:
        """One object from a field of Query, or None."""
        document = f"query{declared} {{ found: {field} {{ {selection(record)} }} }}"
        found = (await self.execute(document, variables, repeatable=True))["found"]
        return None if found is None else msgspec.convert(found, record)

    async def pages(self, document: str, variables: Variables, path: Sequence[str], backwards: bool = False) -> Stream:
        """Each node of the connection at `path`. The document takes `$after` and selects `nodes` and `pageInfo`."""
        variables, direction = dict(variables), _BACKWARDS if backwards else _FORWARDS
        while True:
            connection = await self.execute(document, variables, repeatable=True)
            for step in path:
                connection = connection[step]
                if connection is None:
                    raise ApiError.of(f"There is no such {step}.", "NOT_FOUND")
            for node in reversed(connection["nodes"]) if backwards else connection["nodes"]:
                yield node
            if not connection["pageInfo"][direction.more]:
                return
            variables[direction.start] = connection["pageInfo"][direction.cursor]

    async def records(
        self,
        record: type[R],
        field: str,
        arguments: Arguments,
        within: tuple[str, Any] = ("", ""),
        *,
        backwards: bool = False,
        page_size: int = PAGE_SIZE,
    ) -> AsyncGenerator[R, None]:
        """Page through `field`, a connection of Query or of the board, card or session that `within` names."""
        direction = _BACKWARDS if backwards else _FORWARDS
        arguments = {direction.start: ("String", None)} | {
            name: arg for name, arg in arguments.items() if arg[1] is not None
        }
        declared = [f"${name}: {type_name}" for name, (type_name, _) in arguments.items()]
        variables = {name: value for name, (_, value) in arguments.items()}
        body = (
            f"{field}({direction.size}: {page_size}, {', '.join(f'{name}: ${name}' for name in arguments)})"
            f" {{ nodes {{ {selection(record)} }} pageInfo {{ {direction.more} {direction.cursor} }} }}"
        )
        parent, variables["parent"] = within
        if parent:
            argument, type_name = ("ref", "ID") if parent == "board" else ("id", "ID!")
            declared.append(f"$parent: {type_name}")
            body = f"{parent}({argument}: $parent) {{ {body} }}"
        document = f"query({', '.join(declared)}) {{ {body} }}"
        async for node in self.pages(document, variables, [parent, field] if parent else [field], backwards):
            yield msgspec.convert(node, record)

    async def subscribe(
        self, document: str, variables: Callable[[], Variables], on_outage: Callable[[ClientError], None] | None = None
    ) -> Stream:
        """Each result of a subscription, without end. After an outage it subscribes again with fresh `variables`."""
        pauses = backoff()
        init = _encode({"type": "connection_init", "payload": self._authorization}).decode()
        while True:
            request = _encode(
                {"type": "subscribe", "id": "1", "payload": {"query": document, "variables": variables()}}
            )
            try:
                async with aclosing(self.transport.subscribe(self._endpoint, init, request.decode())) as results:
                    async for result in results:
                        pauses = backoff()
                        yield result
            except ClientError as error:
                if not is_transient(error):
                    raise
                if on_outage:
                    on_outage(error)
            await self.transport.sleep(next(pauses))

    async def follow(
        self,
        kind: type[T],
        field: str,
        arguments: Arguments,
        on_outage: Callable[[ClientError], None] | None = None,
        *,
        resume_by: str | None = None,
    ) -> AsyncGenerator[T, None]:
        """Each value of the subscription `field`. After an outage, `after` is the last one's attribute `resume_by`."""
        declared = ", ".join(f"${name}: {type_name}" for name, (type_name, _) in arguments.items())
        passed = ", ".join(f"{name}: ${name}" for name in arguments)
        opening = f"({declared}) {{ {field}({passed})" if arguments else f" {{ {field}"
        document = f"subscription{opening}{subselection(kind)} }}"
        variables = {name: value for name, (_, value) in arguments.items()}
        async with aclosing(self.subscribe(document, lambda: variables, on_outage)) as results:
            async for result in results:
                value = msgspec.convert(result[field], kind)
                if resume_by:
                    variables["after"] = getattr(value, resume_by)
                yield value


class _Reply(msgspec.Struct):
    data: dict[str, Any] | None = None
    errors: list[dict[str, Any]] | None = None


class _TransferFailure(msgspec.Struct):
    message: str
    refusal: str | None = None
    error: str = "HTTP"


def _encode(message: object) -> bytes:
    try:
        encoded = msgspec.json.encode(message)
    except UnicodeEncodeError as error:
        raise ClientError(f"The text is not valid Unicode: {error}") from None
    if b"null" in encoded:  # msgspec encodes NaN and the infinities as null.
        try:
            json.dumps(msgspec.to_builtins(message), allow_nan=False)
        except ValueError:
            raise ClientError("JSON has no number for NaN or infinity. Send it as a string.") from None
    return encoded
