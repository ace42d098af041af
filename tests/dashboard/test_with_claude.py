"""A person works with the real Claude Code, on a scripted model, through the dashboard alone."""

import re

from playwright.async_api import expect

from tests.dashboard.browser import button, column, panel
from tests.dashboard.scenes import as_person
from tests.support.coding_clis import SHELL_TOOLS, cli_runner
from tests.support.crew import crew_of
from tests.support.landing import LAND, new_project
from tests.support.mock_model import MockModel, Shell, Tool, card_in
from tests.support.repositories import git


def script(prompt):
    card_id = card_in(prompt)
    yield Tool("board_write", op="update", card_id=card_id, status="doing")
    yield Tool("ask_person", card_id=card_id, question="Which port?", options=["80", "8443"])
    if not (answer := re.search(r"> Take port (\d+)", prompt)):
        return "I have asked."
    yield Tool("board_write", op="update", card_id=card_id, status="doing")
    yield Shell(f"echo port={answer[1]} > server.conf")
    yield Tool("board_write", op="update", card_id=card_id, status="done", body="It listens on **one** port.")
    return "Finished."


async def test_a_question_an_answer_a_diff_and_an_approval(browsers, org, tmp_path):
    project = new_project(tmp_path / "project")
    with MockModel(script) as model:
        async with crew_of(org, tmp_path) as crew:
            options = {"cwd": "project", "workspace": "git-worktree", "allowed_tools": SHELL_TOOLS["claude-code"]}
            coder = {"name": "coder", "runner": cli_runner("claude-code", model, tmp_path / "home", **options)}
            repository = {"path": "project", "land": LAND, "check": "grep port server.conf || true", "approve": True}
            await crew.start(coder, repositories=[repository])
            card_id = await crew.add("coder", "Open a port")
            page = await browsers.open(await as_person(org), f"/board?card={card_id}")

            await expect(panel(page).locator(".waiting")).to_contain_text("Which port?")
            await expect(page.locator(".conversation .run")).to_contain_text(["Completed"])
            await panel(page).get_by_role("textbox").fill("Take port 8080")
            await page.keyboard.press("Control+Enter")
            await expect(page.locator(".conversation .reply")).to_contain_text(re.compile("Answer.*Delivered", re.S))
            await expect(column(page, "Note").locator("strong")).to_have_text("one")

            await page.get_by_role("link", name="See the diff").click()
            await expect(column(page, "Diff").locator("ins")).to_have_text(["port=8080"])
            await button(page, "Approve").click()
            await expect(page.get_by_text("It landed as")).to_be_visible()
            await expect(column(page, "Check")).to_contain_text(re.compile("Check passed.*port=8080"))
            assert git(project, "show", f"{LAND}:server.conf") == "port=8080"

            await page.get_by_role("link", name="Open a port").click()
            await page.locator(".conversation .run").last.click()
            await expect(column(page, "Output")).to_contain_text(re.compile("Bash echo port=8080.*Finished.", re.S))
