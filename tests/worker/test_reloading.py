"""`apply` reaches a running worker."""

from tests.support import eventually
from tests.support.crew import python_runner, shell_runner

HELD = """
accepted(client.board.claim(card_id))
Path(card_id).write_text("started")
wait_for("go")
accepted(client.board.update(card_id, "DONE", note=os.environ["VERSION"]))
"""


def held(name, version, **more):
    return {"name": name, "runner": python_runner(HELD, env={"VERSION": version}), **more}


async def output_of(crew, agent):
    session = await crew.client.sessions.create(agent, "Go")
    return (await crew.session_ended(session.id)).result.strip()


async def test_a_live_run_goes_on_and_later_runs_take_the_new_file(crew):
    await crew.start(held("writer", "old"))
    first, second = await crew.add("writer"), await crew.add("writer")
    await crew.written(first)
    await crew.apply(held("writer", "new"), {"name": "helper", "runner": shell_runner("echo here")})
    assert await output_of(crew, "helper") == "here"
    (crew.folder / "go").touch()
    assert [(await crew.card(card, "DONE")).note for card in (first, second)] == ["old", "new"]


async def test_a_renamed_agent_finishes_its_run_and_takes_what_waited(crew):
    await crew.start(held("writer", "old"))
    first, second = await crew.add("writer"), await crew.add("writer")
    await crew.written(first)
    waiting = await crew.client.sessions.create("writer", "Wait for a slot")
    await crew.apply(held("author", "new", was="writer"), {"name": "helper", "runner": shell_runner("echo here")})
    await output_of(crew, "helper")
    (crew.folder / "go").touch()
    cards = [await crew.card(card, "DONE") for card in (first, second)]
    assert [(card.assignee, card.note, card.wake_count) for card in cards] == [
        ("author", "old", 1),
        ("author", "new", 1),
    ]
    assert (await crew.session_ended(waiting.id)).agent == "author"


async def test_an_edit_alone_or_a_broken_file_changes_nothing(crew, capfd):
    said = []

    def logged(text):
        said.append(capfd.readouterr().err)
        return text in "".join(said)

    await crew.start({"name": "writer", "runner": shell_runner("echo applied")})
    assert await output_of(crew, "writer") == "applied"
    crew.team_file.write_text(crew.team_file.read_text().replace("applied", "edited"))
    assert await output_of(crew, "writer") == "applied"

    crew.team_file.write_text("half an edit [")
    entry, _ = [each async for each in crew.client.team_files.entries()]
    await crew.client.team_files.record(entry.team_file, {entry.target_id: entry.hashes})
    await eventually(lambda: logged("keeps the team that it had"))
    assert await output_of(crew, "writer") == "applied"

    await crew.apply({"name": "writer", "runner": shell_runner("echo mended")})
    await eventually(lambda: logged("again"))
    assert await output_of(crew, "writer") == "mended"
