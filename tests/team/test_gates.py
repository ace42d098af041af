import pytest

from wakeboard.client import AsyncClient, accepted
from wakeboard.team import TeamFileError, apply_team, load_team

GATES = """\
[gates]
reviewers = ["rex", "Rae"]
ceiling = ["src"]
min_risk = "med"
deadline = "2h"
thresholds = { high = 0.9 }
"""
TEAM = f"""\
agents = [{{ name = "lead", ceo = true }}, {{ name = "ann" }}, {{ name = "rex" }}, {{ name = "rae" }}]
{GATES}[[tasks]]
key = "parser"
title = "Write the parser"
assignee = "ann"
plan = {{ criteria = "It parses", scope = ["src/parser"], risk = "high", deadline = "30m" }}
"""


@pytest.fixture
def load(tmp_path):
    def load(text):
        (tmp_path / "team.toml").write_text(text)
        return load_team(tmp_path / "team.toml")

    return load


async def test_the_policy_and_plans_are_applied_once(load, client):
    *_, gates, task = await apply_team(client, load(TEAM))
    assert (gates.kind, gates.action, task.action) == ("gates", "created", "created")
    policy, card = (await client.board.get()).gates, await client.board.card(task.id)
    assert (policy.reviewers, policy.deadline_seconds, policy.thresholds.high) == (["rex", "rae"], 7200, 0.9)
    assert (card.gate.stage, card.gate.risk, card.gate.scope) == ("PLANNED", "HIGH", ["src/parser"])

    assert {change.action for change in await apply_team(client, load(TEAM))} == {"unchanged"}
    assert {change.action for change in await apply_team(client, load(TEAM.replace(GATES, "")))} == {"unchanged"}
    assert (await client.board.get()).gates == policy


async def test_a_person_approves_and_forces_through_the_client(load, client, org):
    card_id = (await apply_team(client, load(TEAM)))[-1].id
    accepted(await client.board.claim(card_id))
    accepted(await client.gates.submit(card_id, "The parser", ["src/parser/a.py"], 0.9))
    key = accepted(await client.keys.create("desk", ["agents:read", "agents:write"], person="Operator"))
    async with AsyncClient(org.url, key.token) as person:
        assert accepted(await person.gates.approve(card_id, 1, approved=False)).gate.blocked_reason == "human_rejected"
        accepted(await person.gates.force(card_id, "DONE", "Shipped by hand"))
    assert [card.id async for card in client.board.cards(stage=["DONE"])] == [card_id]


async def test_an_agent_can_gate_its_own_board(load, client):
    own = '"ann", board = true, roster = ["rex", "rae"], gates = { reviewers = ["rex", "rae"] } }'
    text = TEAM.replace(GATES, "").replace('"ann" }', own)
    task = (await apply_team(client, load(text + 'board = "ann"\n')))[-1]
    assert (await client.board.card(task.id)).gate.stage == "PLANNED"
    assert (await client.board.get()).gates is None


async def test_a_plan_on_an_ungated_board_is_a_mistake_and_changes_nothing(load, client):
    with pytest.raises(TeamFileError, match=r"team\.toml:6: .*gated board"):
        await apply_team(client, load(TEAM.replace(GATES, "")))
    assert [agent async for agent in client.team.all()] == []


async def test_a_plan_outside_the_servers_ceiling_changes_nothing(load, client):
    await apply_team(client, load(TEAM))
    text = TEAM.replace(GATES, "").replace('"parser"', '"docs"').replace("src/parser", "docs").replace('"rex"', '"new"')
    with pytest.raises(TeamFileError, match=r"team\.toml:6: .*outside the board's ceiling"):
        await apply_team(client, load(text))
    assert "new" not in [agent.name async for agent in client.team.all()]
    assert len([card async for card in client.board.cards()]) == 1


async def test_a_policy_with_no_admin_key_changes_nothing(load, client, org):
    key = accepted(await client.keys.create("deploy", ["agents:read", "agents:write"]))
    async with AsyncClient(org.url, key.token) as deploy:
        with pytest.raises(TeamFileError, match=r"team\.toml:2: .*admin scope"):
            await apply_team(deploy, load(TEAM))
    assert [agent async for agent in client.team.all()] == []


def test_spelling_is_forgiven(load):
    typed = (
        TEAM.replace("[gates]", "[Gates]").replace('min_risk = "med"', 'Min-Risk = " Medium"').replace('"2h"', "7200")
    )
    assert load(typed).model_dump() == load(TEAM).model_dump()


@pytest.mark.parametrize(
    ("right", "wrong", "line", "says"),
    [
        ('"Rae"', '"ray"', 3, "no agent named 'ray'"),
        ('"Rae"', '"REX"', 3, "two reviewers"),
        ("ceiling", "cieling", 4, "Did you mean 'ceiling'"),
        ('"src/parser"', '"src/parser", "src2"', 12, "'src2' lies outside the board's ceiling"),
        ('"src/parser"', '"src/../docs"', 12, "outside the board's ceiling"),
        ('"src/parser"', '"/src"', 12, "not below the project's root"),
        ('["src"]', '["../src"]', 4, "not below the project's root"),
        ('["src"]', r'["src\tests"]', 4, "control character"),
        ('assignee = "ann"', 'assignee = "Rex"', 11, "without two reviewers"),
        ('"rex" }', '"rex", board = true }', 3, "'rex' is not seated"),
        ('"ann" }', '"ann", board = true, roster = ["rae"] }', 3, "'Rae' is not seated"),
        ('"med"', '"some"', 5, "min_risk"),
        ("0.9", "90", 7, "less than or equal to 1"),
        ('assignee = "ann"', "", 12, "needs an `assignee`"),
        ('criteria = "It parses", ', "", 12, "`criteria` is missing"),
        ('"ann" }', '"ann", gates = { reviewers = ["rex", "rae"] } }', 1, "no board to gate"),
        ("ceo = true", 'ceo = true, gates = { reviewers = ["rex", "rae"] }', 1, "already given"),
    ],
)
def test_a_mistake_is_named_with_its_line(load, right, wrong, line, says):
    with pytest.raises(TeamFileError, match=rf"team\.toml:{line}: .*{says}"):
        load(TEAM.replace(right, wrong))
