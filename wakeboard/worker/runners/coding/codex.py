"""Codex, through the JSON-RPC protocol of `codex app-server`."""

import asyncio
import itertools
import re
from datetime import datetime
from importlib.metadata import version
from pathlib import Path

from wakeboard.client import Usage
from wakeboard.team.runners import BOARD_SERVER, CodexRunner
from wakeboard.worker.inbox import Message
from wakeboard.worker.run import Run, RunEnding
from wakeboard.worker.runners.coding.cli_process import CliProcess
from wakeboard.worker.runners.coding.codex_limits import reset_time_in
from wakeboard.worker.runners.coding.codex_rollout import REFUSED, Rollout, tokens_in
from wakeboard.worker.runners.coding.codex_settings import CodexSettings
from wakeboard.worker.runners.coding.events import Event, amount, moment, table, text_of

_POLL_SECONDS = 0.25
_NOT_LOGGED_IN = re.compile(r"status 401|not logged in|sign in again|Missing environment variable", re.IGNORECASE)
_LIMIT_REACHED = re.compile(r"usageLimitExceeded|rateLimitExceeded|\w+SpendLimitExceeded")
_HELLO = {
    "clientInfo": {"name": "wakeboard", "version": version("wakeboard")},
    # The chatter of a server that the model left running must not hide a stall.
    "capabilities": {"optOutNotificationMethods": ["item/commandExecution/outputDelta"]},
}


class _Refused(Exception):
    """The app server answered a request with an error."""


class Codex(CliProcess):
    def __init__(self, spec: CodexRunner, run: Run, resume_id: str | None) -> None:
        super().__init__(run, resume_id)
        self._spec, self._settings = spec, CodexSettings(spec, run)
        self._ids = itertools.count(1)
        self._responses: dict[int, asyncio.Future[Event]] = {}
        self._turn_id: str | None = None
        self._steered: dict[str, Message] = {}  # Those that the model has yet to read.
        self._rollout: Rollout | None = None
        self._thread_tokens = 0
        self._tokens = 0
        self._replies = 0
        self._announced_refusal = False
        self._resets_at: datetime | None = None

    async def command(self) -> list[str]:
        return await self._settings.command()

    async def open(self) -> None:
        run = self.run
        try:
            await self._call("initialize", _HELLO)
            self.write({"method": "initialized"})
            if key := run.env.get("CODEX_API_KEY"):  # Unlike `codex exec`, the app server does not read it.
                await self._call("account/login/start", {"type": "apiKey", "apiKey": key})
            users = await self._call("config/read", {"cwd": str(run.cwd)})
            settings = self._settings.thread(table(users.get("config")))
            if self.resume_id:
                opened = await self._call(
                    "thread/resume", settings | {"threadId": self.resume_id, "cwd": str(run.cwd), "excludeTurns": True}
                )
            else:
                # It starts in the process's folder. If we named that, Codex would save it as one that the user trusts.
                opened = await self._call("thread/start", settings | {"ephemeral": run.is_answer})
        except _Refused as refusal:
            if "required MCP servers failed" in str(refusal):
                self.fail(RunEnding("board_unreachable", f"Codex could not connect to {run.url}/mcp. {refusal}"))
                return
            self.fail(RunEnding("cannot_start", f"Codex could not open a conversation: {refusal}"))
            return
        thread = table(opened.get("thread"))
        self.conversation_id = text_of(thread.get("id"))
        if isinstance(path := thread.get("path"), str) and "\0" not in path:
            if self.resume_id:
                self.earlier_usage = Usage(await asyncio.to_thread(tokens_in, run.host_path(Path(path))))
            self._rollout = Rollout(run.host_path(Path(path)), self._on_refused_command)

    async def send(self, message: Message) -> None:
        message_id = f"wakeboard-{next(self._ids)}"
        request = {"threadId": self.conversation_id, "input": [{"type": "text", "text": message.text}]}
        if self._turn_id and not self.turn_over.is_set():
            self._steered[message_id] = message
            try:
                await self._call(
                    "turn/steer", request | {"expectedTurnId": self._turn_id, "clientUserMessageId": message_id}
                )
            except _Refused:  # The turn has just ended, or takes no input.
                self._steered.pop(message_id, None)
                await self.turn_over.wait()
            else:
                return
        if self.failure:
            return
        self.begin_turn()
        self._turn_id = None
        try:
            started = await self._call("turn/start", request)
        except _Refused as refusal:
            if self._turn_id is None:
                self.fail(RunEnding("model_error", f"Codex refused the message: {refusal}"))
                return
        else:
            self._turn_id = self._turn_id or text_of(table(started.get("turn")).get("id"))
        message.settle(delivered=True)

    async def follow_usage(self) -> None:
        try:
            while True:
                await asyncio.sleep(_POLL_SECONDS)
                replies = self._read_rollout()
                # Only a reply beyond the limit shows that the last one allowed was not the final answer.
                if self._spec.max_turns and replies > self._spec.max_turns and not self.turn_over.is_set():
                    self.interrupt(RunEnding("max_turns", "The run passed its `max_turns`."))
        finally:
            self._read_rollout()

    def end_turn(self) -> None:
        super().end_turn()
        for response in self._responses.values():
            if not response.done():
                response.set_result({"error": "The turn ended first."})

    def on_event(self, event: Event) -> None:
        self.note_activity()
        match event:
            case {"id": request_id, "method": str()}:
                self.write({"id": request_id, "error": {"code": -32601, "message": "Nobody watches this run."}})
            case {"id": int(request_id)} if request_id in self._responses and ("result" in event or "error" in event):
                self.has_spoken = True
                if not (response := self._responses.pop(request_id)).done():
                    response.set_result(event)
            case {"method": str(method), "params": dict(params)}:
                if params.get("threadId") in (None, self.conversation_id or self.resume_id):
                    self._on_notification(method, params)

    async def _call(self, method: str, params: Event) -> Event:
        request_id = next(self._ids)
        response = self._responses[request_id] = asyncio.Future()
        self.write({"id": request_id, "method": method, "params": params})
        if error := (await response).get("error"):
            raise _Refused(text_of(table(error).get("message") or error))
        return table(response.result().get("result"))

    def _on_notification(self, method: str, params: Event) -> None:
        match method, params:
            case "turn/started", {"turn": {"id": str(turn_id)}}:
                self._turn_id = turn_id
            case "item/started", {"item": {"id": str(item_id)} as item}:
                self._on_item_started(item_id, item)
            case "item/completed", {"item": {"id": str(item_id)} as item}:
                self._on_item_completed(item_id, item)
            case "thread/tokenUsage/updated", {"tokenUsage": {"total": {"totalTokens": total}, "last": last}}:
                in_this_turn = self._turn_id is not None and params.get("turnId") == self._turn_id
                if in_this_turn and amount(total) > self._thread_tokens:
                    self._on_reply_finished(int(amount(table(last).get("totalTokens"))))
                # The total spans all the thread's runs. It is announced on resuming too, and again when a turn fails.
                self._thread_tokens = int(amount(total))
            case "account/rateLimits/updated", {"rateLimits": {**limits}}:
                windows = [table(limits.get(name)) for name in ("primary", "secondary")]
                used_up = [amount(each.get("resetsAt")) for each in windows if amount(each.get("usedPercent")) >= 100]
                self._resets_at = moment(max(used_up, default=0))
            case "error", {"error": {"message": message}}:
                self.run.output.program_line(f"! {text_of(message)}")
            case "thread/status/changed", {"status": {"type": "idle"}} if self._turn_id:
                self.expect_result()
            case "turn/completed", {"turn": {"status": "failed" | "interrupted", **turn}}:
                self._on_failure(table(turn.get("error")))
            case "turn/completed", _:
                self.end_turn()

    def _on_item_started(self, item_id: str, item: Event) -> None:
        match item:
            case {"type": "userMessage", "clientId": str(message_id)} if message_id in self._steered:
                self._steered.pop(message_id).settle(delivered=True)
            case {"type": "mcpToolCall", "server": server, "tool": str(tool)}:
                self.called(
                    item_id, tool if server == BOARD_SERVER else f"mcp__{server}__{tool}", item.get("arguments")
                )
            case {"type": "commandExecution"}:
                self.called(item_id, "shell", item.get("command"))
            case {"type": "fileChange"}:
                self.called(item_id, "edit", item.get("changes"))
            case {"type": "webSearch"}:
                self.called(item_id, "web-search", item.get("query"))
        if self.open_calls:
            self.has_replied.set()

    def _on_item_completed(self, item_id: str, item: Event) -> None:
        match item.get("type"):
            case "agentMessage":
                self.has_replied.set()
                self.said(item.get("text"))
            case "mcpToolCall":
                self.reached_board |= item.get("server") == BOARD_SERVER and item.get("status") == "completed"
                self.got(item_id, item.get("error") or table(item.get("result")).get("content"))
            case "commandExecution":
                output = text_of(item.get("aggregatedOutput"))
                self._announced_refusal = bool(REFUSED.search(output))
                self.got(item_id, output)
            case "fileChange" | "webSearch":
                self.got(item_id, item.get("status") or item.get("results"))

    def _on_reply_finished(self, tokens: int) -> None:
        self._tokens += tokens
        self._replies += 1
        self.open_calls.clear()  # Its calls have returned. A command that still runs is in the background.
        self._read_rollout()

    def _read_rollout(self) -> int:
        """Report the usage so far, and return how many replies there have been."""
        self.run.report(tokens=self._tokens)
        if not self._rollout:
            return self._replies
        self._rollout.read()
        self.run.report(tokens=self._rollout.tokens)
        return max(self._replies, self._rollout.replies)

    def _on_refused_command(self, command: str, output: str) -> None:
        if not self._announced_refusal:
            self.run.output.tool_call("shell", command)
            self.run.output.tool_result(output)
        self._announced_refusal = False

    def _on_failure(self, error: Event) -> None:
        said, cause = text_of(error.get("message")), error.get("codexErrorInfo")
        status = next((table(details).get("httpStatusCode") for details in table(cause).values()), None)
        if status == 429 or _LIMIT_REACHED.fullmatch(text_of(cause)):
            self.fail(RunEnding("rate_limited", said, self._resets_at or reset_time_in(said, self.run.env)))
        elif status == 401 or cause == "unauthorized" or _NOT_LOGGED_IN.search(said):
            cure = "Run `codex login` as the worker's user, or set CODEX_API_KEY."
            self.fail(RunEnding("not_logged_in", f"Codex is not logged in. {cure} It said: {said}"))
        else:
            self.history_refused = status in (400, 413) or cause in ("badRequest", "contextWindowExceeded", "other")
            self.fail(RunEnding("model_error", said))
