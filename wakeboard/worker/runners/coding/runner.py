"""Conducting a coding CLI's run: resume or start, give it the task, remind it once, and stop it."""

import asyncio
import time
from collections.abc import Callable, Coroutine
from typing import Any

from wakeboard.team.runners import CliRunner
from wakeboard.worker.inbox import Message
from wakeboard.worker.run import Run, RunEnding, exit_reason
from wakeboard.worker.runners.coding.cli_process import CliProcess
from wakeboard.worker.runners.coding.events import JsonLines
from wakeboard.worker.runners.coding.prompts import owes_the_board, reminder, system_prompt

_EXIT_SECONDS = 3.0  # For a CLI to exit by itself once its input is closed.
# A new conversation would meet these as well.
_NOT_CURED_BY_STARTING_AFRESH = ("board_unreachable", "not_logged_in")


class CodingRunner:
    def __init__(self, spec: CliRunner, new_process: Callable[[Run, str | None], CliProcess]) -> None:
        self._spec, self._new_process = spec, new_process

    async def run(self, run: Run) -> RunEnding:
        if run.conversation and (resume_id := run.conversation.resumable_id(self.basis(run))):
            run.output.program_line("[wakeboard] Resuming the conversation of the last run on this card.")
            cli = self._new_process(run, resume_id)
            ending = await self._conduct(cli)
            unusable = cli.conversation_id is None or (cli.history_refused and not cli.has_replied.is_set())
            if not unusable or ending.stop_reason in _NOT_CURED_BY_STARTING_AFRESH:
                return ending
            run.output.program_line(f"[wakeboard] It cannot be resumed ({ending.stop_reason}). Starting afresh.")
            run.inbox.rewind()
        return await self._conduct(self._new_process(run, None))

    async def answer(self, run: Run) -> RunEnding:
        return await self._conduct(self._new_process(run, None))

    def basis(self, run: Run) -> str:
        """Codex keeps a conversation's first instructions for good, so new ones need a new conversation."""
        return f"{type(self._spec).__name__}\n{system_prompt(run)}"

    async def _conduct(self, cli: CliProcess) -> RunEnding:
        run, argv = cli.run, await cli.command()
        process = asyncio.create_task(_execute(cli, argv))
        dialogue = asyncio.create_task(_converse(cli))
        failed = asyncio.create_task(cli.failed.wait())
        chores = [cli.follow_usage(), self._remember(cli), _watch_for_stall(cli, self._spec.idle_timeout)]
        tasks = [process, dialogue, failed, *map(asyncio.create_task, chores)]
        try:
            await asyncio.wait([process, dialogue, failed], return_when=asyncio.FIRST_COMPLETED)
            finished = cli.turn_over.is_set()
            if dialogue.done():
                dialogue.result()
            if not cli.interrupted:
                cli.input.end()
                await asyncio.wait([process], timeout=_EXIT_SECONDS)
        finally:
            for task in tasks:
                task.cancel()
            await asyncio.wait(tasks)
            await cli.close()
        status = 0 if process.cancelled() else process.result()
        if cli.failure:
            return cli.failure
        if status > 0 and not cli.has_spoken:
            return RunEnding("cannot_start", f"{argv[0]} exited with {status} at once.\n{run.log.recent()}".strip())
        if status and not finished:
            return RunEnding(exit_reason(status), run.log.recent().strip())
        if owes_the_board(run) and not cli.reached_board and (cli.names_its_tools or await reminder(run)):
            words = f"The agent ended without calling a board tool. It said: {cli.last_words}"
            return RunEnding("board_not_used", words)
        return RunEnding("end_turn", cli.last_words)

    async def _remember(self, cli: CliProcess) -> None:
        """As soon as there is something to resume, since the worker may be killed at any time."""
        await cli.has_replied.wait()
        if cli.run.conversation and cli.conversation_id:
            cli.run.conversation.remember(cli.conversation_id, self.basis(cli.run))


async def _execute(cli: CliProcess, argv: list[str]) -> int:
    output = cli.run.output
    events = JsonLines(cli.on_event, output.program_stream())
    status = await cli.run.execute(
        argv, stdin=cli.input, stdout=events.write, stderr=output.program_stream(), own_env=cli.env
    )
    events.flush()
    await cli.on_exit(status)
    return status


async def _converse(cli: CliProcess) -> None:
    """Until the model has nothing left to answer, or has failed."""
    inbox, reminded = cli.run.inbox, False
    await cli.open()
    if not cli.failure:
        if cli.run.conversation and cli.conversation_id:
            await cli.run.conversation.meter.take_over(cli.conversation_id, cli.earlier_usage)
        await cli.send(Message(cli.run.task))
    while not cli.failure:
        if message := inbox.take():
            await cli.make_room()
            if cli.failure:
                return
            if await message.may_be_sent():
                await cli.send(message)
        elif not cli.turn_over.is_set():
            await _first_of(inbox.arrived.wait(), cli.turn_over.wait())
        elif cli.cut_short:  # For a reply that the model has got in another way meanwhile.
            await cli.send(Message("Carry on."))
        elif reminded:
            return
        elif text := await reminder(cli.run):
            reminded = True
            cli.run.output.program_line(f"[wakeboard] {text}")
            await cli.send(Message(text))
        elif not inbox.arrived.is_set():
            return


async def _watch_for_stall(cli: CliProcess, idle_timeout: float) -> None:
    while time.monotonic() - cli.active_at < idle_timeout:
        await asyncio.sleep(min(idle_timeout / 4, 1))
        # While its lease has lapsed, a run is paused.
        if cli.open_calls or cli.turn_over.is_set() or cli.run.lease.lapsed:
            cli.note_activity()
    silence = f"It printed nothing for {idle_timeout:g} seconds, and was not in a tool call."
    cli.interrupt(RunEnding("stalled", f"{cli.last_words}\n{silence}".strip()))


async def _first_of(*waits: Coroutine[Any, Any, object]) -> None:
    tasks = [asyncio.create_task(wait) for wait in waits]
    try:
        await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
    finally:
        for task in tasks:
            task.cancel()
