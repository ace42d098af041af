"""An ACP agent with no model. Its prompt names a number of steps. Each says ten chunks, calls a tool and reports."""

import json
import sys


def send(**message: object) -> None:
    print(json.dumps({"jsonrpc": "2.0"} | message))


def update(kind: str, /, **fields: object) -> None:
    send(method="session/update", params={"sessionId": "only", "update": {"sessionUpdate": kind} | fields})


def take_steps(count: int) -> None:
    for step in map(str, range(count)):
        for _ in range(10):
            update("agent_message_chunk", content={"type": "text", "text": "word "})
        update("tool_call", toolCallId=step, title="Read", kind="read", rawInput={"path": f"{step}.py"})
        update("tool_call_update", toolCallId=step, status="completed", rawOutput=step)
        update("token_usage", usage={"totalTokens": 100})


for request in map(json.loads, sys.stdin):
    if request["method"] == "session/prompt":
        take_steps(int(request["params"]["prompt"][0]["text"].split("Steps: ")[-1].split()[0]))
    send(id=request["id"], result={"protocolVersion": 1, "sessionId": "only", "stopReason": "end_turn"})
    sys.stdout.flush()
