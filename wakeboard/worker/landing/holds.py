"""The reasons for which nothing can land, though no card is to blame. Each message gives the cause and the cure."""

from collections.abc import Sequence
from pathlib import Path

import msgspec

from wakeboard.client.changes import sendable
from wakeboard.client.landing import HoldReason
from wakeboard.team.repositories import RepositorySpec

_PATHS_NAMED = 10
_LINE_CHARACTERS = 300


class Held(Exception):
    def __init__(self, reason: HoldReason, message: str, output: str | None = None) -> None:
        super().__init__(message)
        self.reason, self.message, self.output = reason, message, output


def check_fails(spec: RepositorySpec, output: str) -> Held:
    line = (spec.check or "")[:_LINE_CHARACTERS]
    return Held(
        "CHECK_FAILS",
        f"The check `{line}` fails on {spec.land}, merged with the newest base, before any waiting card is added."
        " Run it, or see its output in `wakeboard land status`. Then mend the code, the base or the team file's `setup`"
        " and `check`.",
        output,
    )


def base_conflicts(spec: RepositorySpec, paths: Sequence[str]) -> Held:
    named = ", ".join(msgspec.json.encode(sendable(path)).decode() for path in paths[:_PATHS_NAMED])
    more = f" and {len(paths) - _PATHS_NAMED} more" if len(paths) > _PATHS_NAMED else ""
    return Held(
        "BASE_CONFLICTS",
        f"The base has commits that conflict with {spec.land}. Resolve the merge of the two, on either branch, and keep"
        f" what both sides meant to do. The files: {named}{more}.",
    )


def checked_out(spec: RepositorySpec, folder: Path) -> Held:
    return Held(
        "CHECKED_OUT",
        f"{spec.land} is checked out in {folder}, and is not moved under whoever works there."
        " Switch to another branch, or look at this one with `git switch --detach`.",
    )


def gateway_failed(spec: RepositorySpec, error: Exception) -> Held:
    return Held("GATEWAY_FAILED", f"The worker cannot land on {spec.land}, and keeps trying. {error}")
