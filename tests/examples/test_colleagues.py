import os
import sys
from pathlib import Path

import pytest

from tests.support import new_org, run_cli
from tests.support.crew import crew_of, toml
from tests.support.sandbox import runnable
from wakeboard.team import apply_team, load_team

EXAMPLE = Path(__file__).parents[2] / "examples/colleagues/team.toml"
PATH = f"{Path(sys.executable).parent}:{os.defpath}"


def part_of_the_team(folder, *names):
    runners = {agent.name: agent.runner for agent in load_team(EXAMPLE).agents}
    agents = [
        {"name": name, "runner": runners[name].model_dump(mode="json", include={"kind", "argv", "answer_argv", "cwd"})}
        for name in names
    ]
    path = folder / f"{names[0]}.toml"
    path.write_text(f"agents = {toml([runnable(agent) for agent in agents])}")
    return path


@pytest.mark.parametrize("servers", [1, 2])
async def test_two_children_leave_one_note_and_everyone_is_answered(start_server, tmp_path, servers):
    org = await new_org(start_server())
    async with crew_of(org, tmp_path) as crew:
        card_id = (await apply_team(crew.client, load_team(EXAMPLE)))[-1].id
        if servers == 1:
            crew.team_file = EXAMPLE
            await crew.start_worker(PATH=PATH)
        else:
            for url, names in [(org.url, ["lead", "researcher"]), (start_server().url, ["reviewer"])]:
                crew.team_file = part_of_the_team(tmp_path, *names)
                await crew.start_worker(PATH=PATH, WAKEBOARD_URL=url)
        lead = await crew.session_ended((await crew.card(card_id, "DONE")).woken_session_id)

    assert set(lead.result.splitlines()) >= {
        "researcher heard from lead: The fix is due on Friday.",
        "reviewer heard from lead: The fix is due on Friday.",
        "researcher heard from reviewer: The last migration dropped an index.",
        "reviewer heard from researcher: The page waits 2 s on the database.",
        "1 of 1 notes:",
    }
    assert lead.result.count("wrote note #1") == lead.result.count("found the same as note #1") == 1
    listed = run_cli("notes", lead.id, url=org.url, token=org.token, data=tmp_path).stdout
    assert "finding [db]\n" in listed
    assert listed.endswith("\n1 note. There is room for 499 more, of 500.\n")
