import pytest

from tests.support import run_cli
from wakeboard.client import Budget, accepted
from wakeboard.team import TeamFileError

TEAM = """
[[agents]]
name = "writer"
budget = { usd = 1.5, tokens = 1000, period = "week" }
tools = ["board_read"]

[[agents]]
name = "lead"
ceo = true
roster = ["WRITER"]

[[tasks]]
key = "draft"
title = "Draft"
assignee = "Writer"
blocked_by = ["Outline"]

[[tasks]]
key = "outline"
title = "Outline"
assignee = "writer"
"""


async def test_a_second_apply_changes_nothing(apply, client):
    first = await apply(TEAM)
    assert [(name, change.action) for name, change in first.items()] == [
        (name, "created") for name in ("lead", "writer", "outline", "draft")
    ]
    writer, draft = await client.team.get("writer"), await client.board.card(first["draft"].id)
    assert (writer.budget, writer.tools) == (Budget(1000, 1_500_000, "WEEK"), ["board_read"])
    assert (await client.team.get("lead")).roster == ["writer"]
    assert (draft.assignee, draft.blocked_by) == ("writer", [first["outline"].id])

    again = await apply(TEAM.replace('"writer"', '"WRITER"').replace('"draft"', '"Draft"'))
    assert [(c.id, c.action) for c in again.values()] == [(c.id, "unchanged") for c in first.values()]


async def test_edits_reach_agents_and_cards_not_yet_begun(apply, client):
    first = await apply(TEAM)
    accepted(await client.board.claim(first["outline"].id))
    edited = "\n".join(line for line in TEAM.splitlines() if not line.startswith(("budget", "tools")))
    edited = edited.replace('title = "', 'title = "New ').replace('["Outline"]', '["outline", "facts"]')
    changes = await apply(edited + '\n[[tasks]]\nkey = "facts"\ntitle = "Facts"')

    writer, draft = await client.team.get("writer"), await client.board.card(first["draft"].id)
    assert (writer.budget, writer.tools) == (None, None)
    assert (draft.title, set(draft.blocked_by)) == ("New Draft", {first["outline"].id, changes["facts"].id})
    assert (await client.board.card(first["outline"].id)).title == "Outline"


async def test_the_ceo_can_change_but_not_by_accident(apply, client):
    await apply('[[agents]]\nname = "old"\nceo = true')
    with pytest.raises(TeamFileError, match=r"toml:9: 'old' is this server's CEO"):
        await apply(TEAM)
    assert [agent.name async for agent in client.team.all()] == ["old"]

    await apply(TEAM + '[[agents]]\nname = "old"')
    assert [agent.name async for agent in client.team.all() if agent.ceo] == ["lead"]


async def test_a_task_needs_a_company_board_or_names_an_owner(apply, client):
    text = '[[agents]]\nname = "a"\nboard = true\n[[tasks]]\nkey = "k"\ntitle = "T"\n'
    with pytest.raises(TeamFileError, match=r"toml:4: There is no company board"):
        await apply(text)
    assert [agent async for agent in client.team.all()] == []

    changes = await apply(text + 'board = "A"')
    assert [card.id async for card in client.board.cards(changes["a"].id)] == [changes["k"].id]


async def test_the_command_changes_nothing_if_the_last_line_is_wrong(org, client, tmp_path):
    path = tmp_path / "team.toml"
    path.write_text(TEAM + 'board = "nobody"')
    done = run_cli("apply", path, url=org.url, token=org.token)
    assert done.returncode == 1
    assert "team.toml:22: This file has no agent named 'nobody'" in done.stderr
    assert [agent async for agent in client.team.all()] == []

    path.write_text(TEAM)
    assert run_cli("apply", path, url=org.url, token=org.token).stdout.count("created") == 4


async def test_a_schedule_follows_the_file_and_is_paused_once_it_leaves(apply, client):
    schedule = (
        '[[schedules]]\nkey = "tidy"\nagent = "LEAD"\ncron = "0 9 1 1 *"\ntimezone = "asia/tokyo"\nprompt = "Tidy"\n'
    )
    assert (await apply(TEAM + schedule))["tidy"].action == "created"
    assert (await apply(TEAM + schedule))["tidy"].action == "unchanged"
    assert (await apply(TEAM))["tidy"].action == "paused"
    assert [each.paused async for each in client.schedules.all()] == [True]
    assert "tidy" not in await apply(TEAM)
    assert (await apply(TEAM + schedule))["tidy"].changed == ["paused"]
    assert [each.paused async for each in client.schedules.all()] == [False]
    edited = schedule.replace("Tidy", "Sweep").replace("LEAD", "writer") + "paused = true"
    assert (await apply(TEAM + edited))["tidy"].action == "updated"

    [stored] = [each async for each in client.schedules.all()]
    assert (stored.agent, stored.prompt, stored.timezone, stored.paused) == ("writer", "Sweep", "Asia/Tokyo", True)
    assert accepted(await client.schedules.fire(stored.id)).card_id
    accepted(await client.schedules.delete(stored.id))
    assert [each async for each in client.schedules.all()] == []


async def test_colleague_settings_follow_the_file(apply, client):
    await apply(TEAM.replace("ceo = true", 'ceo = true\ncolleagues = { ask = ["Writer"], timeout = "2m" }'))
    colleagues = (await client.team.get("lead")).colleagues
    assert (colleagues.ask, colleagues.timeout_seconds) == (["writer"], 120)
    await apply(TEAM)
    assert (await client.team.get("lead")).colleagues.ask is None


async def test_tasks_that_have_not_begun_can_change_places(apply, client):
    def plan(*order):
        links = zip(order, ([], *([key] for key in order)), strict=False)
        tasks = [f'[[tasks]]\nkey = "{key}"\ntitle = "A task"\nblocked_by = {before}\n' for key, before in links]
        return '[[agents]]\nname = "lead"\nceo = true\n' + "".join(tasks)

    await apply(plan("a", "b", "c", "d"))
    changes = await apply(plan("a", "d", "c", "b"))
    key_of = {change.id: key for key, change in changes.items()}
    blockers = {key: [key_of[each] for each in (await client.board.card(changes[key].id)).blockers] for key in "abcd"}
    assert blockers == {"a": [], "d": ["a"], "c": ["d"], "b": ["a", "c"]}
