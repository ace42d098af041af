"""One process of any ACP agent.

The SDK carries the requests in both directions. Session updates are read here as they come, since its models would
drop a whole update over one odd field, and such an update can hold the end of a call or the usage of a turn.
"""

import asyncio
from collections.abc import Coroutine
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path
from typing import Any, cast

import acp
from acp import RequestError, schema
from pydantic import ValidationError

from wakeboard.team.runners import BOARD_SERVER, AcpRunner
from wakeboard.worker.inbox import Message
from wakeboard.worker.run import Run, RunEnding
from wakeboard.worker.runners.acp.channel import Channel
from wakeboard.worker.runners.acp.failures import failure, refuses_history
from wakeboard.worker.runners.acp.tools import HARMLESS, allows_call, mcp_servers
from wakeboard.worker.runners.acp.transcript import Transcript
from wakeboard.worker.runners.acp.usage import Tally
from wakeboard.worker.runners.coding.cli_process import CliProcess
from wakeboard.worker.runners.coding.events import Event, table, text_of
from wakeboard.worker.runners.coding.prompts import system_prompt
from wakeboard.worker.sandbox import protected

_WAKEBOARD = schema.Implementation(name="wakeboard", version=version("wakeboard"))
# No files and no terminals: the agent uses its own, inside its sandbox.
_CAPABILITIES = schema.ClientCapabilities(
    session=schema.ClientSessionCapabilities(token_usage=schema.TokenUsageCapabilities())
)
_AFTER_A_CUT = "Your turn was interrupted to give you this. Before you repeat a call, check whether it took effect."


class AcpProcess(CliProcess):
    names_its_tools = False
    # Whether its turn can be cancelled just after a call. If not, that waits until it has read the result.
    keeps_results_when_cancelled = True

    def __init__(self, spec: AcpRunner, run: Run, resume_id: str | None) -> None:
        super().__init__(run, resume_id)
        self.spec = spec
        self.tally = Tally(run, resumed=bool(resume_id))
        self._name = Path(spec.program).name
        self._transcript = Transcript(self, [BOARD_SERVER, *spec.mcp_servers])
        self._channel = Channel(self.write)
        self._request: asyncio.Task[None] | None = None  # The opening, or the latest turn.
        self._opened = asyncio.Event()
        self._has_task = False
        self._room_wanted = self._cancelled = False
        self._turn_usage: Event = {}

    def arguments(self) -> list[str]:
        """Prepare the program's settings, and return the arguments that come before the runner's `args`."""
        if self.run.is_answer:  # It may have tools that it uses without asking.
            self.run.mounts += (protected(self.run.worktree.folder if self.run.worktree else self.run.cwd),)
        return []

    async def command(self) -> list[str]:
        return [self.spec.program, *self.arguments(), *self.spec.args]

    async def open(self) -> None:
        self._agent = acp.connect_to_agent(cast(acp.Client, self), self._channel)
        self._start(self._open_session())
        await self._opened.wait()

    async def send(self, message: Message) -> None:
        """Only between turns: see `make_room`."""
        # Few agents take a system prompt. In front, ours also keeps a task's "/command" from being obeyed.
        opening = _AFTER_A_CUT if self.cut_short else "" if self._has_task else system_prompt(self.run)
        self._has_task, self.cut_short, self._cancelled = True, False, False
        self.begin_turn()
        self._start(self._take_turn(f"{opening}\n\n{message.text}".strip()))
        message.settle(delivered=True)

    async def make_room(self) -> None:
        """The protocol takes a message only between turns, so end this one at a point where no call is under way."""
        self._room_wanted = True
        await self.turn_over.wait()
        self._room_wanted = False

    async def follow_usage(self) -> None:
        """Its output has all that it reports."""

    async def on_exit(self, status: int) -> None:
        self._channel.feed(None)
        if self._request:
            await asyncio.wait([self._request])  # Its last answer may still be on its way through the SDK.
        if status >= 0 and not self._has_task and not self._opened.is_set():
            said = f"{self._name} exited with {status} before it opened a session.\n{self.run.log.recent()}"
            self.fail(RunEnding("cannot_start", said.strip()))

    async def close(self) -> None:
        self._transcript.end_turn()
        if self._request:
            await self._agent.close()
            await asyncio.wait([self._request])

    def on_event(self, event: Event) -> None:
        match event:
            case {"jsonrpc": "2.0", "method": str(), "id": _}:
                self._channel.feed(event)
            case {"jsonrpc": "2.0", "method": str(method)}:
                if self._has_task:  # Until then, it only replays the session that it loads.
                    self.on_notification(method, table(event.get("params")))
            case {"jsonrpc": "2.0", "id": request_id, "error": error} if error:
                self._channel.feed({"id": request_id, "error": table(error) or {"message": text_of(error)}})
            case {"jsonrpc": "2.0", "id": request_id, "result": result}:
                self._turn_usage = table(table(result).get("usage"))  # The SDK's model no longer has this field.
                self._channel.feed({"id": request_id, "result": table(result)})
            case _:
                raise ValueError("It is not a message of the protocol.")
        self.has_spoken = True
        self.note_activity()

    def on_notification(self, method: str, params: Event) -> None:
        if method == "session/update":
            self.on_update(table(params.get("update")))

    def on_update(self, update: Event) -> None:
        match update.get("sessionUpdate"):
            case "agent_message_chunk":
                self._transcript.add_text(update)
            case "tool_call" | "tool_call_update" if not self.turn_over.is_set():
                if self._can_be_cancelled_at(self._note_call(update)):
                    self._cancel_if_wanted()
            case "token_usage":
                self.tally.add_call(table(update.get("usage")).get("totalTokens"))
            case "usage_update":
                self.tally.note_totals(update)

    def on_turn_end(self, usage: Event) -> None:
        """The agent has answered the prompt without an error."""
        self.tally.add_turn(usage.get("totalTokens"))

    def fail_with(self, code: object, said: str) -> None:
        self.history_refused = refuses_history(code, said)
        self.fail(failure(self._name, code, said))

    def fail(self, ending: RunEnding) -> None:
        super().fail(ending)
        self._opened.set()

    def end_turn(self) -> None:
        self._transcript.end_turn()
        super().end_turn()

    async def request_permission(
        self, session_id: str, tool_call: schema.ToolCallUpdate, options: list[schema.PermissionOption], **_: Any
    ) -> schema.RequestPermissionResponse:
        """The SDK calls this. Never "always", which an agent may save among its user's settings."""
        asked = tool_call.model_dump(by_alias=True, exclude_none=True, exclude={"status"})
        call = self._transcript.known_of(tool_call.tool_call_id) | asked
        if not self.open_calls - {tool_call.tool_call_id}:
            self._cancel_if_wanted()
        wanted = "allow_once" if allows_call(self.spec, self.run, call) else "reject_once"
        option = next((option for option in options if option.kind == wanted), None)
        if self._cancelled or not option:
            return schema.RequestPermissionResponse(outcome=schema.DeniedOutcome(outcome="cancelled"))
        self._transcript.start_call(tool_call.tool_call_id)
        if wanted == "reject_once":
            self.run.output.program_line(f"[wakeboard] Not in `allowed_tools`: {text_of(call.get('title'))}")
        outcome = schema.AllowedOutcome(outcome="selected", option_id=option.option_id)
        return schema.RequestPermissionResponse(outcome=outcome)

    async def choose_model(self, session_id: str, options: list[Any]) -> None:
        if not (option := next((option for option in options if option.category == "model"), None)):
            raise RequestError(0, "It offers no choice of model. Remove `model`, and choose one in its own settings.")
        await self._agent.set_config_option(config_id=option.id, session_id=session_id, value=self.spec.model or "")

    def _start(self, request: Coroutine[Any, Any, None]) -> None:
        async def until_it_exits() -> None:
            try:
                with suppress(ConnectionError):  # Its exit status says what happened.
                    await request
            except Exception as error:  # Otherwise the run would wait for an end that never comes.
                self.fail(RunEnding("worker_error", repr(error)))

        self._request = asyncio.create_task(until_it_exits())

    async def _open_session(self) -> None:
        try:
            hello = await self._agent.initialize(acp.PROTOCOL_VERSION, _CAPABILITIES, _WAKEBOARD)
            if hello.protocol_version != acp.PROTOCOL_VERSION:
                raise RequestError(0, f"It speaks version {hello.protocol_version} of the protocol.")
            session_id, options = await self._new_or_resumed(hello.agent_capabilities or schema.AgentCapabilities())
            if self.spec.model:
                await self.choose_model(session_id, options or [])
        except RequestError as error:
            said = f"{self._name} could not open a session: {_words_of(error)}"
            self.fail(failure(self._name, error.code, said, otherwise="cannot_start"))
        except ValidationError as error:
            self.fail(RunEnding("cannot_start", f"{self._name} does not answer as the protocol says: {error}"))
        else:
            self.conversation_id = session_id
            self._opened.set()

    async def _new_or_resumed(self, able: schema.AgentCapabilities) -> tuple[str, list[Any] | None]:
        """The session's id, and its options."""
        over_http = bool(able.mcp_capabilities and able.mcp_capabilities.http)
        cwd, servers = str(self.run.cwd), mcp_servers(self.spec, self.run, over_http=over_http)
        if not self.resume_id:
            new = await self._agent.new_session(cwd=cwd, mcp_servers=servers)
            return new.session_id, new.config_options
        if able.load_session:
            loaded = await self._agent.load_session(cwd=cwd, session_id=self.resume_id, mcp_servers=servers)
            return self.resume_id, loaded.config_options
        if able.session_capabilities and able.session_capabilities.resume:
            resumed = await self._agent.resume_session(cwd=cwd, session_id=self.resume_id, mcp_servers=servers)
            return self.resume_id, resumed.config_options
        raise RequestError(0, "It cannot resume one.")

    async def _take_turn(self, text: str) -> None:
        prompt = schema.TextContentBlock(type="text", text=text)
        try:
            stop_reason = (await self._agent.prompt(session_id=self.conversation_id or "", prompt=[prompt])).stop_reason
        except ValidationError:  # A stop reason of its own. The board shows whether the work was done.
            stop_reason = "end_turn"
        except RequestError as error:
            if not self._cancelled:  # Some report our own cancelling as an error. A real one will recur.
                self.fail_with(error.code, _words_of(error))
                return
            stop_reason = "cancelled"
        self._transcript.flush()
        self.on_turn_end(self._turn_usage)
        self._turn_usage = {}
        if self.failure:
            return
        if stop_reason == "max_turn_requests":
            self.fail(RunEnding("max_turns", f"{self.last_words}\nIt reached a limit of its own on turns.".strip()))
        elif stop_reason == "max_tokens" and not self.has_replied.is_set():
            self.fail_with(413, "The conversation is too long for the model.")
        else:
            self.has_replied.set()
            self.cut_short = self._cancelled
            self.end_turn()

    def _note_call(self, update: Event) -> Event:
        call = self._transcript.update_call(update)
        if self.spec.max_turns and self._transcript.call_count > self.spec.max_turns:
            self.interrupt(RunEnding("max_turns", "The run passed its `max_turns`."))
        return call

    def _can_be_cancelled_at(self, call: Event) -> bool:
        """Without losing a result, or stopping a call that changes something."""
        if self.keeps_results_when_cancelled:
            return call.get("status") in ("completed", "failed") and not self._transcript.in_a_call
        return call.get("kind") in HARMLESS and self.open_calls == {text_of(call.get("toolCallId"))}

    def _cancel_if_wanted(self) -> None:
        if self._room_wanted and not self._cancelled:
            self._cancelled = True
            # Written at once. A task would let the answer to a request for permission overtake it.
            cancel = {"sessionId": self.conversation_id}
            self.write({"jsonrpc": "2.0", "method": acp.AGENT_METHODS["session_cancel"], "params": cancel})


def _words_of(error: RequestError) -> str:
    return f"{error} {text_of(error.data)}".strip()
