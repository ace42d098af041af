"""The coding CLIs' conversations, kept in DIR/conversations so that a card's next run can resume its last one.

agents/AGENT/CARD/resume.json   the id by which the CLI knows the conversation
agents/AGENT/CARD/usage.json    what its latest run has used: see metering.py
agents/AGENT/CARD/totals.json   the running totals that an ACP agent last reported for it
agents/AGENT/CARD/cli/          what the CLI stores of it, if it runs in a sandbox
sessions/SESSION                the path of the conversation that this session took part in
"""

import asyncio
import hashlib
import logging
import shutil
import time
from collections.abc import Iterator
from contextlib import aclosing, contextmanager, suppress
from pathlib import Path

import msgspec

from wakeboard.client import AsyncClient, ClientError, Session
from wakeboard.team.fields import fold
from wakeboard.worker.metering import Meter, Report

_PRUNING_SECONDS = 3600
log = logging.getLogger(__name__)


class _Resumable(msgspec.Struct):
    id: str
    basis: str


class Conversation:
    def __init__(self, root: Path, meter: Meter) -> None:
        self.meter = meter
        self.folder = root / "cli"
        self.totals_file = root / "totals.json"
        self._record = root / "resume.json"

    def resumable_id(self, basis: str) -> str | None:
        """`basis` is whatever a resumed conversation cannot change, such as which CLI holds it."""
        try:
            record = msgspec.json.decode(self._record.read_bytes(), type=_Resumable)
        except (OSError, msgspec.DecodeError):
            return None
        return record.id if record.basis == _digest(basis) else None

    def remember(self, conversation_id: str, basis: str) -> None:
        # The folder is gone if the conversation was erased meanwhile. That, or a full disk, only costs the resume.
        with suppress(OSError):
            self._record.write_bytes(msgspec.json.encode(_Resumable(conversation_id, _digest(basis))))


class Conversations:
    def __init__(self, data_dir: Path) -> None:
        self._folder = data_dir / "conversations"
        self._agents, self._sessions = self._folder / "agents", self._folder / "sessions"

    @contextmanager
    def join(self, session: Session, report: Report) -> Iterator[Conversation]:
        """The agent's conversation about the session's card. Without a card, one that lasts only for this run."""
        # A delegated session has its parent's card, but a task of its own, and several can run at once.
        card_id = None if session.parent_id else session.card_id
        name = f"{card_id}-review" if card_id and session.cause == "REVIEW" else card_id or session.id
        path = Path(_digest(fold(session.agent)), Path(name).name)
        conversation = Conversation(self._agents / path, Meter(self._agents / path / "usage.json", session.id, report))
        self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        self._sessions.mkdir(exist_ok=True)
        self._entry_of(session.id).write_text(str(path))
        conversation.folder.mkdir(parents=True, exist_ok=True)
        (self._agents / path).touch()  # Pruning goes by the time of the last run.
        try:
            yield conversation
        finally:
            if not card_id:
                self.discard(session.id)

    def discard(self, session_id: str) -> None:
        """Delete the conversation that this session took part in, if there is one."""
        entry = self._entry_of(session_id)
        try:
            if path := entry.read_text():
                with suppress(FileNotFoundError):
                    shutil.rmtree(self._agents / path)
            entry.unlink()
        except FileNotFoundError:
            pass
        except OSError as error:
            log.error("Cannot delete the conversation of %s: %s", session_id, error)

    def prune(self, oldest: float) -> None:
        """Delete the conversations whose last run started before `oldest`."""
        for root in self._agents.glob("*/*"):
            with suppress(FileNotFoundError):
                if root.stat().st_mtime < oldest:
                    shutil.rmtree(root)
        for entry in self._sessions.glob("*"):
            with suppress(FileNotFoundError):
                if entry.stat().st_mtime < oldest and not (self._agents / entry.read_text()).exists():
                    entry.unlink()

    async def keep_tidy(self, client: AsyncClient, keep_seconds: float) -> None:
        """Until cancelled, delete old conversations, and those that hold erased or redacted text."""
        async with asyncio.TaskGroup() as tasks:
            tasks.create_task(self._discard_erased(client))
            while True:
                try:
                    await asyncio.to_thread(self.prune, time.time() - keep_seconds)
                except OSError as error:
                    log.error("Cannot delete old conversations: %s", error)
                await asyncio.sleep(_PRUNING_SECONDS)

    async def _discard_erased(self, client: AsyncClient) -> None:
        try:
            async with aclosing(client.privacy.erased_sessions()) as session_ids:
                async for session_id in session_ids:
                    self.discard(session_id)
        except ClientError as error:
            log.error("Cannot hear of erasures, which conversations must follow: %s", error)

    def _entry_of(self, session_id: str) -> Path:
        return self._sessions / Path(session_id).name


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:24]
