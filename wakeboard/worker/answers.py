"""Answering colleagues' questions beside a run, which goes on undisturbed and never sees them."""

import asyncio
import logging
from collections.abc import Container, Mapping
from contextlib import aclosing
from dataclasses import replace
from typing import Any

import msgspec

from wakeboard.client import AsyncClient, ClientError, Usage
from wakeboard.client.notes import Question
from wakeboard.team.fields import fold
from wakeboard.worker.lease import persist
from wakeboard.worker.logs import RunLog
from wakeboard.worker.reloading import Reloads
from wakeboard.worker.run import RESULT_CHARACTERS, Run, RunEnding, RunFailed
from wakeboard.worker.runners import Runner
from wakeboard.worker.runners.webhook import Webhook

log = logging.getLogger(__name__)

# How long a session whose run is over stays open for the answers that are under way.
_LAST_ANSWERS_SECONDS = 30


class Answers:
    def __init__(
        self,
        client: AsyncClient,
        runners: Mapping[str, Runner | Webhook],
        runs: Mapping[str, Run],
        claimed: Container[str],
    ) -> None:
        self._client, self._runners, self._runs, self._claimed = client, runners, runs, claimed
        self._tasks: dict[Question, asyncio.Task[None]] = {}

    async def listen(self, reloads: Reloads) -> None:
        """Until cancelled. The server lets out four questions a colleague, so there is no cap here."""
        try:
            await reloads.restarting(self._take_questions)
        except ClientError as error:
            log.error("Cannot hear colleagues' questions: %s", error)
        finally:
            for task in self._tasks.values():
                task.cancel()
            await asyncio.gather(*self._tasks.values(), return_exceptions=True)

    async def _take_questions(self) -> None:
        async with aclosing(self._client.questions.asked(list(self._runners))) as questions:
            async for question in questions:
                # Without text, it is for a session that another key started.
                if question.text is not None and question not in self._tasks:
                    self._tasks[question] = asyncio.create_task(self._handle(question))

    async def finish(self, run: Run) -> None:
        """Of two agents that ask each other, the one that is answered first would otherwise leave the other without."""
        if under_way := self._under_way(run):
            ends: list[asyncio.Future[Any]] = [asyncio.ensure_future(asyncio.wait(under_way)), run.stopped]
            await asyncio.wait(ends, timeout=_LAST_ANSWERS_SECONDS, return_when=asyncio.FIRST_COMPLETED)

    def abandon(self, run: Run) -> None:
        for task in self._under_way(run):
            task.cancel()

    def _under_way(self, run: Run) -> list[asyncio.Task[None]]:
        if isinstance(self._runners[fold(run.agent.name)], Webhook):
            return []  # Its session outlives the hand-over.
        return [task for question, task in self._tasks.items() if question.to_session_id == run.session.id]

    async def _handle(self, question: Question) -> None:
        try:
            await self._answer(question)
        except Exception:
            log.exception("Cannot answer %s", question.id)
        finally:
            del self._tasks[question]

    async def _answer(self, question: Question) -> None:
        runner, aside = self._runners[fold(question.to_agent)], None
        try:
            # The whole wait, as this machine's clock need not agree with the server's on when it ends.
            async with asyncio.timeout((question.expires_at - question.created_at).total_seconds()):
                if isinstance(runner, Webhook):
                    await runner.pass_on(question)
                    return
                # A question can overtake the reply to startSession.
                while question.to_session_id in self._claimed and question.to_session_id not in self._runs:
                    await asyncio.sleep(0.05)
                if question.to_session_id not in self._runs:
                    return  # Another worker has it.
                aside = _beside(self._runs[question.to_session_id], question)
                outcome = await runner.answer(aside)
        except TimeoutError:  # Nobody waits any more, but what the answer has used must still be charged.
            outcome = RunEnding("timeout")
        except RunFailed as failure:
            outcome = failure.ending
        finally:
            if aside:
                aside.close()
        if aside:
            outcome = replace(outcome, result=aside.output.masker.mask(outcome.result))
        await self._reply(question, outcome, aside.usage if aside else None)

    async def _reply(self, question: Question, outcome: RunEnding, usage: Usage | None) -> None:
        calls = self._client.questions
        words = outcome.result[:RESULT_CHARACTERS].replace("\0", "").encode(errors="replace").decode().strip()
        if outcome.stop_reason == "end_turn" and words:
            await persist(lambda: calls.answer(question.id, words, usage))
            return
        # The details can hold paths and a program's errors, which are the operator's to see and not the asker's.
        reason = "empty_answer" if outcome.stop_reason == "end_turn" else outcome.stop_reason
        log.warning("%s could not answer %s (%s). %s", question.to_agent, question.from_agent, reason, words[-500:])
        await persist(lambda: calls.decline(question.id, reason, usage))


def _beside(run: Run, question: Question) -> Run:
    """A run for the answer alone: the same agent and folder, with its own task, output and usage, and no token."""
    known = {
        "task": run.task,
        "output": run.log.recent(),
        "asker": question.from_agent,
        "question": question.text,
    }
    # Not simply unset, or a client would fall back on the key in the data folder.
    env = {"WAKEBOARD_TOKEN": "none", "WAKEBOARD_ASKER": question.from_agent, "WAKEBOARD_QUESTION": question.text or ""}
    aside = replace(
        run,
        is_answer=True,
        conversation=None,
        task=msgspec.json.encode(known).decode(),
        token="",
        env=run.env | env,
        log=RunLog(None, run.session),
        usage=Usage(),
        usage_changed=asyncio.Event(),
        stopped=asyncio.Future(),
    )
    aside.output.masker = run.output.masker
    return aside
