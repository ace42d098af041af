"""Claude Code, through its streaming JSON input and output."""

import asyncio
import uuid
from datetime import datetime

from wakeboard.client import Usage
from wakeboard.team.runners import BOARD_SERVER, ClaudeCodeRunner
from wakeboard.worker.inbox import Message
from wakeboard.worker.run import Run, RunEnding
from wakeboard.worker.runners.coding.claude_settings import answer_arguments, run_arguments
from wakeboard.worker.runners.coding.cli_process import CliProcess
from wakeboard.worker.runners.coding.events import Event, amount, moment, table, text_of
from wakeboard.worker.runners.coding.prompts import system_prompt

_TOKEN_FIELDS = ("input_tokens", "output_tokens", "cache_read_input_tokens", "cache_creation_input_tokens")
_TOTAL_FIELDS = ("inputTokens", "outputTokens", "cacheReadInputTokens", "cacheCreationInputTokens")
_BOARD_TOOL = f"mcp__{BOARD_SERVER}__"
_GET_USAGE = {"subtype": "get_usage", "skip_behaviors": True}


class ClaudeCode(CliProcess):
    def __init__(self, spec: ClaudeCodeRunner, run: Run, resume_id: str | None) -> None:
        super().__init__(run, resume_id)
        self._spec = spec
        self._id = resume_id or str(uuid.uuid4())
        self._unread: dict[str, Message] = {}  # By the id that it was sent with.
        self._turn_began_with: str | None = None
        self._board_calls: set[str] = set()
        self._reply_tokens: dict[str, int] = {}
        self._earlier_usage_told: asyncio.Future[Event] = asyncio.Future()
        self._usage_is_stale = asyncio.Event()
        self._asking_pause = 1.0
        self._resets_at: datetime | None = None

    async def command(self) -> list[str]:
        # A background command would keep the CLI alive long after its result.
        self.env["CLAUDE_CODE_DISABLE_BACKGROUND_TASKS"] = "1"
        if self.run.is_answer:
            return [self._spec.program, *answer_arguments(self._spec)]
        conversation = ["--resume" if self.resume_id else "--session-id", self._id]
        return [self._spec.program, *conversation, *run_arguments(self._spec, self.run)]

    async def open(self) -> None:
        # Not as an argument, whose length the system limits.
        prompt = system_prompt(self.run)
        setting = {"systemPrompt": [prompt]} if self.run.is_answer else {"appendSystemPrompt": prompt}
        self._request("initialize", {"subtype": "initialize"} | setting)
        if self.resume_id:
            # Its totals go on from those that it last saved. Only it knows them, as a killed run saves none.
            self._request("earlier_usage", _GET_USAGE)
            if not (totals := await self._earlier_usage_told):
                self.fail(RunEnding("model_error", "Claude Code did not say what the conversation has used."))
                return
            self.earlier_usage = _usage(totals.get("total_cost_usd"), totals.get("model_usage"))
        self.conversation_id = self._id

    async def send(self, message: Message) -> None:
        message_id = str(uuid.uuid4())
        if self.turn_over.is_set() or not self._turn_began_with:
            self._turn_began_with = message_id
        self._unread[message_id] = message
        self.begin_turn()
        # `client_composed` keeps a card's "@file" or "/command" from being obeyed.
        envelope = {"type": "user", "uuid": message_id, "client_composed": True, "priority": "next"}
        self.write(envelope | {"message": {"role": "user", "content": message.text}})

    async def follow_usage(self) -> None:
        """The output names a cost only at the end of a turn, which a stopped run never reaches."""
        while await self._usage_is_stale.wait():
            self._usage_is_stale.clear()
            for _ in range(2):  # A reply is counted only after its last event, so ask once more.
                self._request("usage", _GET_USAGE)
                await asyncio.sleep(self._asking_pause)

    def on_event(self, event: Event) -> None:
        self.has_spoken |= "type" in event
        if event.get("type") != "control_response":
            self.note_activity()
        match event:
            case {"type": "system", "subtype": "init", "mcp_servers": [*servers]} if not self.run.is_answer:
                self._check_board(servers)
            case {"type": "system", "subtype": "api_retry", "usage_limit": {"resets_at": resets_at}}:
                # It would wait for hours, holding its card and its slot.
                self.interrupt(RunEnding("rate_limited", "Claude Code has reached a usage limit.", moment(resets_at)))
            case {"type": "rate_limit_event", "rate_limit_info": {**limit}}:
                self._resets_at = moment(limit.get("resetsAt")) if limit.get("status") == "rejected" else None
            case {"type": "user", "isReplay": True, "uuid": str(message_id)}:
                self._note_read(message_id)
            case {"type": "assistant" | "user" as role, "message": {"content": [*blocks]} as message}:
                self._usage_is_stale.set()
                if role == "assistant" and message.get("model") != "<synthetic>":
                    self._on_reply(message, is_subagent=bool(event.get("parent_tool_use_id")))
                for block in blocks:
                    self._on_block(block, speaking=role == "assistant")
            case {"type": "control_response", "response": {"request_id": request_id} as response}:
                self._on_usage(request_id, table(response.get("response")))
            case {"type": "control_request", "request_id": request_id}:
                refusal = {"subtype": "error", "request_id": request_id, "error": "Nobody watches this run."}
                self.write({"type": "control_response", "response": refusal})
            case {"type": "result"}:
                self._on_result(event)
            case {"type": "command_lifecycle", "state": "completed", "command_uuid": str(message_id)}:
                self._note_read(message_id)
                if message_id == self._turn_began_with and not self._unread:
                    self.expect_result()

    def _request(self, request_id: str, request: Event) -> None:
        self.write({"type": "control_request", "request_id": request_id, "request": request})

    def _check_board(self, servers: list[object]) -> None:
        statuses = [table(server).get("status") for server in servers if table(server).get("name") == BOARD_SERVER]
        if statuses in (["failed"], ["needs-auth"], ["disabled"]) or not servers:
            status = statuses[0] if statuses else "missing"
            message = f"Claude Code could not connect to {self.run.url}/mcp (status: {status})."
            self.interrupt(RunEnding("board_unreachable", message))

    def _note_read(self, message_id: str | None) -> None:
        if message := self._unread.pop(message_id or "", None):
            message.settle(delivered=True)
            if self._turn_began_with is None:
                self._turn_began_with = message_id

    def _on_reply(self, message: Event, *, is_subagent: bool) -> None:
        """Each block of a reply repeats the reply's usage, which is a floor for the totals and is known at once."""
        reply_id, usage = text_of(message.get("id")), table(message.get("usage"))
        if reply_id not in self._reply_tokens and not is_subagent:
            self.open_calls.clear()  # The model has had their results, even if we could not read them.
        self.has_replied.set()
        self._reply_tokens[reply_id] = int(sum(amount(usage.get(name)) for name in _TOKEN_FIELDS))
        self.run.report(tokens=sum(self._reply_tokens.values()))

    def _on_block(self, block: object, *, speaking: bool) -> None:
        match block:
            case {"type": "text", "text": text} if speaking:
                self.said(text)
            case {"type": "tool_use", "id": str(call_id), "name": str(name), **rest}:
                if name.startswith(_BOARD_TOOL):
                    self._board_calls.add(call_id)
                self.called(call_id, name.removeprefix(_BOARD_TOOL), rest.get("input"))
            case {"type": "tool_result", "tool_use_id": str(call_id), **rest}:
                self.reached_board |= call_id in self._board_calls and not rest.get("is_error")
                self.got(call_id, rest.get("content"))

    def _on_usage(self, request_id: object, answer: Event) -> None:
        totals = table(answer.get("session"))
        if request_id == "earlier_usage" and not self._earlier_usage_told.done():
            self._earlier_usage_told.set_result(totals)
        elif request_id == "usage":
            self._report(_usage(totals.get("total_cost_usd"), totals.get("model_usage")))
        if answer.get("rate_limits_available"):  # On a subscription, each answer may cost a call to its API.
            self._asking_pause = 15.0

    def _on_result(self, result: Event) -> None:
        if self.conversation_id:
            self._report(_usage(result.get("total_cost_usd"), result.get("modelUsage")))
        if result.get("is_error") is True:
            self.history_refused = result.get("api_error_status") in (400, 413)
            self.fail(_failure(result, self._resets_at))
            return
        self._note_read(self._turn_began_with)
        self._turn_began_with = None
        if not self._unread:  # Otherwise a message came too late for this turn, and begins the next.
            self.end_turn()

    def _report(self, totals: Usage) -> None:
        earlier = self.earlier_usage
        self.run.report(tokens=totals.tokens - earlier.tokens, micro_usd=totals.micro_usd - earlier.micro_usd)


def _usage(usd: object, by_model: object) -> Usage:
    tokens = sum(amount(table(usage).get(name)) for usage in table(by_model).values() for name in _TOTAL_FIELDS)
    return Usage(int(tokens), round(amount(amount(usd) * 1_000_000)))


def _failure(result: Event, resets_at: datetime | None) -> RunEnding:
    said, status = text_of(result.get("result") or result.get("errors")), result.get("api_error_status")
    match result.get("subtype"):
        case "error_max_turns":
            return RunEnding("max_turns", said)
        case "error_max_budget_usd":
            return RunEnding("over_budget", said)
    if status == 429 or result.get("api_error") == "usage_limit_reached":
        return RunEnding("rate_limited", said, resets_at)
    if status == 401 or result.get("api_error") == "no_credential" or "/login" in said:
        cure = "Run `claude` and log in as the worker's user, or set ANTHROPIC_API_KEY."
        return RunEnding("not_logged_in", f"Claude Code is not logged in. {cure} It said: {said}")
    return RunEnding("model_error", said)
