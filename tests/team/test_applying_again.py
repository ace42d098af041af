"""Only what changed in the file reaches the server, and what has left the file is not forgotten."""

import subprocess
from datetime import UTC, datetime, timedelta

import pytest

from tests.support import run_cli
from wakeboard.client import Budget, accepted
from wakeboard.team import TeamFileError

TEAM = """
[[agents]]
name = "lead"
ceo = true
roster = ["writer"]
colleagues = { ask = ["writer"], max_questions = 3 }

[[agents]]
name = "writer"
budget = { usd = 1 }
runner = { kind = "command", argv = ["true"], cwd = "." }

[[tasks]]
key = "draft"
title = "Draft"
priority = 1
"""
SCHEDULE = '[[schedules]]\nagent = "writer"\ncron = "0 9 1 1 *"\nprompt = "Tidy"\n'
GATES = '[[agents]]\nname = "rex"\n[gates]\nreviewers = ["writer", "rex"]\nwip_in_progress = 4\n'
RENAMED = (TEAM + SCHEDULE + GATES).replace('"writer"', '"author"').replace("budget", 'was = "Writer"\nbudget')


def differing(changes):
    return {
        name: [each.setting for each in change.differences] for name, change in changes.items() if change.differences
    }


async def test_changes_on_the_server_survive_and_are_listed_until_they_are_overwritten(apply, client):
    text = TEAM + SCHEDULE + GATES
    first = await apply(text)
    accepted(await client.team.update("writer", budget=Budget(micro_usd=9_000_000)))
    accepted(await client.team.update("lead", colleagues={"ask": ["writer"], "maxQuestions": 7}))
    accepted(await client.board.edit(first["draft"].id, title="Mine"))
    accepted(await client.board.configure(gates={"reviewers": ["writer", "rex"], "wipInProgress": 9, "wipInReview": 8}))
    (schedule,) = [each async for each in client.schedules.all()]
    accepted(await client.schedules.update(schedule.id, cron="0 8 1 1 *", paused=True))

    text = text.replace("priority = 1", "priority = 2").replace("= 3 }", "= 3, crew = true }").replace("Tidy", "Sweep")
    text = text.replace('name = "writer"', 'name = "writer"\ndescription = "Writes"') + "retry_ceiling = 1\n"
    for _ in range(2):
        changes = await apply(text)
        assert differing(changes) == {
            "lead": ["colleagues.maxQuestions"],
            "writer": ["cron"],  # The schedule, which is known by its agent's name.
            "lead's board": ["wipInProgress"],
            "draft": ["title"],
        }
    writer, lead = await client.team.get("writer"), await client.team.get("lead")
    card, gates = await client.board.card(first["draft"].id), (await client.board.get()).gates
    (schedule,) = [each async for each in client.schedules.all()]
    assert (writer.budget.micro_usd, writer.description) == (9_000_000, "Writes")
    assert (lead.colleagues.max_questions, lead.colleagues.crew) == (7, True)
    assert (card.title, card.priority) == ("Mine", 2)
    assert (gates.wip_in_progress, gates.wip_in_review, gates.retry_ceiling) == (9, 8, 1)
    assert (schedule.cron, schedule.prompt, schedule.paused) == ("0 8 1 1 *", "Sweep", True)

    assert differing(await apply(text, overwrite=True)) == {}
    assert (await client.team.get("writer")).budget.micro_usd == 1_000_000
    assert (await client.board.card(card.id)).title == "Draft"
    assert (await client.board.get()).gates.wip_in_review == 2


async def test_removing_a_budget_from_the_file_removes_one_that_was_raised(apply, client):
    await apply(TEAM)
    accepted(await client.team.update("writer", budget=Budget(micro_usd=9_000_000)))
    assert (await apply(TEAM.replace("budget = { usd = 1 }", "")))["writer"].changed == ["budget"]
    assert (await client.team.get("writer")).budget is None


async def test_the_command_says_what_changed_and_what_differs(apply, client, org, tmp_path):
    await apply(TEAM)
    accepted(await client.team.update("writer", description="Mine"))
    (tmp_path / "team.toml").write_text(TEAM.replace('"true"', '"false"'))
    said = run_cli("apply", tmp_path / "team.toml", url=org.url, token=org.token).stdout
    assert "changed: runner" in said
    assert 'differs: description is "Mine" on the server, and "" in the file' in said
    said = run_cli("apply", tmp_path / "team.toml", "--overwrite", url=org.url, token=org.token).stdout
    assert ("changed: description\n" in said, "differs" in said) == (True, False)


async def test_everything_that_names_a_renamed_agent_follows_it(apply, client, org):
    await apply(TEAM)
    done = accepted(await client.board.create("Done", assignee="writer")).card
    accepted(await client.board.update(done.id, "DONE", note="Done"))
    waiting = accepted(await client.board.create("Waiting", assignee="writer")).card
    await apply(TEAM + SCHEDULE + GATES)
    writer, (schedule,) = await client.team.get("writer"), [each async for each in client.schedules.all()]
    key = accepted(await client.keys.create("gateway", ["sessions:write"], agents=["writer"]))
    assert [card.assignee async for card in client.board.cards(search="Waiting")] == ["writer"]

    assert (await apply(RENAMED))["lead"].action == "unchanged"
    assert {change.action for change in (await apply(RENAMED)).values()} == {"unchanged"}
    lead = await client.team.get("lead")
    assert ((await client.team.get("author")).id, await client.team.get("writer")) == (writer.id, None)
    assert (lead.roster, lead.colleagues.ask) == (["author"], ["author"])
    assert (await client.board.get()).gates.reviewers == ["author", "rex"]
    assert {card.id async for card in client.board.cards(assignee="author")} == {done.id, waiting.id, schedule.card_id}
    assert [card.assignee async for card in client.board.cards(search="Waiting")] == ["author"]
    assert [(s.id, s.agent, s.key, s.paused) async for s in client.schedules.all()] == [
        (schedule.id, "author", "author", False)
    ]
    assert [each.agents async for each in client.keys.all() if each.id == key.key_id] == [["author"]]


async def test_a_new_name_does_not_let_an_agent_review_its_own_work(apply, client):
    await apply(TEAM + GATES + '[[agents]]\nname = "rae"\n')
    accepted(await client.board.configure(gates={"reviewers": ["writer", "rex", "rae"]}))
    card = accepted(await client.board.create("Work")).card
    accepted(await client.gates.plan(card.id, criteria="It works", assignee="writer"))
    accepted(await client.board.assign(card.id, "lead"))
    accepted(await client.team.rename("writer", "author"))
    accepted(await client.board.claim(card.id))
    accepted(await client.gates.submit(card.id, artifact="A patch", paths=["a.py"], confidence=1))
    reviewers = {each.agent async for each in client.sessions.of_card(card.id) if each.cause == "REVIEW"}
    assert reviewers
    assert "author" not in reviewers


async def test_an_agent_that_left_with_open_cards_is_reported_with_the_cure(apply, client):
    await apply(TEAM)
    await apply('[[agents]]\nname = "guest"\n' + SCHEDULE.replace("writer", "guest"), "other.toml")
    cards = [accepted(await client.board.create("Open", assignee=name)).card for name in ("writer", "guest")]
    changes = await apply(TEAM.replace('"writer"', '"author"'))
    assert (changes["writer"].action, "guest" in changes) == ("unlisted", False)
    assert "1 open card" in changes["writer"].note
    assert [each.paused async for each in client.schedules.all()] == [False]

    with pytest.raises(TeamFileError, match=r"has both 'Writer' and 'author'.*team remove"):
        await apply(RENAMED)
    accepted(await client.team.delete("author"))
    assert "writer" not in await apply(RENAMED)
    assert (await client.board.card(cards[0].id)).assignee == "author"


async def test_a_schedule_that_left_is_paused_once_and_a_person_can_resume_it(apply, client):
    schedule_id = next(each.id for each in (await apply(TEAM + SCHEDULE)).values() if each.kind == "schedule")
    await apply(TEAM)
    accepted(await client.schedules.update(schedule_id, paused=False))
    assert (await apply(TEAM))["writer"].action == "unlisted"
    assert [each.paused async for each in client.schedules.all()] == [False]


async def test_an_unrelated_repository_is_refused_and_a_clone_is_not(apply, client, tmp_path):
    def git(*arguments):
        command = ["git", "-c", "user.name=Test", "-c", "user.email=test@localhost", *arguments]
        subprocess.run(command, cwd=tmp_path, check=True, capture_output=True)

    for folder in ("one/shop", "two/shop"):
        git("init", folder)
        git("-C", folder, "commit", "--allow-empty", "-m", folder)
    git("clone", "one/shop", "clone")
    git("-C", "one/shop", "worktree", "add", tmp_path / "tree")
    await apply(TEAM, "one/shop/team.toml")
    for related in ("clone", "tree", "one/shop"):
        assert {each.action for each in (await apply(TEAM, f"{related}/team.toml")).values()} == {"unchanged"}

    other = TEAM.replace("Draft", "Other")
    with pytest.raises(TeamFileError, match=r'last applied from \S+/one/shop/team.toml.*`name = "'):
        await apply(other, "two/shop/team.toml")
    assert [card.title async for card in client.board.cards()] == ["Draft"]
    await apply(other, "two/shop/team.toml", take_over=True)
    assert (await apply(other, "two/shop/team.toml"))["draft"].action == "unchanged"


async def test_a_boards_card_limit_follows_the_file(apply, client):
    await apply(TEAM)
    default = (await client.board.get()).max_cards
    limited = TEAM.replace("ceo = true", "ceo = true\nmax_cards = 40")
    assert (await apply(limited))["lead"].changed == ["max_cards"]
    assert (await client.board.get()).max_cards == 40
    accepted(await client.board.configure(max_cards=70))
    assert differing(await apply(limited)) == {"lead": ["max_cards"]}
    await apply(TEAM)
    assert (await client.board.get()).max_cards == default
    with pytest.raises(TeamFileError, match="'writer' owns none"):
        await apply(TEAM.replace("budget", "max_cards = 9\nbudget"))


async def test_only_coding_runners_are_retried_unless_the_file_says(apply, client):
    settings = {
        "claude": 'runner = { kind = "claude-code" }',
        "codex": 'runner = { kind = "codex" }',
        "never": 'runner = { kind = "codex" }\nretries = 0',
        "script": 'runner = { kind = "command", argv = ["true"] }',
        "gateway": "",
        "safe": "retries = 2",
    }
    await apply("".join(f'[[agents]]\nname = "{name}"\n{lines}\n' for name, lines in settings.items()))
    retries = {agent.name: agent.retries async for agent in client.team.all()}
    assert retries == {"claude": 3, "codex": 3, "never": 0, "script": 0, "gateway": 0, "safe": 2}


async def test_a_changed_runner_ends_a_cooldown_and_no_other_change_does(apply, client):
    await apply(TEAM)
    session = accepted(await client.sessions.create("writer", "Go"))
    accepted(await client.sessions.start(session.id))
    accepted(await client.sessions.end(session.id, "rate_limited", retry_at=datetime.now(UTC) + timedelta(hours=5)))
    assert (await apply(TEAM.replace("usd = 1", "usd = 2")))["writer"].changed == ["budget"]
    assert (await client.team.get("writer")).cooldown.reason == "rate_limited"
    assert "runner" in (await apply(TEAM.replace('"true"', '"echo"')))["writer"].changed
    assert (await client.team.get("writer")).cooldown is None
