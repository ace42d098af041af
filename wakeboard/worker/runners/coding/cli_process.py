"""One process of a coding CLI: what all have in common, and what each must provide."""

import asyncio
import json
import time
from abc import ABC, abstractmethod

from wakeboard.client import Usage
from wakeboard.worker.inbox import Message
from wakeboard.worker.process import Input
from wakeboard.worker.run import Run, RunEnding
from wakeboard.worker.runners.coding.events import Event, text_of

# How long a turn's proper result may follow a lesser sign that the turn is over.
_RESULT_DELAY_SECONDS = 2.0


class CliProcess(ABC):
    names_its_tools = True  # So that `reached_board` can be relied on.

    def __init__(self, run: Run, resume_id: str | None) -> None:
        self.run = run
        self.resume_id = resume_id
        self.input = Input(more=True)
        # Variables for this process alone. The run's own pass on to a second try, and to an answer to a colleague.
        self.env: dict[str, str] = {}
        self.conversation_id: str | None = None
        self.earlier_usage = Usage()  # The conversation's totals when it was opened.
        self.has_spoken = False  # It has printed something in its protocol.
        self.has_replied = asyncio.Event()  # The model has.
        self.turn_over = asyncio.Event()
        self.active_at = time.monotonic()
        self.open_calls: set[str] = set()
        self.last_words = ""
        self.reached_board = False
        self.failure: RunEnding | None = None
        self.failed = asyncio.Event()
        self.interrupted = False  # We gave up on it in the middle of a turn.
        self.cut_short = False  # Its last turn was ended to make room for a message.
        self.history_refused = False  # The failure may lie in the conversation so far, and then would recur.
        self._result_overdue: asyncio.TimerHandle | None = None

    @abstractmethod
    async def command(self) -> list[str]:
        """Prepare what the program needs, and return its arguments."""

    @abstractmethod
    async def open(self) -> None:
        """Start or resume the conversation, and set `conversation_id` and `earlier_usage`. Or else call `fail`."""

    @abstractmethod
    async def send(self, message: Message) -> None:
        """Begin a turn with the message, or add it to the turn that is under way."""

    @abstractmethod
    def on_event(self, event: Event) -> None:
        """Take in one line of its output."""

    @abstractmethod
    async def follow_usage(self) -> None:
        """Until cancelled, report the usage that its output does not name in time."""

    async def make_room(self) -> None:  # noqa: B027
        """Return once `send` can take a message."""

    async def on_exit(self, status: int) -> None:  # noqa: B027
        """The program has exited by itself, and all its output has been passed to `on_event`."""

    async def close(self) -> None:  # noqa: B027
        """The program has stopped, in whatever way."""

    def write(self, event: Event) -> None:
        self.input.write(json.dumps(event) + "\n")

    def note_activity(self) -> None:
        self.active_at = time.monotonic()

    def begin_turn(self) -> None:
        self._stop_expecting_result()
        self.turn_over.clear()
        self.note_activity()

    def end_turn(self) -> None:
        self._stop_expecting_result()
        self.open_calls.clear()
        self.turn_over.set()

    def expect_result(self) -> None:
        """End the turn shortly even if its result never comes, or cannot be read."""
        self._stop_expecting_result()
        self._result_overdue = asyncio.get_running_loop().call_later(_RESULT_DELAY_SECONDS, self.end_turn)

    def fail(self, ending: RunEnding) -> None:
        """The first failure stands."""
        self.failure = self.failure or ending
        self.failed.set()
        self.end_turn()

    def interrupt(self, ending: RunEnding) -> None:
        """Fail although it is still at work, and so must be stopped at once."""
        self.interrupted = True
        self.fail(ending)

    def said(self, text: object) -> None:
        self.last_words = text_of(text)
        self.run.output.said(self.last_words)

    def called(self, call_id: str, tool: str, arguments: object) -> None:
        self.open_calls.add(call_id)
        self.run.output.tool_call(tool, text_of(arguments))

    def got(self, call_id: str, result: object) -> None:
        self.open_calls.discard(call_id)
        self.run.output.tool_result(text_of(result))

    def _stop_expecting_result(self) -> None:
        if self._result_overdue:
            self._result_overdue.cancel()
