"""The `claude-code` runner."""

import asyncio
import json

from wakeboard.team.runners import ClaudeCodeRunner
from wakeboard.worker.process import Input
from wakeboard.worker.run import Run, RunEnding
from wakeboard.worker.runners.cli import SERVER, Event, JsonLines, Transcript, answer_briefing, briefing

_TOKEN_FIELDS = ("input_tokens", "output_tokens", "cache_read_input_tokens", "cache_creation_input_tokens")
_TOTAL_FIELDS = ("inputTokens", "outputTokens", "cacheReadInputTokens", "cacheCreationInputTokens")
_STREAMING = ("-p", "--input-format", "stream-json", "--output-format", "stream-json", "--verbose")
_LIMITS = {"error_max_turns": "max_turns", "error_max_budget_usd": "over_budget"}


class ClaudeCode:
    def __init__(self, spec: ClaudeCodeRunner) -> None:
        self.spec = spec

    async def run(self, run: Run) -> RunEnding:
        conversation = _Conversation(run)
        asking = asyncio.create_task(conversation.keep_asking_for_usage())
        try:
            events = JsonLines(conversation.on_event, run.log.write)
            stdin = conversation.input
            status = await run.execute(self.argv(run), stdin=stdin, stdout=events.write, stderr=run.log.write)
        finally:
            asking.cancel()
        return conversation.transcript.outcome(status)

    async def answer(self, run: Run) -> RunEnding:
        argv = [self.spec.program, *self.spec.args, *_STREAMING, "--system-prompt", answer_briefing(run)]
        argv += ["--tools", "", "--disallowedTools", "mcp__*", "--strict-mcp-config", "--safe-mode"]
        argv += ["--permission-mode", "dontAsk", "--max-turns", "1", "--no-session-persistence"]
        if self.spec.model:
            argv += ["--model", self.spec.model]
        conversation = _Conversation(run)
        events = JsonLines(conversation.on_event, run.log.write)
        status = await run.execute(argv, stdin=conversation.input, stdout=events.write, stderr=run.log.write)
        return conversation.transcript.outcome(status)

    def argv(self, run: Run) -> list[str]:
        spec = self.spec
        board = {
            "type": "http",
            "url": f"{run.url}/mcp",
            # Claude Code expands the variable itself, which keeps the token out of `ps`.
            "headers": {"Authorization": "Bearer ${WAKEBOARD_TOKEN}"},
            "alwaysLoad": True,  # Otherwise the tools hide behind a search step.
            "timeout": max(1000, min(round(spec.timeout * 1000), 2**31 - 1)),  # `delegate` waits for a whole run.
        }
        argv = [spec.program, *_STREAMING]
        argv += ["--strict-mcp-config", "--mcp-config", json.dumps({"mcpServers": {SERVER: board}})]
        argv += ["--allowedTools", f"mcp__{SERVER}", *spec.allowed_tools]
        argv += ["--permission-mode", "bypassPermissions" if spec.bypass_permissions else "dontAsk"]
        argv += ["--append-system-prompt", briefing(run)]
        if spec.model:
            argv += ["--model", spec.model]
        if spec.max_turns:
            argv += ["--max-turns", str(spec.max_turns)]
        if run.remaining.micro_usd is not None:
            argv += ["--max-budget-usd", f"{max(run.remaining.micro_usd, 1) / 1_000_000:.6f}"]
        return argv + spec.args


class _Conversation:
    def __init__(self, run: Run) -> None:
        self.run = run
        self.transcript = Transcript(run)
        # `client_composed` keeps a card's "@file" or "/command" from being obeyed.
        prompt = {"type": "user", "client_composed": True, "message": {"role": "user", "content": run.task}}
        self.input = Input(json.dumps(prompt) + "\n", more=True)
        self._board_calls: set[str] = set()
        self._reply_tokens: dict[str, int] = {}
        self._active = asyncio.Event()
        self._asking_pause = 1.0

    async def keep_asking_for_usage(self) -> None:
        """The output names a cost only at the very end, which a stopped run never reaches."""
        request = {"subtype": "get_usage", "skip_behaviors": True}
        while await self._active.wait():
            self._active.clear()
            for _ in range(2):  # A reply is counted only after its last event, so ask once more.
                self.input.write(
                    json.dumps({"type": "control_request", "request_id": "usage", "request": request}) + "\n"
                )
                await asyncio.sleep(self._asking_pause)

    def on_event(self, event: Event) -> None:
        match event:
            case {"type": "system", "subtype": "init", "mcp_servers": servers} if not self.run.is_answer:
                status = next((server["status"] for server in servers if server["name"] == SERVER), "missing")
                if status not in ("connected", "pending"):
                    message = f"Claude Code could not connect to {self.run.url}/mcp (status: {status})."
                    self.transcript.failure = RunEnding("board_unreachable", message)
                    self.run.stop("board_unreachable", message)
            case {"type": "assistant" | "user", "message": {"content": [*blocks]} as message}:
                self._active.set()
                self._count(message)
                for block in blocks:
                    self._on_block(block, speaking=event["type"] == "assistant")
            case {"type": "control_response", "response": {"response": {"session": totals} as answer}}:
                self._report(totals.get("total_cost_usd"), totals.get("model_usage"))
                if answer.get("rate_limits_available"):  # On a subscription, each answer may cost a call to its API.
                    self._asking_pause = 15.0
            case {"type": "result"}:
                self._report(event.get("total_cost_usd"), event.get("modelUsage"))
                self.transcript.failure = self.transcript.failure or _failure(event)
                self.input.end()

    def _on_block(self, block: Event, *, speaking: bool) -> None:
        match block:
            case {"type": "text", "text": text} if speaking:
                self.transcript.said(text)
            case {"type": "tool_use", "id": call_id, "name": name, "input": arguments}:
                if name.startswith(f"mcp__{SERVER}__"):
                    self._board_calls.add(call_id)
                self.transcript.called(name.removeprefix(f"mcp__{SERVER}__"), arguments)
            case {"type": "tool_result", "tool_use_id": call_id}:
                self.transcript.reached_board |= call_id in self._board_calls and not block.get("is_error")
                self.transcript.got(block.get("content", ""))

    def _count(self, message: Event) -> None:
        """A floor for the totals, known at once. Each block of a reply repeats the reply's usage."""
        if usage := message.get("usage"):
            self._reply_tokens[message["id"]] = sum(usage.get(name) or 0 for name in _TOKEN_FIELDS)
            self.run.report(tokens=sum(self._reply_tokens.values()))

    def _report(self, usd: float | None, by_model: Event | None) -> None:
        tokens = sum(usage.get(name) or 0 for usage in (by_model or {}).values() for name in _TOTAL_FIELDS)
        self.run.report(tokens=tokens, micro_usd=round((usd or 0) * 1_000_000))


def _failure(result: Event) -> RunEnding | None:
    if not result.get("is_error"):
        return None
    said = result.get("result") or " ".join(result.get("errors") or [])
    if result.get("api_error_status") == 401 or result.get("api_error") == "no_credential" or "/login" in said:
        cure = "Run `claude` and log in as the worker's user, or set ANTHROPIC_API_KEY."
        return RunEnding("not_logged_in", f"Claude Code is not logged in. {cure} It said: {said}")
    return RunEnding(_LIMITS.get(result.get("subtype", ""), "model_error"), said)
