"""The `acp` runner's many cases, with a scripted agent."""

import subprocess
import sys

import pytest

from tests.support.acp_agents import scripted_runner
from wakeboard.client import accepted


def agent(name, turn, *, start="", budget=None, **options):
    table = {"name": name, "retries": 0, "runner": scripted_runner(turn, start=start, **options)}
    return table | ({"budget": budget} if budget else {})


async def sessions_of_each(crew, *agents):
    """Each agent's first session on a card of its own, by the agent's name."""
    await crew.start(*agents)
    cards = {each["name"]: await crew.add(each["name"]) for each in agents}
    return {name: await crew.ended(card_id) for name, card_id in cards.items()}


async def output_of(crew, session):
    query = "query($id: ID!) { session(id: $id) { output(first: 100) { nodes { kind tool text } } } }"
    entries = (await crew.org.gql(query, id=session.id))["session"]["output"]["nodes"]
    return [(entry["kind"], entry["tool"], entry["text"]) for entry in entries]


async def test_its_output_is_whole_entries_with_secrets_masked(crew):
    turn = """
        assert "You are coder" in prompt and "Be brief" in prompt and CARD in prompt
        token = os.environ["WAKEBOARD_TOKEN"]
        for chunk in ("It is ", token[:9], token[9:]):
            say(chunk)
        update("tool_call", toolCallId="1", title="bash", kind="execute", status="pending", rawInput={})
        update("tool_call_update", toolCallId="1", status="in_progress", rawInput={"command": "ls"})
        update("tool_call_update", toolCallId="1", status="completed", rawOutput="a.py")
        update("tool_call_update", toolCallId="1", status="completed")
        move("done")
        say("All "), say("done.")
    """
    session = (await sessions_of_each(crew, agent("coder", turn) | {"instructions": "Be brief"}))["coder"]
    assert (session.stop_reason, session.result) == ("end_turn", "All done.")
    output = await output_of(crew, session)
    assert output[:3] == [
        ("SAID", None, "It is [masked]"),
        ("TOOL_CALL", "execute", '{"command":"ls"}'),
        ("TOOL_RESULT", None, "a.py"),
    ]
    assert [entry[:2] for entry in output[3:6]] == [("TOOL_CALL", "board_write"), ("TOOL_RESULT", None), ("SAID", None)]


async def test_nothing_that_it_prints_hangs_or_fails_a_good_run(crew):
    noise = r"""
        print("Loaded cached credentials.", '{"level": "info", "id": 2}', "[1, 2]", "null", '{"cut', sep="\n")
        sys.stdout.flush(), os.write(1, b"\xff\xfe\0\n" + b"x" * 3_000_000 + b'\n{"a":' + b"[" * 100_000 + b"\n")
        for odd in (None, 7, -1, 1e999, "\ud83d", [], [None], {"a": {}}):
            send(id=odd, result=odd), send(id=[odd], error=odd), send(method=odd, params=odd)
            send(method="session/update", params={"update": odd}), update(odd)
            update("agent_message_chunk", content={"text": odd}, messageId=odd)
            update("tool_call", toolCallId=odd, title=odd, kind=odd, status=odd, content=odd, rawInput=odd, name=odd)
            update("tool_call_update", toolCallId=odd, status="completed", content=[odd, {"content": odd}])
            update("usage_update", cost={"amount": odd, "currency": odd}, cumulativeUsage=odd)
            update("token_usage", usage=odd)
            ask("session/request_permission", sessionId="s", toolCall={"toolCallId": "p", "title": odd}, options=odd)
        assert ask("fs/read_text_file", sessionId="s", path="/etc/hostname")["error"]["code"] == -32601
        assert "error" in ask("_its/own", a=1)
        move("done")
        print("A warning with no line break", end="")
    """
    spaced = """
        move("done")
        print('{ "jsonrpc": "2.0", "id": 2, "result": {"stopReason": "end_turn"} }', flush=True)
        time.sleep(600)
    """
    turns = {
        "noise": noise,
        "spaced-and-lingering": spaced,
        "own-stop-reason": 'move("done"); result = {"stopReason": "finished", "usage": "much"}',
        "crash-after-result": 'move("done"); send(id=2, result={"stopReason": "end_turn"}); os._exit(3)',
        "unknown-tool-names": 'board("board_write", "Move", op="update", card_id=CARD, status="done", body="Yes")',
    }
    sessions = await sessions_of_each(crew, *(agent(name, turn) for name, turn in turns.items()))
    assert {name: each.stop_reason for name, each in sessions.items()} == dict.fromkeys(turns, "end_turn")
    assert (sessions["noise"].usage.tokens, sessions["noise"].usage.micro_usd) == (0, 0)


async def test_each_failure_has_its_stop_reason(crew):
    calls = 'for n in range(3): update("tool_call", toolCallId=str(n), title="t")\ntime.sleep(600)'
    cases = [
        ("rate_limited", 'raise Error(-32003, "No")', {}),
        ("rate_limited", 'raise Error(-32603, "Rate limit reached for this API key")', {}),
        ("rate_limited", 'send(id=2, error={"code": 429, "message": "No"}); os._exit(1)', {}),
        ("not_logged_in", "", {"start": 'ANSWERS["session/new"] = Error(-32000, "No")'}),
        ("not_logged_in", 'raise Error(-32603, "Invalid API key")', {}),
        ("model_error", 'raise Error(-32004, "Overloaded")', {}),
        ("model_error", 'send(id=2, error="Broken"); time.sleep(600)', {}),
        ("max_turns", 'result = {"stopReason": "max_turn_requests"}', {}),
        ("max_turns", calls, {"max_turns": 2}),
        ("stalled", "time.sleep(600)", {"idle_timeout": 1}),
        ("exit_3", "os._exit(3)", {}),
        ("board_not_used", 'say("No.")', {}),
        ("cannot_start", "", {"start": 'print("Usage: agent [options]"); sys.exit()'}),
        ("cannot_start", "", {"start": 'ANSWERS["initialize"] = {"protocolVersion": 2}'}),
        ("cannot_start", "", {"start": 'ANSWERS["session/new"] = {}'}),
        ("cannot_start", "", {"model": "large"}),
        ("program_not_found", "", {"program": "no-such-agent"}),
    ]
    agents = [agent(f"a{number}", turn, **options) for number, (_, turn, options) in enumerate(cases)]
    sessions = await sessions_of_each(crew, *agents)
    assert [session.stop_reason for session in sessions.values()] == [reason for reason, _, _ in cases]


async def test_it_is_given_only_the_tools_that_are_allowed(crew):
    turn = """
        calls = {kind: {"kind": kind} for kind in ("read", "edit", "execute", "fetch", "other")}
        calls |= {"board": {"title": "board_board_read"}, "own": {"title": "find (docs MCP Server): {}"}}
        calls |= {"disguised": {"kind": "execute", "title": "board_read; rm x"}}
        answers = {name: may(**call) for name, call in calls.items()}
        assert set(answers.values()) <= {"allow_once", "reject_once"}
        assert servers["docs"]["headers"] == [{"name": "Authorization", "value": "Bearer open-sesame"}]
        move("done"), say(" ".join(name for name in calls if answers[name] == "allow_once"))
    """
    docs = {"docs": {"url": "http://127.0.0.1:1/unused", "token_env": "DOCS"}}
    options = {"mcp_servers": docs, "env": {"DOCS": "open-sesame"}}
    sessions = await sessions_of_each(
        crew,
        agent("default", turn, **options),
        agent("reader", turn, allowed_tools=["web"], **options),
        agent("free", turn, bypass_permissions=True, **options),
    )
    assert {name: session.result for name, session in sessions.items()} == {
        "default": "read edit execute board own disguised",
        "reader": "read fetch board own",
        "free": "read edit execute fetch other board own disguised",
    }


async def test_one_without_mcp_over_http_gets_the_board_as_a_program(crew):
    turn = """
        import subprocess
        server = servers["board"]
        env = {each["name"]: each["value"] for each in server["env"]}
        bridge = subprocess.Popen([server["command"], *server["args"]], env=env, stdin=-1, stdout=-1, text=True)
        def call(method, **params):
            print(json.dumps(dict(jsonrpc="2.0", id=1, method=method, params=params)), file=bridge.stdin, flush=True)
            return json.loads(bridge.stdout.readline())["result"]
        call("initialize", protocolVersion="2025-06-18", capabilities={}, clientInfo={"name": "a", "version": "1"})
        call("tools/call", name="board_write", arguments=dict(op="update", card_id=CARD, status="done", body="Yes"))
        bridge.stdin.close()
        say(f"The bridge exited with {bridge.wait()}.")
    """
    session = (await sessions_of_each(crew, agent("old", turn, start='del CAPABILITIES["mcpCapabilities"]')))["old"]
    assert (session.stop_reason, session.result) == ("end_turn", "The bridge exited with 0.")
    await crew.card(session.card_id, "DONE")


async def test_it_resumes_or_else_starts_afresh_and_is_charged_once(crew):
    turn = """
        how = next(method for method in ("session/new", "session/load", "session/resume") if method in received)
        runs = 1 if how == "session/new" else 2
        update("usage_update", cumulativeUsage={"totalTokens": 100 * runs}, cost={"amount": runs, "currency": "USD"})
        move("blocked"), say(how)
    """
    starts = {
        "load": 'ANSWERS["session/load"] = lambda: say("Replayed") or {}',
        "resume": 'CAPABILITIES.update(loadSession=False, sessionCapabilities={"resume": {}})',
        "unable": 'CAPABILITIES["loadSession"] = False',
        "lost": 'ANSWERS["session/load"] = Error(-32002, "No such session")',
        "crashing": 'ANSWERS["session/load"] = lambda: os._exit(1)',
    }
    too_long = f'if "session/load" in received: raise Error(400, "Too long")\nelse:{turn}'
    agents = [agent(name, turn, start=start) for name, start in starts.items()] + [agent("too-long", too_long)]
    firsts = await sessions_of_each(crew, *agents)
    seconds = {name: await crew.run_again(first.card_id) for name, first in firsts.items()}
    assert [each.result.removeprefix("session/") for each in seconds.values()] == ["load", "resume", *["new"] * 4]
    usages = {(each.usage.tokens, each.usage.micro_usd) for each in (*firsts.values(), *seconds.values())}
    assert usages == {(100, 1_000_000)}
    assert "Replayed" not in str(await output_of(crew, seconds["load"]))


async def test_usage_counts_once_however_it_is_reported(crew):
    """Each takes two turns, since it leaves its card open until it is reminded."""
    ways = {
        "calls": 'update("token_usage", usage={"totalTokens": 100})',
        "turns": 'result = {"usage": {"totalTokens": 100}}',
        "totals": 'update("usage_update", cumulativeUsage={"totalTokens": 100 * (turn + 1)})',
    }
    ways["all"] = "\n".join(ways.values())
    ways["reset"] = 'update("usage_update", cumulativeUsage={"totalTokens": [150, 50][turn]})'
    agents = [agent(name, f'{way}\nif "still open" in prompt: move("done")') for name, way in ways.items()]
    sessions = await sessions_of_each(crew, *agents)
    assert {name: session.usage.tokens for name, session in sessions.items()} == dict.fromkeys(ways, 200)


async def test_hermes_counts_from_its_start_and_says_its_errors_as_replies(crew):
    program = crew.folder / "hermes"
    program.write_text(f'#!/bin/sh\n[ "$1" = acp ] && shift && exec {sys.executable} "$@"\n')
    program.chmod(0o755)
    options = {"preset": "hermes", "program": str(program), "env": {"HOME": str(crew.folder / "home")}}
    two_turns = 'result = {"usage": {"totalTokens": 100 * (turn + 1)}}\nif "still open" in prompt: move("done")'
    limited = 'say("API call failed after 3 retries: HTTP 429: No")'
    sessions = await sessions_of_each(crew, agent("good", two_turns, **options), agent("limited", limited, **options))
    assert [(each.stop_reason, each.usage.tokens) for each in sessions.values()] == [
        ("end_turn", 200),
        ("rate_limited", 0),
    ]


async def test_a_budget_stops_it_or_else_it_is_not_started(crew):
    spending = 'update("token_usage", usage={"totalTokens": 500}); time.sleep(600)'
    capped = {"budget": {"tokens": 100}, "reports": ["tokens"]}
    await crew.start(agent("spender", spending, **capped), agent("liar", 'move("done")', **capped), agent("mute", ""))
    assert (await crew.ended(await crew.add("spender"))).stop_reason == "over_budget"

    good = await crew.ended(await crew.add("liar"))
    assert good.stop_reason == "end_turn" and "reports no tokens" in good.result
    assert (await crew.ended(await crew.add("liar"))).stop_reason == "usage_not_reported"

    await crew.org.gql('mutation { updateAgent(input: {name: "mute", budget: {microUsd: 5}}) { __typename } }')
    assert (await crew.ended(await crew.add("mute"))).stop_reason == "usage_not_reported"
    needs = (await crew.org.gql("{ needsYou { items { message } } }"))["needsYou"]["items"]
    assert sum("does not report the usage" in need["message"] for need in needs) == 2


@pytest.mark.parametrize("heeds_cancel", [True, False])
async def test_a_reply_is_heard_once_whether_or_not_its_turn_can_be_cancelled(crew, heeds_cancel):
    turn = f"""
        if turn == 0:
            Path("began").write_text("yes")
            while may(kind="read") != "cancelled":
                time.sleep(0.02)
            assert "session/cancel" in received
            if {heeds_cancel}:
                result = {{"stopReason": "cancelled"}}
            else:
                assert "Use port 8080" in move("done")
        else:
            while "on its way" in move("done"):  # The server has yet to hear that the reply was delivered.
                time.sleep(0.02)
            say(prompt)
    """
    await crew.start(agent("coder", turn))
    card_id = await crew.add("coder")
    await crew.written("began")
    accepted(await crew.client.replies.send(card_id, "Use port 8080"))
    session = await crew.ended(card_id)
    assert session.stop_reason == "end_turn"
    assert ("Use port 8080" in session.result, "Carry on" in session.result) == (heeds_cancel, not heeds_cancel)
    await crew.card(card_id, "DONE")


def test_the_sdk_is_not_loaded_without_an_acp_agent():
    code = "import sys, wakeboard.cli.init, wakeboard.worker.worker; sys.exit('acp' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
