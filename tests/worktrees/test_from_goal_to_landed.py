"""The file that `wakeboard init` writes takes a goal to the `land` branch, with the real CLIs and nobody's help."""

import itertools
import os
import re
import shutil
import subprocess
import sys
import threading
from pathlib import Path

import pytest

from tests.support import eventually, run_cli
from tests.support.coding_clis import cli_runner, each_cli
from tests.support.mock_model import MockModel, Shell, Tool, card_in
from tests.support.repositories import git
from tests.support.sandbox import skip_without_sandbox
from wakeboard.team import apply_team, load_team
from wakeboard.worker.sandbox import working_bubblewrap

LAND = "wakeboard/landed"
TEST = "import unittest\n\nfrom {0} import {1}\n\n\nclass Test(unittest.TestCase):\n    def test(self):\n        {2}\n"
PROJECT = {
    ".gitignore": ".venv\n",
    "requirements.txt": "# None yet.\n",
    "README.md": "It adds up prices.\n",
    "prices.py": "def total(prices):\n    return sum(prices)\n",
    "tests/test_prices.py": TEST.format("prices", "total", "self.assertEqual(total([1, 2]), 3)"),
}
RUN_TESTS = ".venv/bin/python -m unittest discover -s tests"
RENAME = "sed -i 's/\\btotal\\b/subtotal/g' *.py tests/*.py"
RECEIPT = "from prices import total\n\n\ndef receipt(prices):\n    return str(total(prices))\n"
RECEIPT_TEST = TEST.format("receipt", "receipt", "self.assertEqual(len(receipt([1, 2])), 1)")
PARTS = {
    "Part euros": "sed -i 's/prices/prices in euros/' README.md",
    "Part cents": "sed -i 's/prices/prices to the cent/' README.md",
    "Part rename": RENAME,
    "Part receipt": f"printf '%s' '{RECEIPT}' > receipt.py; printf '%s' '{RECEIPT_TEST}' > tests/test_receipt.py",
    "Part notes": "grep -q subtotal receipt.py && cp README.md NOTES.md",
}
CLASHING = [("Part euros", "Part cents"), ("Part rename", "Part receipt")]


class Script:
    """The model's part. It learns of a conflict or a failed check only from what its CLI is told."""

    def __init__(self, goal):
        self.goal, self.titles = goal, {}
        self.planned = threading.Event()
        self.begun = {title: threading.Event() for title in PARTS}
        self.test_runs, self.read_by_lead = {}, None

    def __call__(self, prompt):
        ids = re.findall(r"crd_[0-9a-z]{26}", prompt)
        if "You are in a git worktree" in prompt:
            return self.code(prompt, re.search(r"on the branch wakeboard/(\w+)", prompt)[1])
        return self.lead(prompt) if ids and card_in(prompt) == self.goal else "Noted."

    def lead(self, prompt):
        for title, coder in zip(PARTS, itertools.cycle(["coder", "coder-2"])):
            after = [card for card, name in self.titles.items() if name != title] if title == "Part notes" else []
            created = yield Tool("board_write", op="create", title=title, assignee=coder, blocked_by=after)
            self.titles[next(card for card in re.findall(r"crd_\w+", created) if card != self.goal)] = title
        self.planned.set()
        yield Tool("board_wait", card_id=self.goal, blocked_by=list(self.titles))
        if prompt.count("You are in a read-only checkout") > 1:  # It has been woken again.
            self.read_by_lead = yield Shell("cat NOTES.md")
            yield Tool("board_write", op="update", card_id=self.goal, status="done", body="All five have landed.")

    def code(self, prompt, card):
        assert self.planned.wait(200)
        title = self.titles[card]
        self.begun[title].set()
        for pair in CLASHING:  # Neither of a pair is finished before the other has its worktree.
            assert title not in pair or all(self.begun[each].wait(200) for each in pair)
        for number, briefing in enumerate(prompt.split("You are in a git worktree")[1:]):
            if number == 0:
                edit = PARTS[title]
            elif "Edit `README.md`" in briefing:
                edit = "grep -q '^<<<<<<<' README.md && echo 'It adds up prices in euros, to the cent.' > README.md"
            else:
                edit = RENAME if "cannot import name 'total'" in prompt else "false"
            self.test_runs[title, number] = yield Shell(f"{edit} && {RUN_TESTS} 2>&1")
            yield Tool("board_write", op="update", card_id=card, status="done", body="Done, and the tests pass.")


def state_of(checkout):
    files = {path: path.read_bytes() for path in checkout.rglob("*.*") if path.is_file() and ".git" not in path.parts}
    files = {path: content for path, content in files.items() if ".wakeboard" not in path.parts}
    return files, git(checkout, "status", "--porcelain", "--branch"), git(checkout, "rev-parse", "HEAD")


@each_cli
@pytest.mark.timeout(500)
async def test_a_goal_of_five_cards_lands_through_a_conflict_and_a_failed_check(crew, checkout, kind):
    skip_without_sandbox()
    (checkout / "tests").mkdir()
    for name, text in PROJECT.items():
        (checkout / name).write_text(text)
    git(checkout, "add", "--all")
    git(checkout, "commit", "--quiet", "--message", "Open the shop")
    crew.team_file = checkout / "team.toml"
    assert run_cli("init", crew.team_file, "--runner", kind).returncode == 0
    with crew.team_file.open("a") as file:
        file.write('\n[[tasks]]\nkey = "goal"\ntitle = "Finish the shop"\nassignee = "lead"\n')
    (checkout / "prices.py").write_text("The user is in the middle of an edit.")
    before = state_of(checkout)

    goal = (await apply_team(crew.client, load_team(crew.team_file)))[-1].id
    script = Script(goal)
    with MockModel(script) as model:
        runner = cli_runner(kind, model, crew.folder / "home", sandbox="workspace")
        programs = [runner["program"], shutil.which("git"), working_bubblewrap(), sys._base_executable]
        await crew.start_worker(
            PATH=":".join([*(str(Path(each).parent) for each in programs), os.defpath]), **runner["env"]
        )

        async def is_over():
            cards = [card async for card in crew.client.board.cards()]
            assert not [card for card in cards if card.parked]
            return all(card.status == "DONE" for card in cards)

        await eventually(is_over, timeout=400)

    changes = [await crew.client.changes.get(card) for card in script.titles]
    assert [change.state for change in changes] == ["LANDED"] * 5
    comments = [comment.body for card in script.titles async for comment in crew.client.board.comments(card)]
    assert sum("It conflicts with" in body for body in comments) == 1
    assert sum("The check fails" in body for body in comments) == 1
    assert len(script.test_runs) == 7 and all("OK" in output for output in script.test_runs.values())
    assert "in euros, to the cent" in script.read_by_lead
    assert len(git(checkout, "log", "--no-merges", "--format=%H", f"HEAD..{LAND}").split()) == 5
    assert state_of(checkout) == before

    positions = git(checkout, "reflog", "--format=%H", LAND).split()
    assert len(positions) >= 3
    git(crew.folder, "clone", "--quiet", "--no-checkout", checkout, "clone")
    for position in positions:
        git(crew.folder / "clone", "checkout", "--quiet", position)
        command = [sys.executable, "-B", "-m", "unittest", "discover", "-s", "tests"]
        subprocess.run(command, cwd=crew.folder / "clone", env={}, check=True, capture_output=True)
