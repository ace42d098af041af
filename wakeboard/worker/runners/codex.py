"""The `codex` runner."""

import asyncio
import json
import re
from contextlib import suppress
from datetime import date, timedelta
from pathlib import Path
from tempfile import TemporaryDirectory

from wakeboard.team.runners import CodexRunner
from wakeboard.worker.process import Input
from wakeboard.worker.run import Run, RunEnding
from wakeboard.worker.runners.cli import SERVER, Event, JsonLines, Transcript, answer_briefing, briefing
from wakeboard.worker.runners.codex_toolless import without_tools

_POLL_SECONDS = 0.25
_NOT_LOGGED_IN = re.compile(r"status 401|not logged in|sign in again|Missing environment variable", re.IGNORECASE)


class Codex:
    def __init__(self, spec: CodexRunner) -> None:
        self.spec = spec

    async def run(self, run: Run) -> RunEnding:
        conversation = _Conversation(run, self.spec.max_turns)
        following = asyncio.create_task(conversation.follow_usage())
        try:
            events = JsonLines(conversation.on_event, run.log.write)
            stdin = Input(run.task)
            status = await run.execute(self.argv(run), stdin=stdin, stdout=events.write, stderr=run.log.write)
        finally:
            following.cancel()
            conversation.read_usage()
        if status and not conversation.thread_id and "required MCP servers failed" in run.log.recent():
            return RunEnding("board_unreachable", f"Codex could not connect to {run.url}/mcp.\n{run.log.recent()}")
        return conversation.transcript.outcome(status)

    async def answer(self, run: Run) -> RunEnding:
        spec, conversation = self.spec, _Conversation(run, None)
        argv = [spec.program, "exec", "--json", "--skip-git-repo-check", "--sandbox", "read-only", *spec.args]
        argv += ["-c", f"developer_instructions={json.dumps(answer_briefing(run), ensure_ascii=False)}"]
        argv += ["-c", 'approval_policy="never"', *(["--model", spec.model] if spec.model else [])]
        if "--ephemeral" not in spec.args:
            argv += ["--ephemeral"]
        with TemporaryDirectory(prefix="wakeboard-") as scratch:
            argv += [*await without_tools(spec, run, Path(scratch)), "-"]
            events = JsonLines(conversation.on_event, run.log.write)
            status = await run.execute(argv, stdin=Input(run.task), stdout=events.write, stderr=run.log.write)
        return conversation.transcript.outcome(status)

    def argv(self, run: Run) -> list[str]:
        spec = self.spec
        settings: dict[str, object] = {
            "approval_policy": "never",
            "developer_instructions": briefing(run),
            f"mcp_servers.{SERVER}.url": f"{run.url}/mcp",
            f"mcp_servers.{SERVER}.bearer_token_env_var": "WAKEBOARD_TOKEN",
            f"mcp_servers.{SERVER}.required": True,
            f"mcp_servers.{SERVER}.default_tools_approval_mode": "approve",
            f"mcp_servers.{SERVER}.tool_timeout_sec": spec.timeout,  # `delegate` waits for a whole run.
            "agents.enabled": False,  # Codex's own sub-agents spend outside this thread's totals.
            "features.shell_tool": "shell" in spec.allowed_tools,
            "sandbox_workspace_write.network_access": "network" in spec.allowed_tools,
            "web_search": "live" if "web-search" in spec.allowed_tools else "disabled",
        }
        argv = [spec.program, "exec", "--json", "--skip-git-repo-check"]
        if spec.bypass_permissions:
            argv += ["--sandbox", "danger-full-access"]
        else:
            argv += ["--sandbox", "workspace-write" if "edit" in spec.allowed_tools else "read-only"]
        for name, value in settings.items():
            argv += ["-c", f"{name}={json.dumps(value, ensure_ascii=False)}"]  # JSON's scalars are TOML's too.
        if spec.model:
            argv += ["--model", spec.model]
        return [*argv, *spec.args, "-"]


class _Conversation:
    """Codex prints its usage only when it ends. Until then, the totals come from the record it keeps of each thread."""

    def __init__(self, run: Run, max_turns: int | None) -> None:
        self.run = run
        self.transcript = Transcript(run)
        self.thread_id: str | None = None
        self._turns_left = max_turns
        self._tokens = 0
        self._first_day = date.today()
        self._record: Path | None = None
        self._read_up_to = 0
        self._record_lines = JsonLines(self._on_record, lambda _: None)
        self._answered = False

    def on_event(self, event: Event) -> None:
        transcript = self.transcript
        match event:
            case {"type": "thread.started", "thread_id": thread_id}:
                self.thread_id = thread_id
            case {"type": "item.started", "item": {"type": "mcp_tool_call"} as item}:
                transcript.called(item["tool"], item.get("arguments"))
            case {"type": "item.started", "item": {"type": "command_execution", "command": command}}:
                transcript.called("shell", command)
            case {"type": "item.completed", "item": {"type": "mcp_tool_call"} as item}:
                transcript.reached_board |= item.get("server") == SERVER and item.get("status") == "completed"
                transcript.got(item.get("error") or (item.get("result") or {}).get("content", ""))
            case {"type": "item.completed", "item": {"type": "command_execution", "aggregated_output": output}}:
                transcript.got(output)
            case {"type": "item.completed", "item": {"type": "file_change", "changes": changes}}:
                transcript.called("edit", changes)
            case {"type": "item.completed", "item": {"type": "agent_message", "text": text}}:
                transcript.said(text)
            case {"type": "error", "message": message} | {"item": {"type": "error", "message": message}}:
                self.run.log.say(f"! {message}")
            case {"type": "turn.completed", "usage": usage}:
                self._answered = True
                self.run.report(tokens=usage.get("input_tokens", 0) + usage.get("output_tokens", 0))
            case {"type": "turn.failed", "error": {"message": message}} if _NOT_LOGGED_IN.search(message):
                cure = "Run `codex login` as the worker's user, or set CODEX_API_KEY."
                transcript.failure = RunEnding("not_logged_in", f"Codex is not logged in. {cure} It said: {message}")
            case {"type": "turn.failed", "error": {"message": message}}:
                transcript.failure = RunEnding("model_error", message)

    async def follow_usage(self) -> None:
        while True:
            await asyncio.sleep(_POLL_SECONDS)
            self.read_usage()
            # Only a reply beyond the limit shows that the last one allowed was not the final answer.
            if self._turns_left is not None and self._turns_left < 0 and not self._answered:
                self.run.stop("max_turns", "The run passed its `max_turns`.")

    def read_usage(self) -> None:
        self._record = self._record or self._find_record()
        if not self._record:
            return
        with suppress(OSError), self._record.open("rb") as record:
            record.seek(self._read_up_to)
            while chunk := record.read(65_536):
                self._read_up_to += len(chunk)
                self._record_lines.write(chunk)

    def _find_record(self) -> Path | None:
        if not self.thread_id:
            return None
        env = self.run.env
        home = self.run.cwd / (env.get("CODEX_HOME") or Path(env.get("HOME") or Path.home(), ".codex"))
        # Filed under the run's local date, which need not be ours.
        days = (home / f"sessions/{self._first_day + timedelta(days):%Y/%m/%d}" for days in (0, 1, -1))
        return next((path for day in days for path in day.glob(f"rollout-*{self.thread_id}.jsonl")), None)

    def _on_record(self, line: Event) -> None:
        match line.get("payload"):
            # The first is written as a reply arrives, the second only after its tool calls, and by older versions too.
            case {"turn_token_usage": {"total_tokens": total}} | {
                "info": {"total_token_usage": {"total_tokens": total}}
            }:
                if total > self._tokens and self._turns_left is not None:
                    self._turns_left -= 1
                self._tokens = max(total, self._tokens)
                self.run.report(tokens=total)
