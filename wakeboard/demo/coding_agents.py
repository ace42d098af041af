"""The coding demo's scripted agents. The worker starts this file in a card's worktree for each wake."""

import os
import re
import sys
import time
from pathlib import Path

from wakeboard.client import Client, accepted

PROJECT = {
    "README.md": "# Shop\n\nIt adds up prices.\n",
    "prices.py": "def total(prices):\n    return sum(prices)\n",
    "test_prices.py": (
        "import unittest\n\nfrom prices import total\n\n\nclass Prices(unittest.TestCase):\n"
        "    def test_sum(self):\n        self.assertEqual(total([1, 2]), 3)\n"
    ),
}
_RECEIPT = "from prices import total\n\n\ndef receipt(prices):\n    return f'To pay: {total(prices)}'\n"
_RECEIPT_TEST = (
    "import unittest\n\nfrom receipt import receipt\n\n\nclass Receipt(unittest.TestCase):\n"
    "    def test_text(self):\n        self.assertEqual(receipt([1, 2]), 'To pay: 3')\n"
)


def _edit(name: str, pattern: str, replacement: str) -> None:
    Path(name).write_text(re.sub(pattern, replacement, Path(name).read_text()))


def describe(feature: str, *, is_back: bool) -> str:
    if is_back:
        _edit("README.md", r"(?s)<<<<<<<.*>>>>>>> \S+", "It adds up prices, in euros and to the cent.")
        return "Resolved the conflict in README.md."
    _edit("README.md", "prices", f"prices, {feature}")
    return "Changed one line of README.md."


def rename() -> str:
    for path in Path().glob("*.py"):
        _edit(path.name, r"\btotal\b", "subtotal")
    return "Renamed total() to subtotal() wherever it is used."


def add_receipt() -> str:
    name = "subtotal" if "subtotal" in Path("prices.py").read_text() else "total"
    Path("receipt.py").write_text(_RECEIPT.replace("total", name))
    Path("test_receipt.py").write_text(_RECEIPT_TEST)
    return f"Added receipt(), which calls {name}()."


def release() -> str:
    Path("CHANGES.md").write_text("# 1.0\n\nReceipts.\n")
    return "Wrote CHANGES.md, on top of all that has landed."


def work(client: Client, card_id: str, role: str) -> None:
    accepted(client.board.claim(card_id))
    # The story needs the first cards to start from the same commit, so none of them is finished before all have begun.
    while any(card.status == "TODO" and not card.started_at for card in client.board.cards()):
        time.sleep(0.2)
    is_back = "<<<<<<<" in Path("README.md").read_text()
    jobs = {
        "euros": lambda: describe("in euros", is_back=is_back),
        "cents": lambda: describe("to the cent", is_back=is_back),
        "rename": rename,
        "receipt": add_receipt,
        "release": release,
    }
    accepted(client.board.finish(card_id, jobs[role]()))


if __name__ == "__main__":
    work(Client(), os.environ["WAKEBOARD_CARD_ID"], sys.argv[1])
