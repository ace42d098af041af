"""Passing people's replies into live runs.

The server keeps a reply until it hears that the run has it. So one that is dropped here, because the run ends or its
runner takes no messages, is not lost: it comes in the refusal when the run tries to finish, or in the next briefing.
"""

import asyncio
import logging
from collections import defaultdict
from collections.abc import AsyncIterator, Collection, Container
from contextlib import aclosing, asynccontextmanager
from functools import partial

from wakeboard.client import AsyncClient, ClientError
from wakeboard.client.replies import PendingReply
from wakeboard.worker.inbox import Message
from wakeboard.worker.lease import persist
from wakeboard.worker.run import Run

log = logging.getLogger(__name__)

# How long the end of a run waits for the server to hear of the last replies that it got.
_LAST_MARKS_SECONDS = 5


class Replies:
    def __init__(self, client: AsyncClient, claimed: Container[str]) -> None:
        self._client, self._claimed = client, claimed
        # By session id. A reply can overtake the answer to startSession, so it waits here for its run.
        self._waiting: defaultdict[str, asyncio.Queue[PendingReply]] = defaultdict(asyncio.Queue)

    async def listen(self) -> None:
        """Until cancelled."""
        try:
            async with aclosing(self._client.replies.pending()) as replies:
                async for reply in replies:
                    for session_id in [each for each in self._waiting if each not in self._claimed]:
                        del self._waiting[session_id]
                    if reply.session_id in self._claimed:  # Otherwise another worker with this key has it.
                        self._waiting[reply.session_id].put_nowait(reply)
        except ClientError as error:
            log.error("Cannot hear replies, so a run gets them only when it tries to finish: %s", error)

    @asynccontextmanager
    async def delivering(self, run: Run, briefed_ids: Collection[str]) -> AsyncIterator[None]:
        """Around the work of a run whose task already holds the replies `briefed_ids`."""
        if briefed_ids:
            # Before the model can try to finish. The server takes them back if the run fails without reaching it.
            await self._mark(run, briefed_ids)
        marks: list[asyncio.Task[None]] = []
        passing = asyncio.create_task(self._pass_on(run, set(briefed_ids), marks))
        try:
            yield
        finally:
            passing.cancel()
            run.inbox.close()
            self._waiting.pop(run.session.id, None)
            try:
                if marks:
                    await asyncio.wait(marks, timeout=_LAST_MARKS_SECONDS)
            finally:
                for mark in marks:
                    mark.cancel()

    async def _pass_on(self, run: Run, seen: set[str], marks: list[asyncio.Task[None]]) -> None:
        waiting = self._waiting[run.session.id]
        while True:
            reply = await waiting.get()
            if reply.comment.id not in seen:  # It is announced again after a reconnect.
                seen.add(reply.comment.id)
                message = run.inbox.send(reply.text, partial(self._claim, run, reply))
                marks.append(asyncio.create_task(self._mark_once_read(run, reply, message)))

    async def _claim(self, run: Run, reply: PendingReply) -> bool:
        """The model may be making the call that finishes its card, whose refusal would hold the reply too."""
        try:
            return await persist(partial(self._client.replies.claim, run.session.id, reply.comment.id)) is None
        except ClientError as error:
            log.warning("Cannot claim a reply for %s, which gets it when it tries to finish: %s", run.session.id, error)
            return False

    async def _mark_once_read(self, run: Run, reply: PendingReply, message: Message) -> None:
        if await message.delivered:
            run.output.program_line(f"[wakeboard] {reply.text}")
            await self._mark(run, [reply.comment.id])

    async def _mark(self, run: Run, reply_ids: Collection[str]) -> None:
        try:
            # A refusal means that the session has ended, and then the card's next run gets them.
            await persist(partial(self._client.replies.mark_delivered, run.session.id, list(reply_ids)))
        except ClientError as error:
            log.warning("Cannot report that %s got its replies, so it may get them again: %s", run.session.id, error)
