"""Every agent's program. It journals each moment at which it is at work, and each write that was acknowledged.

It also journals the replies that reach it, and prints a numbered line before each entry of the journal.
It imports little, because thousands are started.
"""

import json
import os
import random
import re
import socket
import sys
import time
from itertools import count
from pathlib import Path

SESSION, AGENT, CAUSE = (os.environ[f"WAKEBOARD_{name}"] for name in ("SESSION_ID", "AGENT", "CAUSE"))
CARD = os.environ.get("WAKEBOARD_CARD_ID")
PORT = int(os.environ["WAKEBOARD_URL"].rpartition(":")[2])
PROCESS = os.urandom(8).hex()  # Not its process id, which is the same in every sandbox.
JOURNAL = os.open(sys.argv[1], os.O_WRONLY | os.O_APPEND | os.O_CREAT)
CHANGED = "... on CardChanged { card { id version status title gate { revision } } }"
LINES = count(1)
SELECTIONS = {
    "commentOnCard": "... on CommentAdded { comment { id cardId body } }",
    "writeNote": "... on NoteWritten { note { number sessionId text } }",
}


def journal(**entry):
    os.write(sys.stdout.fileno(), b"Line %d\n" % next(LINES))
    os.write(JOURNAL, json.dumps({"session": SESSION, "process": PROCESS, "at": time.time(), **entry}).encode() + b"\n")


def read(text):
    replies = re.findall(r"Reply \d+", text)
    journal(**{"replies": replies} if replies else {})


def work(seconds):
    """Like a model's turn, this goes on whether or not the session does."""
    for _ in range(1 + int(seconds / 0.2)):
        time.sleep(min(seconds, 0.2))
        journal()


def post(query, variables, key):
    body = json.dumps({"query": query, "variables": variables})
    head = f"Authorization: Bearer {os.environ['WAKEBOARD_TOKEN']}\r\nContent-Type: application/json"
    if query.startswith("mutation"):
        head += f"\r\nIdempotency-Key: {key}"
    with socket.socket() as connection:
        connection.settimeout(5)
        connection.connect(("127.0.0.1", PORT))
        connection.sendall(f"POST /graphql HTTP/1.0\r\n{head}\r\nContent-Length: {len(body)}\r\n\r\n{body}".encode())
        return json.loads(connection.makefile("rb").read().partition(b"\r\n\r\n")[2])


def call(query, variables, tries=30):
    """As in the product's client, every try of one write carries the same idempotency key."""
    key = os.urandom(16).hex()
    for _ in range(tries):
        try:
            reply = post(query, variables, key)
        except (OSError, ValueError):
            work(0.2)
            continue
        if not reply.get("errors"):
            return reply["data"]["r"]
        journal(error=reply["errors"][0]["extensions"]["code"])
        if reply["errors"][0]["extensions"]["code"] == "UNAUTHENTICATED":
            sys.exit(1)
        work(0.2)
    return {}


def mutate(name, tries=30, **input):
    kind, selection = name[0].upper() + name[1:], SELECTIONS.get(name, CHANGED)
    selection += " ... on Refusal { code message }"
    result = call(f"mutation($i: {kind}Input!) {{ r: {name}(input: $i) {{ {selection} }} }}", {"i": input}, tries)
    if result.get("code") == "unread_reply":
        read(result["message"])
        return mutate(name, tries, **input)
    if not result and tries > 1:
        sys.exit(1)
    if not result or "code" in result:
        return None
    journal(acknowledged=result)
    return result


def edit_files(luck):
    """Mend whatever the card was sent back for. Then do work that may conflict, or fail alone or with another's."""
    shared, sides = Path("shared.txt"), [Path("left"), Path("right")]
    Path("bad").unlink(missing_ok=True)
    if "<<<<<<<" in shared.read_text() or luck.random() < 0.2:
        shared.write_text(f"{SESSION}\n")
    if all(side.exists() for side in sides) or luck.random() < 0.3:
        for side in sides:
            side.unlink(missing_ok=True)
        if luck.random() < 0.5:
            luck.choice(sides).write_text(f"{SESSION}\n")
    if luck.random() < 0.1:
        Path("bad").touch()
    Path("runs").mkdir(exist_ok=True)
    Path("runs", SESSION).write_text(f"{SESSION}\n")


def do_card(luck):
    claimed = mutate("updateCard", cardId=CARD, status="DOING")
    if not claimed:
        return
    mutate("commentOnCard", tries=1, cardId=CARD, body=f"{SESSION} is on it")
    work(luck.uniform(8, 14) if AGENT == "slow" else luck.uniform(0, 0.4))
    if "WAKEBOARD_BRANCH" in os.environ:
        edit_files(luck)
    mutate("writeNote", text=f"{SESSION} found something")
    fate = luck.random()
    if fate < 0.05:
        sys.exit(1)
    if fate < 0.11:
        journal(fate="limited")
        sys.exit(75)  # Rate limited, which cools its agent down.
    if fate < 0.17:
        journal(fate="killed")
        os.kill(os.getpid(), 9)  # Interrupted, which uses a retry.
    if fate < 0.27:
        mutate("updateCard", cardId=CARD, status="BLOCKED", note="Stuck")
        work(1.5)  # Long enough for the card to be revived before this run is over.
    elif claimed["card"]["gate"]:
        mutate("submitCard", cardId=CARD, artifact=SESSION, paths=["src/a.py"], confidence=0.9)
    else:
        mutate("updateCard", cardId=CARD, status="DONE", note=SESSION)


def review(luck):
    if card := call("query($id: ID!) { r: card(id: $id) { gate { revision } } }", {"id": CARD}):
        revision = card["gate"]["revision"]
        mutate("recordCheck", cardId=CARD, revision=revision, testsPassed=True)
        mutate(
            "reviewCard",
            cardId=CARD,
            revision=revision,
            verdict="FAIL" if luck.random() < 0.1 else "PASS",
            notes="Read",
        )


read(sys.stdin.read())
if CAUSE == "WAKE":
    do_card(random.Random(SESSION))
elif CAUSE == "REVIEW":
    review(random.Random(SESSION))
elif CAUSE == "SCHEDULE":
    work(0.3)
    mutate("updateCard", cardId=CARD, status="DONE", note=SESSION)
journal()
