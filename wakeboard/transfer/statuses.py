"""What the names of statuses mean: the common ones, and those that the user has mapped."""

import shlex
from collections.abc import Iterable
from typing import Any

from wakeboard.errors import UserError
from wakeboard.transfer.keywords import keyword

TODO, DOING, BLOCKED, DONE, CANCELLED = "TODO", "DOING", "BLOCKED", "DONE", "CANCELLED"
CLOSED = (DONE, CANCELLED)
_NAMES = {
    TODO: "todo open backlog new notstarted unstarted triage reopened selectedfordevelopment planned upnext",
    DOING: "doing inprogress started indevelopment inreview codereview",
    BLOCKED: "blocked onhold",
    DONE: "done closed complete completed resolved finished fixed",
    CANCELLED: "cancelled canceled duplicate wontdo wontfix notplanned rejected declined invalid obsolete abandoned "
    "cannotreproduce notabug",
}
_MEANINGS = {name: status for status, names in _NAMES.items() for name in names.split()}
_CHOICES = "todo, doing, blocked, done or cancelled"
_SHOWN = 20


def usual_meaning(name: str) -> str | None:
    return _MEANINGS.get(keyword(name))


def status_fields(status: str) -> dict[str, Any]:
    """On the board, a cancelled card is a done one with that outcome."""
    return {"status": DONE, "cancelled": True} if status == CANCELLED else {"status": status}


class Statuses:
    def __init__(self, mappings: Iterable[str] = ()) -> None:
        """Each mapping is a value of `--status`, such as `In QA=doing`."""
        self._mapped: dict[str, str] = {}
        self._unclear: dict[str, tuple[int, str]] = {}
        for mapping in mappings:
            name, _, target = mapping.rpartition("=")
            if not name.strip() or (status := usual_meaning(target)) is None:
                raise UserError(f"--status {mapping!r} must be NAME=STATUS, where STATUS is {_CHOICES}.")
            if self._mapped.setdefault(_folded(name), status) != status:
                raise UserError(f"--status gives {name.strip()!r} two meanings. Keep one.")

    def mapped(self, name: str) -> str | None:
        return self._mapped.get(_folded(name))

    def unclear(self, line: int, name: str) -> str:
        """Returns a stand-in, so that reading goes on and one message can name every such status."""
        self._unclear.setdefault(_folded(name), (line, name[:100]))
        return BLOCKED

    def require_all_clear(self) -> None:
        if not self._unclear:
            return
        (line, name), *others = self._unclear.values()
        message = f"Line {line}: {name!r} is not a status with one clear meaning here."
        if others:
            listed = ", ".join(f"{other!r} (line {at})" for at, other in others[:_SHOWN])
            message += f" Nor is {listed}{' and more' if len(others) > _SHOWN else ''}."
        example = shlex.quote(f"{name if name.isprintable() else 'NAME'}=todo")
        raise UserError(f"{message} Map each to {_CHOICES}, as in --status {example}.")


def _folded(name: str) -> str:
    """A list may be named by an emoji alone, which has no keyword."""
    return keyword(name) or name.strip()
