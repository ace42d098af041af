"""A card's next run resumes its last conversation, in the real Claude Code and Codex."""

import asyncio
import json
import os
import threading

from tests.support import eventually, new_org
from tests.support.coding_clis import SHELL_TOOLS, cli_runner, each_cli
from tests.support.crew import crew_of
from tests.support.mock_model import TOKENS_PER_REPLY, Failure, MockModel, Shell, Tool, card_in
from wakeboard.client import accepted
from wakeboard.worker.conversations import Conversations


def gives_up(prompt):
    """Each run claims the card and blocks it. Its last words say how many runs the conversation has seen."""
    card_id, runs = card_in(prompt), 0
    while runs < prompt.count("Claim the card"):
        runs += 1
        yield Tool("board_write", op="update", card_id=card_id, status="doing")
        yield Tool("board_write", op="update", card_id=card_id, status="blocked", body="Stuck")
    return f"Run {runs}"


def records(crew):
    return list(crew.data_dir.glob("conversations/agents/*/*/resume.json"))


@each_cli
async def test_the_next_run_on_a_card_resumes_and_pays_only_for_what_is_new(crew, coder, kind):
    await crew.start(coder(kind, gives_up))
    card_id = await crew.add(kind)
    first = await crew.ended(card_id)
    other = await crew.ended(await crew.add(kind))
    second, third = await crew.run_again(card_id), await crew.run_again(card_id)

    assert [session.result for session in (first, other, second, third)] == ["Run 1", "Run 1", "Run 2", "Run 3"]
    assert first.usage == second.usage == third.usage
    assert first.usage.tokens == 3 * TOKENS_PER_REPLY
    assert not any("trusted" in path.read_text() for path in (crew.folder / kind).glob(".codex/config.toml"))


@each_cli
async def test_usage_that_a_killed_worker_never_reported_is_charged_at_the_next_run(start_server, tmp_path, kind):
    server_is_away = threading.Event()

    def script(prompt):
        (tmp_path / "began").write_text("yes")
        server_is_away.wait(60)
        yield Shell("[ -e resumed ] || sleep 600")
        yield Tool("board_write", op="update", card_id=card_in(prompt), status="done", body="Done")

    async def has_counted_a_reply():
        readings = crew.data_dir.glob("conversations/agents/*/*/usage.json")
        return any(f'"tokens":{TOKENS_PER_REPLY},' in path.read_text() for path in readings)

    server = start_server()
    async with crew_of(await new_org(server), tmp_path) as crew:
        with MockModel(script) as model:
            runner = cli_runner(kind, model, tmp_path / kind, allowed_tools=SHELL_TOOLS[kind])
            await crew.apply({"name": kind, "runner": runner})
            worker = await crew.start_worker()
            card_id = await crew.add(kind)
            await crew.written("began")
            server.kill()
            server_is_away.set()
            await eventually(has_counted_a_reply)
            worker.kill()
            await asyncio.to_thread(server.start)
            (tmp_path / "resumed").touch()
            (first,) = [session async for session in crew.client.sessions.of_card(card_id)]
            # In place of the wait for its lease to lapse.
            assert accepted(await crew.client.sessions.end(first.id, "worker_stopped")).usage.tokens == 0
            await crew.start_worker()
            await crew.session_ended((await crew.card(card_id, "DONE")).woken_session_id)
        charged = {each.id: each.usage.tokens async for each in crew.client.sessions.of_card(card_id)}
    assert charged[first.id] == TOKENS_PER_REPLY
    assert sum(charged.values()) == sum(exchange.tokens for exchange in model.log)


@each_cli
async def test_the_boards_owner_returns_to_its_goal_with_its_plan_in_mind(crew, coder, kind):
    def lead(prompt):
        if "Claim the card" not in prompt:
            return "I have read the digest."
        goal = card_in(prompt)
        part = card_in((yield Tool("board_write", op="create", title="A part", assignee="helper")))
        yield Tool("board_wait", card_id=goal, blocked_by=[part])
        if prompt.count("Claim the card") > 1:
            yield Tool("board_write", op="update", card_id=goal, status="doing")
            yield Tool("board_write", op="update", card_id=goal, status="done", body=f"My part was {part}")
        return "Waiting."

    await crew.apply({"name": "helper"}, boss=coder(kind, lead))
    await crew.start_worker()
    goal = await crew.add(kind)
    await crew.ended(goal)
    assert not any("You ended your turn" in exchange.prompt for exchange in coder.model.log)
    (part,) = (await crew.client.board.card(goal)).blocked_by
    accepted(await crew.client.board.claim(part))
    accepted(await crew.client.board.finish(part, "Done"))
    assert (await crew.card(goal, "DONE")).note == f"My part was {part}"


@each_cli
async def test_it_starts_afresh_when_it_cannot_resume(crew, coder, kind):
    refusing = []
    agent = coder(kind, gives_up, trouble=lambda exchange: len(exchange.results) in refusing and refuse(exchange))

    def refuse(exchange):
        return Failure(400) if exchange.prompt.count("Claim the card") > 1 else None

    await crew.start(agent)
    card_id = await crew.add(kind)
    first = await crew.ended(card_id)

    (record,) = records(crew)  # The CLI no longer has the conversation.
    record.write_text(json.dumps(json.loads(record.read_text()) | {"id": "0af5233f-72ed-4436-baa1-dc2af973f37d"}))
    lost = await crew.run_again(card_id)
    refusing.append(2)  # The model's API no longer accepts it.
    refused = await crew.run_again(card_id)
    assert [(each.result, each.usage) for each in (lost, refused)] == [("Run 1", first.usage)] * 2
    assert Failure(400) in [exchange.answer for exchange in coder.model.log]


async def test_new_instructions_reach_a_card_that_has_a_conversation(crew, coder):
    agent = coder("codex", gives_up)
    worker = await crew.start(agent | {"instructions": "Use tabs."})
    card_id = await crew.add("codex")
    await crew.ended(card_id)
    worker.terminate()
    worker.wait(30)
    await crew.start(agent | {"instructions": "Use spaces."})
    await crew.run_again(card_id)
    sent = json.dumps(coder.model.requests[-1])
    assert "Use spaces." in sent and "Use tabs." not in sent


async def test_a_conversation_goes_when_it_is_old_or_one_of_its_runs_is_discarded(crew, coder):
    await crew.start(coder("codex", gives_up))
    cards = [await crew.add("codex", title) for title in ("Old", "Erased", "Kept")]
    _, erased, kept = [await crew.ended(card_id) for card_id in cards]
    await crew.run_again(cards[1])
    (old,) = crew.data_dir.glob(f"conversations/agents/*/{cards[0]}")
    for path in (old, *crew.data_dir.glob("conversations/sessions/*")):
        os.utime(path, (1, 1))

    conversations = Conversations(crew.data_dir)
    conversations.prune(oldest=2)
    conversations.discard(erased.id)
    conversations.prune(oldest=2)
    assert [record.parent.name for record in records(crew)] == cards[2:]
    assert (crew.data_dir / "conversations/sessions" / kept.id).exists()
    assert (await crew.run_again(cards[1])).result == "Run 1"
