"""The real Claude Code and Codex use attachments, in the sandbox and with the tools that `init` gives a coder."""

import json
import shutil
import tomllib

import pytest

from tests.support.coding_clis import cli_runner, each_cli
from tests.support.files import MEGABYTE, noise, png
from tests.support.mock_model import MockModel, Shell, Tool, card_in
from tests.support.repositories import new_repository
from wakeboard.client import accepted
from wakeboard.team.starter import starter_team


def answer_in(result):
    """Codex puts a line of its own before a tool's answer."""
    return json.JSONDecoder().raw_decode(result[result.index("{") :])[0]


def script(prompt):
    card_id = card_in(prompt)
    image, archive = answer_in((yield Tool("board_read", card_id=card_id)))["attachments"]
    yield Tool("board_read", attachment_id=image["id"])
    found = answer_in((yield Tool("board_read", attachment_id=archive["id"])))
    yield Shell(found["to_save_it"].replace("FILE", "/tmp/copy"))
    told = answer_in((yield Tool("board_write", op="attach", card_id=card_id, name="it's $HOME `id`.bin")))
    yield Shell(told["command"].replace("FILE", "/tmp/copy"))
    yield Tool("board_write", op="update", card_id=card_id, status="done", body="Finished")


@each_cli
@pytest.mark.skipif(not shutil.which("curl"), reason="curl is not installed")
async def test_it_sees_a_screenshot_and_saves_and_attaches_a_large_file(crew, folder, home, kind):
    new_repository(folder / "repo")
    runner = tomllib.loads(starter_team(kind, "team"))["agents"][1]["runner"]
    options = {name: runner[name] for name in ("sandbox", "allowed_tools", "workspace")}
    files, data = crew.client.attachments, noise(5 * MEGABYTE)
    with MockModel(script) as model:
        await crew.start({"name": "coder", "runner": cli_runner(kind, model, home, cwd="repo", **options)})
        card_id = await crew.add(None)
        image = accepted(await files.add(card_id, png(), name="screen.png"))
        accepted(await files.add(card_id, data, name="data.bin"))
        accepted(await crew.client.board.assign(card_id, "coder"))
        session = await crew.ended(card_id)
    assert session.stop_reason == "end_turn"
    assert image.id in model.log[0].prompt
    as_image = {"claude-code": '"media_type": "image/png"', "codex": '"image_url": "data:image/png;base64,'}[kind]
    assert as_image in json.dumps(model.requests[-1])

    added = (await files.on_card(card_id))[-1]
    assert (added.name, added.author.name, await files.read(added.id)) == ("it's $HOME `id`.bin", "coder", data)
