"""The two clients. They have the same calls, and differ only in whether a call is awaited."""

import re
from collections.abc import Callable, Sequence
from typing import Any, Self

import msgspec

from wakeboard.client.archive import ArchiveCalls
from wakeboard.client.attachments import AttachmentCalls
from wakeboard.client.board import BoardCalls
from wakeboard.client.changes import ChangeCalls
from wakeboard.client.credentials import Credentials, load_credentials
from wakeboard.client.errors import ClientError, NoCredentials
from wakeboard.client.gates import GateCalls
from wakeboard.client.landing import LandingCalls
from wakeboard.client.link import Link, Variables
from wakeboard.client.modes import Awaiting, Blocking, Calls, Mode, call, run_blocking, stream
from wakeboard.client.needs_you import NeedsYouCalls, ReportCalls
from wakeboard.client.notes import NoteCalls, QuestionCalls
from wakeboard.client.notifiers import NotifierCalls
from wakeboard.client.output import OutputCalls
from wakeboard.client.privacy import PrivacyCalls
from wakeboard.client.replies import ReplyCalls
from wakeboard.client.sessions import SessionCalls
from wakeboard.client.syncs import SyncCalls
from wakeboard.client.team import KeyCalls, ScheduleCalls, TeamCalls
from wakeboard.client.team_files import TeamFileCalls
from wakeboard.client.transport import Stream, Transport
from wakeboard.client.types import Refusal, Viewer, selection
from wakeboard.client.webhooks import WebhookCalls

# Errs on the safe side: a query that only contains the word is not retried either.
_MAY_WRITE = re.compile(r"\bmutation\b")


class _Client(Calls[Mode]):
    def __init__(self, mode: Mode, transport: Transport, server: Credentials, timeout: float, retries: int) -> None:
        link = Link(transport, server.url, server.token, timeout, retries)
        super().__init__(link, mode)
        self.url = server.url
        self.board: BoardCalls[Mode] = BoardCalls(link, mode)
        self.archive: ArchiveCalls[Mode] = ArchiveCalls(link, mode)
        self.attachments: AttachmentCalls[Mode] = AttachmentCalls(link, mode)
        self.gates: GateCalls[Mode] = GateCalls(link, mode)
        self.changes: ChangeCalls[Mode] = ChangeCalls(link, mode)
        self.landing: LandingCalls[Mode] = LandingCalls(link, mode)
        self.team: TeamCalls[Mode] = TeamCalls(link, mode)
        self.keys: KeyCalls[Mode] = KeyCalls(link, mode)
        self.sessions: SessionCalls[Mode] = SessionCalls(link, mode)
        self.output: OutputCalls[Mode] = OutputCalls(link, mode)
        self.notes: NoteCalls[Mode] = NoteCalls(link, mode)
        self.questions: QuestionCalls[Mode] = QuestionCalls(link, mode)
        self.replies: ReplyCalls[Mode] = ReplyCalls(link, mode)
        self.needs_you: NeedsYouCalls[Mode] = NeedsYouCalls(link, mode)
        self.reports: ReportCalls[Mode] = ReportCalls(link, mode)
        self.notifiers: NotifierCalls[Mode] = NotifierCalls(link, mode)
        self.privacy: PrivacyCalls[Mode] = PrivacyCalls(link, mode)
        self.schedules: ScheduleCalls[Mode] = ScheduleCalls(link, mode)
        self.syncs: SyncCalls[Mode] = SyncCalls(link, mode)
        self.team_files: TeamFileCalls[Mode] = TeamFileCalls(link, mode)
        self.webhooks: WebhookCalls[Mode] = WebhookCalls(link, mode)

    @call
    async def viewer(self) -> Viewer:
        data = await self._link.execute(f"{{ viewer {{ {selection(Viewer)} }} }}", repeatable=True)
        return msgspec.convert(data["viewer"], Viewer)

    @call
    async def execute(
        self,
        document: str,
        variables: Variables | None = None,
        *,
        idempotency_key: str | None = None,
        timeout: float | None = None,
    ) -> dict[str, Any]:
        """Run any query or mutation and return its `data`. GraphQL errors raise `ApiError`."""
        headers = {"Idempotency-Key": idempotency_key} if idempotency_key else None
        repeatable = bool(idempotency_key) or not _MAY_WRITE.search(document)
        return await self._link.execute(document, variables, repeatable=repeatable, headers=headers, timeout=timeout)

    @call
    async def mutate(
        self, name: str, input: Variables, success: str, *, repeatable: bool = False, timeout: float | None = None
    ) -> dict[str, Any] | Refusal:
        """Run any mutation, with refusals as values: `mutate("planCard", {...}, "CardChanged { card { id } }")`."""
        return await self._link.mutate(name, input, success, repeatable=repeatable, timeout=timeout)

    @stream
    def paginate(self, document: str, path: Sequence[str], variables: Variables | None = None) -> Stream:
        """Each node of the connection at `path`. The document takes `$after` and selects `nodes` and `pageInfo`."""
        return self._link.pages(document, variables or {}, path)

    @stream
    def subscribe(
        self,
        document: str,
        variables: Variables | None = None,
        *,
        on_outage: Callable[[ClientError], None] | None = None,
    ) -> Stream:
        """Each result of any subscription. `variables` is read again on every reconnect, so keep a cursor in it."""
        return self._link.subscribe(document, lambda: variables or {}, on_outage)


class Client(_Client[Blocking]):
    """For plain scripts. With no arguments it finds the server as the `wakeboard` command does."""

    def __init__(
        self, url: str | None = None, token: str | None = None, *, timeout: float = 30, retries: int = 8
    ) -> None:
        # aiohttp is slow to import, and much that imports this package never connects, such as a command's --help.
        from wakeboard.client.transport_blocking import BlockingTransport

        super().__init__(Blocking(), BlockingTransport(), _server(url, token), timeout, retries)

    def close(self) -> None:
        run_blocking(self._link.transport.aclose())

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class AsyncClient(_Client[Awaiting]):
    """For asyncio. With no arguments it finds the server as the `wakeboard` command does."""

    def __init__(
        self, url: str | None = None, token: str | None = None, *, timeout: float = 30, retries: int = 8
    ) -> None:
        from wakeboard.client.transport_async import AsyncTransport

        super().__init__(Awaiting(), AsyncTransport(), _server(url, token), timeout, retries)

    async def close(self) -> None:
        await self._link.transport.aclose()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()


def _server(url: str | None, token: str | None) -> Credentials:
    if url is None:
        found = load_credentials()
        url, token = found.url, found.token if token is None else token
    elif token is None:
        raise NoCredentials(f"Give a token for {url}.")
    return Credentials(url.strip().rstrip("/").removesuffix("/graphql"), token.strip())
