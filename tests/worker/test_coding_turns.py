"""How a coding CLI's run ends when its model stalls, forgets, is limited or leaves something behind."""

import asyncio
import os
import sys
import time
from contextlib import suppress
from datetime import datetime

import pytest

from tests.support import eventually
from tests.support.coding_clis import SHELL_TOOLS, each_cli
from tests.support.mock_model import TOKENS_PER_REPLY, Failure, Shell, Stall, Tool, UsageLimit, card_in, work
from wakeboard.client import accepted
from wakeboard.team import load_team
from wakeboard.worker import Worker


def wrap(crew, agent, script):
    """Put a shell script in place of the agent's CLI. In it, `cli` runs the real one."""
    wrapper = crew.folder / f"{agent['name']}-wrapper"
    wrapper.write_text(f'#!/bin/sh\ncli() {{ {agent["runner"]["program"]} "$@"; }}\n{script}\n')
    wrapper.chmod(0o755)
    agent["runner"]["program"] = str(wrapper)
    return agent


@each_cli
async def test_silence_is_a_stall_except_within_a_tool_call(crew, coder, kind):
    def script(prompt):
        return work(prompt, Shell("sleep 6"))

    def trouble(exchange):
        return len(exchange.results) == 3 and Stall()

    await crew.start(coder(kind, script, trouble=trouble, idle_timeout=5, allowed_tools=SHELL_TOOLS[kind]))
    session = await crew.ended(await crew.add(kind))
    assert (session.stop_reason, session.usage.tokens) == ("stalled", 3 * TOKENS_PER_REPLY)


@each_cli
async def test_a_model_that_leaves_its_card_open_is_reminded_once(crew, coder, kind):
    def script(prompt):
        yield Tool("board_write", op="update", card_id=card_in(prompt), status="doing")
        if "You ended your turn" in prompt and "Heedless" not in prompt:
            yield Tool("board_write", op="update", card_id=card_in(prompt), status="done", body="Finished")
        return f"Reminders: {prompt.count('You ended your turn')}"

    await crew.start(coder(kind, script))
    heedful, heedless = await crew.add(kind), await crew.add(kind, "Heedless")
    for card_id, status, replies in [(heedful, "DONE", 4), (heedless, "BLOCKED", 3)]:
        session = await crew.ended(card_id)
        assert (session.stop_reason, session.result) == ("end_turn", "Reminders: 1")
        assert session.usage.tokens == replies * TOKENS_PER_REPLY
        await crew.card(card_id, status)


async def test_a_reviewer_that_gives_no_verdict_is_reminded(crew, coder):
    def reviewer(prompt):
        if "You ended your turn" in prompt:
            yield Tool("board_gate", op="review", card_id=card_in(prompt), revision=1, verdict="pass", notes="Fine")
        return f"Reminders: {prompt.count('You ended your turn')}"

    *_, task = await crew.apply(
        {"name": "coder"},
        coder("codex", reviewer, name="first"),
        coder("codex", reviewer, name="second"),
        gates={"reviewers": ["first", "second"]},
        tasks=[{"key": "a", "title": "Work", "assignee": "coder", "plan": {"criteria": "It is there"}}],
    )
    accepted(await crew.client.board.claim(task.id))
    accepted(await crew.client.gates.submit(task.id, "work.txt", ["work.txt"], 1))
    accepted(await crew.client.gates.check(task.id, 1, tests_passed=True))
    await crew.start_worker()
    assert len((await crew.card(task.id, "DONE")).gate.reviews) == 2


@each_cli
async def test_a_limit_or_an_outage_of_the_model_has_its_stop_reason(crew, coder, kind):
    resets_at = int(time.time()) + 7200
    troubles = {"used-up": UsageLimit(resets_at), "too-fast": Failure(429), "down": Failure(500)}
    await crew.start(*(coder(kind, name=name, trouble=lambda _, it=it: it) for name, it in troubles.items()))
    reasons = [(await crew.ended(await crew.add(name))).stop_reason for name in troubles]
    assert reasons == ["rate_limited", "rate_limited", "model_error"]
    cooldown = (await crew.org.gql('{ agent(name: "used-up") { cooldown { until } } }'))["agent"]["cooldown"]
    assert datetime.fromisoformat(cooldown["until"]).timestamp() == resets_at


@pytest.mark.parametrize("seconds", [600, 3 * 86_400])
async def test_codex_passes_on_a_reset_time_that_is_only_in_the_refusals_body(crew, coder, seconds):
    limit = UsageLimit(int(time.time()) + seconds, in_headers=False)
    await crew.start(coder("codex", trouble=lambda _: limit))
    await crew.ended(await crew.add("codex"))
    cooldown = (await crew.org.gql('{ agent(name: "codex") { cooldown { until } } }'))["agent"]["cooldown"]
    assert 0 < datetime.fromisoformat(cooldown["until"]).timestamp() - limit.resets_at <= 60


@each_cli
async def test_a_cli_that_lingers_after_its_result_is_stopped_and_has_succeeded(crew, coder, kind):
    await crew.start(wrap(crew, coder(kind, work), 'cli "$@"; sleep 600'))
    session = await crew.ended(await crew.add(kind))
    assert (session.status, session.result) == ("COMPLETED", "All done.")


@each_cli
async def test_a_server_that_the_model_leaves_running_does_not_hold_the_run(crew, coder, kind):
    server = Shell("sleep 600", background=True)
    await crew.start(coder(kind, lambda prompt: work(prompt, server), allowed_tools=SHELL_TOOLS[kind]))
    assert (await crew.ended(await crew.add(kind))).status == "COMPLETED"


async def test_a_cli_that_refuses_its_arguments_cannot_start(crew, coder):
    await crew.start(*(coder(kind, work, args=["--no-such-option"]) for kind in SHELL_TOOLS))
    for kind in SHELL_TOOLS:
        session = await crew.ended(await crew.add(kind))
        assert session.stop_reason == "cannot_start"
        assert "--no-such-option" in session.result


# It passes on each line of the CLI's, after copies in which one value at a time is of another type, or impossible.
GARBLER = r"""
import json, sys
ODD = [None, [], [7], {}, "\ud83d\0", -1, 1e400, True]

def variants(value):
    for key, item in value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ():
        if key not in ("type", "subtype", "method", "is_error", "status"):
            for changed in [odd for odd in ODD if type(odd) is not type(item)] + list(variants(item)):
                copy = value.copy()
                copy[key] = changed
                yield copy

def show(data):
    sys.stdout.buffer.write(data)
    sys.stdout.buffer.flush()

for line in sys.stdin.buffer:
    event = json.loads(line)
    show(b'\xff\xfe\0\n[]\n7\n{"type"\n{"a":' + b"[" * 5000 + b"\n")
    if event.get("type") == "result" or event.get("method") == "turn/completed":
        show(line[:40] + b"\n" if sys.argv[1] == "cut" else line)
        continue
    show(b"A warning with no line break: " + line)
    if event.get("type") in ("assistant", "user", "rate_limit_event") or "item" in event.get("params", ()):
        show("".join(json.dumps(each) + "\n" for each in variants(event)).encode() + line)
"""


@each_cli
@pytest.mark.parametrize("result", ["whole", "cut"])
async def test_malformed_output_neither_hangs_nor_fails_a_good_run(crew, coder, kind, result):
    (crew.folder / "garbler.py").write_text(GARBLER)
    await crew.start(wrap(crew, coder(kind, work), f'cli "$@" | {sys.executable} garbler.py {result}'))
    session = await crew.ended(await crew.add(kind))
    assert (session.stop_reason, session.result) == ("end_turn", "All done.")


@each_cli
async def test_a_message_reaches_a_live_run_after_its_tool_call(crew, coder, kind, monkeypatch):
    def script(prompt):
        yield Tool("board_read")
        yield Shell("echo yes > began; until [ -e go ]; do sleep 0.05; done; echo Waited")
        return "I heard." if "Use the other port" in prompt else "I heard nothing."

    await crew.apply(coder(kind, script, allowed_tools=SHELL_TOOLS[kind]))
    session = accepted(await crew.client.sessions.create(kind, "Work"))
    monkeypatch.setattr(os, "environ", {"PATH": os.defpath})
    worker = Worker(crew.client, crew.org.token, load_team(crew.team_file), crew.data_dir)
    working = asyncio.create_task(worker.run())
    try:
        await crew.written("began")
        run, entries = worker.runs[session.id], []
        run.output.listeners.append(entries.append)
        await eventually(lambda: "until [ -e go ]" in run.log.recent())
        entries.clear()
        delivered = run.inbox.send("Use the other port").delivered
        await asyncio.sleep(0.2)  # Either order must work, but this one is the point.
        assert not delivered.done()
        (crew.folder / "go").touch()
        assert (await crew.session_ended(session.id)).result == "I heard."
        assert (await delivered, await run.inbox.send("Too late").delivered) == (True, False)
        shown = [(entry.kind, entry.text.strip()) for entry in entries if entry.kind != "PROGRAM"]
        assert shown == [("TOOL_RESULT", "Waited"), ("SAID", "I heard.")]
    finally:
        working.cancel()
        with suppress(asyncio.CancelledError):
            await working
