"""Replies and questions through a real worker, with the real Claude Code and Codex."""

import threading

import pytest

from tests.support import eventually
from tests.support.coding_clis import SHELL_TOOLS, each_cli
from tests.support.crew import python_runner
from tests.support.mock_model import Shell, Tool, card_in
from wakeboard.client import accepted


def move(card_id, status, **more):
    return Tool("board_write", op="update", card_id=card_id, status=status, **more)


async def sessions_of(crew, card_id):
    return [session async for session in crew.client.sessions.of_card(card_id)]


async def replies_on(crew, card_id):
    return [comment async for comment in crew.client.board.comments(card_id) if comment.is_reply]


@each_cli
async def test_a_reply_sent_during_a_run_reaches_the_model_in_that_run(crew, coder, kind):
    def script(prompt):
        """It works on until it has heard, so the test does not depend on how fast the reply travels."""
        card_id, results = card_in(prompt), coder.model.log[-1].results
        yield move(card_id, "doing")
        yield Shell("echo yes > began; until [ -e go ]; do sleep 0.05; done")
        for result in results[2:]:  # The steps taken so far, since the script is replayed for each request.
            yield Tool("list_agents")
            if '"done"' in result:
                return "Finished."
        heard = prompt.count("> Use port 8080")
        yield move(card_id, "done", body=f"Times heard: {heard}") if heard else Tool("list_agents")

    await crew.start(coder(kind, script, allowed_tools=SHELL_TOOLS[kind]))
    card_id = await crew.add(kind)
    await crew.written("began")
    sent = accepted(await crew.client.replies.send(card_id, "Use port 8080"))
    assert sent.delivered_at is None
    (crew.folder / "go").touch()

    assert (await crew.card(card_id, "DONE")).note == "Times heard: 1"
    assert (await crew.ended(card_id)).status == "COMPLETED"
    assert len(await sessions_of(crew, card_id)) == 1
    assert (await replies_on(crew, card_id))[0].delivered_at


@each_cli
async def test_a_reply_sent_while_the_model_writes_its_last_call_is_heard_once(crew, coder, kind):
    reply_is_held = threading.Event()

    def script(prompt):
        card_id = card_in(prompt)
        (crew.folder / "began").write_text("yes")
        reply_is_held.wait(60)
        assert "unread_reply" in (yield move(card_id, "done", body="Too soon"))
        yield Shell("until [ -e go ]; do sleep 0.05; done")
        yield move(card_id, "done", body=f"Times heard: {str(coder.model.log[-1].request).count('Use port 8080')}")

    async def is_held():
        return "claimed_ids" in (await crew.org.gql("{ export { lines } }"))["export"]["lines"]

    async def is_delivered():
        return (await replies_on(crew, card_id))[0].delivered_at

    await crew.start(coder(kind, script, allowed_tools=SHELL_TOOLS[kind]))
    card_id = await crew.add(kind)
    await crew.written("began")
    accepted(await crew.client.replies.send(card_id, "Use port 8080"))
    await eventually(is_held)
    reply_is_held.set()
    await eventually(is_delivered)
    (crew.folder / "go").touch()
    assert (await crew.card(card_id, "DONE")).note == "Times heard: 1"


@each_cli
async def test_an_agent_asks_goes_on_to_its_next_card_and_resumes_with_the_answer(crew, coder, kind):
    def script(prompt):
        card_id = card_in(prompt)
        yield move(card_id, "doing")
        if "Open a port" in prompt:
            asked = yield Tool("ask_person", card_id=card_id, question="Which port?", options=["80", "443"])
            if "> Neither: 8080" not in prompt:
                return "I have asked."
            # Only a resumed conversation has the first run's tool results.
            assert "End your turn" in asked
            yield move(card_id, "doing")
        yield move(
            card_id, "done", body=f"Briefings: {prompt.count('Claim the card')}. Answers: {prompt.count('8080')}"
        )

    await crew.apply(coder(kind, script))
    first, second = await crew.add(kind, "Open a port"), await crew.add(kind, "Something else")
    await crew.start_worker()
    await crew.card(second, "DONE")
    card = await crew.client.board.card(first)
    assert (card.waiting.reason, card.question.text, card.question.options) == ("ANSWER", "Which port?", ["80", "443"])
    assert (await crew.ended(first)).result == "I have asked."

    accepted(await crew.client.replies.send(first, "Neither: 8080"))
    assert (await crew.card(first, "DONE")).note == "Briefings: 2. Answers: 1"
    assert (await replies_on(crew, first))[0].delivered_at
    assert not any("unread_reply" in result for exchange in coder.model.log for result in exchange.results)


async def test_a_command_gets_a_reply_when_it_tries_to_finish(crew):
    code = """
        Path("began").write_text("yes")
        wait_for("go")
        refusal = client.board.finish(card_id, "Too soon")
        accepted(client.board.finish(card_id, f"{refusal.code}: {refusal.message}"))
    """
    await crew.start({"name": "script", "runner": python_runner(code)})
    card_id = await crew.add("script")
    await crew.written("began")
    accepted(await crew.client.replies.send(card_id, "STOP"))
    (crew.folder / "go").touch()
    note = (await crew.card(card_id, "DONE")).note
    assert note.startswith("unread_reply: ") and "\n> STOP\n" in note


@pytest.mark.parametrize(("stdin", "note"), [("briefing", "In the briefing"), ("message", "unread_reply")])
async def test_a_command_that_ends_first_is_woken_again_with_the_reply(crew, stdin, note):
    code = """
        import sys
        if not Path("began").exists():
            Path("began").write_text("yes")
            wait_for("go")
        elif "> STOP" in sys.stdin.read():
            accepted(client.board.finish(card_id, "In the briefing"))
        else:
            accepted(client.board.finish(card_id, client.board.finish(card_id, "Too soon").code))
    """
    await crew.start({"name": "script", "runner": python_runner(code, stdin=stdin)})
    card_id = await crew.add("script")
    await crew.written("began")
    accepted(await crew.client.replies.send(card_id, "STOP"))
    (crew.folder / "go").touch()
    assert (await crew.card(card_id, "DONE")).note == note
    assert len(await sessions_of(crew, card_id)) == 2
