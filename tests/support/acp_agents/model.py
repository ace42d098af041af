"""The mock model in the formats that ACP agents use: Google's Gemini API, and OpenAI's Chat Completions."""

import json
import time
import uuid

from tests.support.mock_model import INPUT_TOKENS, OUTPUT_TOKENS, TOKENS_PER_REPLY, Exchange, MockModel, Shell

_SHELL_TOOLS = ("run_shell_command", "bash", "terminal")


class AcpModel(MockModel):
    def api_at(self, path):
        return _Gemini if path.endswith(":streamGenerateContent") else {"/v1/chat/completions": _Chat}.get(path)


def tool_names(request):
    return (_Gemini if "contents" in request else _Chat).tool_names(request)


def _call(step, request):
    """Each agent has its own name for the shell, and its own prefix for an MCP server's tools."""
    offered = tool_names(request)
    if isinstance(step, Shell):
        return next((name for name in offered if name in _SHELL_TOOLS), "bash"), {"command": step.command}
    names = (name for name in offered if name.replace("__", "_").endswith(f"{step.server}_{step.name}"))
    return next(names, step.name), step.arguments


def _stream(*events):
    return "".join(f"data: {json.dumps(event)}\n\n" for event in events)


class _Gemini:
    @staticmethod
    def read(request):
        parts = [part for content in request["contents"] if content["role"] == "user" for part in content["parts"]]
        responses = [part["functionResponse"]["response"] for part in parts if "functionResponse" in part]
        results = ["\n".join(map(str, response.values())) for response in responses]
        return Exchange(request, "\n".join(part["text"] for part in parts if "text" in part), results)

    @staticmethod
    def tool_names(request):
        return [each["name"] for tool in request.get("tools", []) for each in tool.get("functionDeclarations", [])]

    @staticmethod
    def limit_headers(resets_at):
        return {}

    @staticmethod
    def stream(request, step):
        if isinstance(step, str):
            part = {"text": step}
        else:
            name, arguments = _call(step, request)
            part = {"functionCall": {"name": name, "args": arguments}}
        usage = {"promptTokenCount": INPUT_TOKENS, "candidatesTokenCount": OUTPUT_TOKENS}
        candidate = {"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}
        return _stream({"candidates": [candidate], "usageMetadata": usage | {"totalTokenCount": TOKENS_PER_REPLY}})


class _Chat:
    @staticmethod
    def read(request):
        def texts(role):
            contents = [message["content"] for message in request["messages"] if message["role"] == role]
            return [each if isinstance(each, str) else "\n".join(part["text"] for part in each) for each in contents]

        return Exchange(request, "\n".join(texts("user")), texts("tool"))

    @staticmethod
    def tool_names(request):
        return [tool["function"]["name"] for tool in request.get("tools", [])]

    @staticmethod
    def limit_headers(resets_at):
        return {"retry-after": round(resets_at - time.time())}

    @staticmethod
    def stream(request, step):
        if isinstance(step, str):
            delta, reason = {"content": step}, "stop"
        else:
            name, arguments = _call(step, request)
            function = {"name": name, "arguments": json.dumps(arguments)}
            call = {"index": 0, "id": f"call_{uuid.uuid4().hex}", "type": "function", "function": function}
            delta, reason = {"tool_calls": [call]}, "tool_calls"
        chunk = {"id": uuid.uuid4().hex, "object": "chat.completion.chunk", "created": 0, "model": request["model"]}
        usage = {"prompt_tokens": INPUT_TOKENS, "completion_tokens": OUTPUT_TOKENS, "total_tokens": TOKENS_PER_REPLY}
        events = _stream(
            chunk | {"choices": [{"index": 0, "delta": {"role": "assistant"} | delta}]},
            chunk | {"choices": [{"index": 0, "delta": {}, "finish_reason": reason}], "usage": usage},
        )
        return f"{events}data: [DONE]\n\n"
