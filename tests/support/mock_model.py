"""A scripted model on loopback, speaking the Anthropic Messages API and the OpenAI Responses API.

A script is a generator function. It takes the prompt, yields tool calls, is sent each result, and returns its last
words. Every request replays the script against the conversation in that request, so one model serves many runs, and a
resumed conversation carries on where it stopped. The prompt is all the user messages of the conversation so far:

    def script(prompt):
        card = yield Tool("board_read", card_id=card_in(prompt))
        yield Shell("echo hello > hello.txt")
        return "Done."

    with MockModel(script) as model: ...

`trouble` is asked first about each request, and may return a `Failure`, a `UsageLimit` or a `Stall` to answer it with.
`model.log` has an `Exchange` for each request, however it was answered.
"""

import json
import re
import threading
import time
import uuid
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

INPUT_TOKENS, OUTPUT_TOKENS = 1000, 50
TOKENS_PER_REPLY = INPUT_TOKENS + OUTPUT_TOKENS
# Codex would otherwise return to the model after some seconds, with the command still running.
_AWAIT_COMMAND = """// @exec: {"yield_time_ms": 600000}
let step = await tools.exec_command(%s);
text(step.output);
while (step.session_id) {
    step = await tools.write_stdin({session_id: step.session_id, chars: "", yield_time_ms: 30000});
    text(step.output);
}"""


class Tool:
    """A call to an MCP tool, by default one of the board's."""

    def __init__(self, name, server="board", /, **arguments):
        self.name, self.server, self.arguments = name, server, arguments


@dataclass
class Shell:
    """A call to the CLI's own shell tool."""

    command: str
    background: bool = False  # The model does not wait for it.


@dataclass
class Write:
    """A call to Claude Code's tool for writing files."""

    file_path: str
    content: str


@dataclass
class Failure:
    """An HTTP error."""

    status: int


@dataclass
class UsageLimit:
    """The refusal that a subscription gets when it is used up."""

    resets_at: int  # In seconds since the epoch.
    in_headers: bool = True  # Otherwise it is only in the body.


class Stall:
    """No answer, for as long as the model is open."""


@dataclass
class Exchange:
    request: dict = field(repr=False)
    prompt: str = field(repr=False)
    results: list  # Of the conversation's tool calls so far.
    at: float = field(default_factory=time.time)
    authorization: str | None = None
    answer: object = None  # A step of the script, its last words, or the trouble.

    @property
    def tokens(self):
        """What the provider would bill for it."""
        return 0 if isinstance(self.answer, Failure | UsageLimit | Stall | None) else TOKENS_PER_REPLY


def card_in(prompt):
    return re.search(r"crd_[0-9a-z]{26}", prompt)[0]


def work(prompt, *steps):
    """A script that claims its card, takes these steps, and finishes it: four replies, and one for each step."""
    card_id = card_in(prompt)
    yield Tool("board_write", op="update", card_id=card_id, status="doing")
    for step in steps:  # noqa: UP028  (a tuple cannot be sent the results)
        yield step
    yield Tool("board_write", op="comment", card_id=card_id, body="Halfway")
    yield Tool("board_write", op="update", card_id=card_id, status="done", body="Finished")
    return "All done."


def offered_tools(request):
    """The names of the tools that a request defines. Current models of Codex's get theirs in items of the input."""

    def names(tools, prefix=""):
        for tool in tools:
            if "tools" in tool:
                yield from names(tool["tools"], f"{tool['name']}__".removeprefix("functions__"))
            else:
                yield prefix + tool.get("name", tool.get("type"))

    return [name for holder in (request, *request.get("input", [])) for name in names(holder.get("tools", []))]


class MockModel(ThreadingHTTPServer):
    request_queue_size = 128

    def __init__(self, script=None, *, trouble=lambda exchange: None):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.script, self.trouble = script, trouble
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.log = []
        self.closed = threading.Event()

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.closed.set()
        self.shutdown()
        self.server_close()

    def api_at(self, path):
        return {"/v1/messages": _Messages, "/v1/responses": _Responses}.get(path)

    @property
    def requests(self):
        return [exchange.request for exchange in self.log]

    def next_step(self, prompt, results):
        steps = self.script(prompt)
        if isinstance(steps, str):
            return steps
        try:
            return [steps.send(result) for result in [None, *results]][-1]
        except StopIteration as end:
            return end.value or "Done."


def _text(content):
    return content if isinstance(content, str) else "\n".join(part.get("text", "") for part in content)


def _id(prefix):
    return f"{prefix}_{uuid.uuid4().hex}"


class _NamedEvents:
    @classmethod
    def stream(cls, request, step):
        events = cls.events(request, step)
        return "".join(f"event: {kind}\ndata: {json.dumps({'type': kind} | data)}\n\n" for kind, data in events)


class _Messages(_NamedEvents):
    """Anthropic's API."""

    @staticmethod
    def read(request):
        contents = [message["content"] for message in request["messages"] if message["role"] != "assistant"]
        parts = [part for content in contents if isinstance(content, list) for part in content]
        results = [_text(part.get("content", "")) for part in parts if part["type"] == "tool_result"]
        return Exchange(request, "\n".join(map(_text, contents)), results)

    @staticmethod
    def limit_headers(resets_at):
        values = {"status": "rejected", "reset": resets_at, "representative-claim": "five_hour"}
        return {f"anthropic-ratelimit-unified-{name}": value for name, value in values.items()}

    @staticmethod
    def _call(step):
        match step:
            case Shell(command, background):
                return "Bash", {"command": command} | (
                    {"run_in_background": True} if background else {"timeout": 600_000}
                )
            case Write():
                return "Write", vars(step)
        return f"mcp__{step.server}__{step.name}", step.arguments

    @classmethod
    def events(cls, request, step):
        if isinstance(step, str):
            block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": step}
        else:
            name, arguments = cls._call(step)
            block = {"type": "tool_use", "id": _id("toolu"), "name": name, "input": {}}
            delta = {"type": "input_json_delta", "partial_json": json.dumps(arguments)}
        message = {"id": _id("msg"), "type": "message", "role": "assistant", "model": request["model"], "content": []}
        yield "message_start", {"message": message | {"usage": {"input_tokens": INPUT_TOKENS, "output_tokens": 1}}}
        yield "content_block_start", {"index": 0, "content_block": block}
        yield "content_block_delta", {"index": 0, "delta": delta}
        yield "content_block_stop", {"index": 0}
        stop_reason = "end_turn" if isinstance(step, str) else "tool_use"
        yield "message_delta", {"delta": {"stop_reason": stop_reason}, "usage": {"output_tokens": OUTPUT_TOKENS}}
        yield "message_stop", {}


class _Responses(_NamedEvents):
    """OpenAI's API."""

    @staticmethod
    def read(request):
        prompt = "\n".join(_text(item["content"]) for item in request["input"] if item.get("role") == "user")
        results = [_text(item["output"]) for item in request["input"] if item.get("type", "").endswith("_call_output")]
        return Exchange(request, prompt, results)

    @staticmethod
    def limit_headers(resets_at):
        values = {"used-percent": 100, "window-minutes": 300, "reset-at": resets_at}
        return {f"x-codex-primary-{name}": value for name, value in values.items()}

    @classmethod
    def events(cls, request, step):
        if isinstance(step, str):
            text = {"type": "output_text", "text": step, "annotations": []}
            item = {"type": "message", "role": "assistant", "content": [text]}
        else:
            item = cls._call(step, offered_tools(request)) | {"call_id": _id("call")}
        response = {"id": _id("resp")}
        usage = {"input_tokens": INPUT_TOKENS, "output_tokens": OUTPUT_TOKENS, "total_tokens": TOKENS_PER_REPLY}
        yield "response.created", {"response": response}
        yield "response.output_item.done", {"output_index": 0, "item": item | {"id": _id("item")}}
        yield "response.completed", {"response": response | {"usage": usage}}

    @classmethod
    def whole(cls, request, step):
        """The answer to a request that asks for no stream."""
        _, (_, done), (_, completed) = cls.events(request, step)
        details = {"object": "response", "created_at": time.time(), "model": request["model"], "status": "completed"}
        return completed["response"] | details | {"output": [done["item"] | {"status": "completed"}]}

    @staticmethod
    def _call(step, offered):
        if isinstance(step, Tool):
            # Agent frameworks offer an MCP tool under its own name.
            name = {"name": step.name} | ({} if step.name in offered else {"namespace": f"mcp__{step.server}"})
            return {"type": "function_call", **name, "arguments": json.dumps(step.arguments)}
        arguments = json.dumps(
            {"cmd": step.command, "login": False, "yield_time_ms": 250 if step.background else 30_000}
        )
        if "exec_command" in offered:
            return {"type": "function_call", "name": "exec_command", "arguments": arguments}
        # Current models reach the shell only from JavaScript, which they give to the tool `exec`.
        code = (
            f"text((await tools.exec_command({arguments})).output)" if step.background else _AWAIT_COMMAND % arguments
        )
        return {"type": "custom_tool_call", "name": "exec", "input": code}


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        model, body = self.server, self.rfile.read(int(self.headers["content-length"]))
        api = model.api_at(self.path.partition("?")[0])
        if api is None:
            self._refuse(404)
            return
        exchange = api.read(json.loads(body))
        exchange.authorization = self.headers["authorization"]
        model.log.append(exchange)
        exchange.answer = model.trouble(exchange) or model.next_step(exchange.prompt, exchange.results)
        match exchange.answer:
            case Failure(status):
                self._refuse(status)
            case UsageLimit(resets_at, in_headers):
                headers = api.limit_headers(resets_at) if in_headers else {}
                self._refuse(429, headers, type="usage_limit_reached", resets_at=resets_at)
            case str() | Tool() as step if api is _Responses and not exchange.request.get("stream"):
                self._send(200, {"content-type": "application/json"}, json.dumps(api.whole(exchange.request, step)))
            case Stall():
                model.closed.wait()
            case step:
                self._send(200, {"content-type": "text/event-stream"}, api.stream(exchange.request, step))

    def _refuse(self, status, headers=(), **details):
        error = {"type": "error", "error": {"type": "error", "message": "The mock model refuses."} | details}
        self._send(status, {"content-type": "application/json"} | dict(headers), json.dumps(error))

    def _send(self, status, headers, body):
        with suppress(ConnectionError):  # The run was stopped.
            self.send_response(status)
            for name, value in (headers | {"content-length": len(body.encode())}).items():
                self.send_header(name, str(value))
            self.end_headers()
            self.wfile.write(body.encode())

    def log_message(self, *_):
        pass
