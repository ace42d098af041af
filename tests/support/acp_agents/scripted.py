"""A small ACP agent. Its arguments are two pieces of Python, which can use all the names here.

The first runs at the start, and may change `ANSWERS`. The second runs for each prompt, with the text in `prompt` and
the number of earlier prompts to this process in `turn`. It may set `result`, or raise `Error`.
"""

import json
import os
import sys
import time
import urllib.request
import uuid
from pathlib import Path

CARD = os.environ.get("WAKEBOARD_CARD_ID")
CAPABILITIES = {"loadSession": True, "mcpCapabilities": {"http": True}}
ANSWERS = {
    "initialize": {"protocolVersion": 1, "agentCapabilities": CAPABILITIES},
    "session/new": {"sessionId": uuid.uuid4().hex},
}
received = {}  # The latest parameters of each method.
servers = {}


class Error(Exception):
    def __init__(self, code, message):
        self.body = {"code": code, "message": message}


def send(**message):
    print(json.dumps({"jsonrpc": "2.0"} | message), flush=True)


def read():
    if not (line := sys.stdin.readline()):
        sys.exit()
    message = json.loads(line)
    received[message.get("method")] = message.get("params")
    return message


def update(kind, /, **fields):
    send(method="session/update", params={"sessionId": "any", "update": {"sessionUpdate": kind} | fields})


def say(text):
    update("agent_message_chunk", content={"type": "text", "text": text})


def ask(method, **params):
    send(id="asked", method=method, params=params)
    while (message := read()).get("id") != "asked":
        pass
    return message


def may(**call):
    """The option that the worker picks for this call, or "cancelled"."""
    options = [{"optionId": kind, "name": kind, "kind": kind} for kind in ("allow_always", "allow_once", "reject_once")]
    answer = ask("session/request_permission", sessionId="any", toolCall={"toolCallId": "c"} | call, options=options)
    return answer["result"]["outcome"].get("optionId", "cancelled")


def board(tool, title=None, /, **arguments):
    call_id, server = uuid.uuid4().hex, servers["board"]
    update("tool_call", toolCallId=call_id, title=title or f"mcp__board__{tool}", rawInput=arguments)
    headers = {header["name"]: header["value"] for header in server["headers"]}
    headers |= {"content-type": "application/json", "accept": "application/json"}
    body = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": tool, "arguments": arguments}}
    with urllib.request.urlopen(urllib.request.Request(server["url"], json.dumps(body).encode(), headers)) as response:
        content = json.load(response)["result"]["content"][0]
    update(
        "tool_call_update", toolCallId=call_id, status="completed", content=[{"type": "content", "content": content}]
    )
    return content["text"]


def move(status, note="Finished"):
    return board("board_write", op="update", card_id=CARD, status=status, body=note)


def wait_for(name):
    while not Path(name).exists():
        time.sleep(0.02)


def serve():
    turn = 0
    while request := read():
        method, params = request["method"], request["params"]
        servers.update({server["name"]: server for server in params.get("mcpServers", [])})
        answer = ANSWERS.get(method, {})
        try:
            if method == "session/prompt":
                names = globals() | {"prompt": params["prompt"][0]["text"], "turn": turn}
                turn += 1
                exec(sys.argv[2], names)
                answer = {"stopReason": "end_turn"} | names.get("result", {})
            elif isinstance(answer, Error):
                raise answer
            if "id" in request:
                send(id=request["id"], result=answer() if callable(answer) else answer)
        except Error as error:
            send(id=request["id"], error=error.body)


exec(sys.argv[1])
serve()
