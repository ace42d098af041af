"""The `[[repositories]]` tables: how work is done in a git repository, and where it lands."""

import re
from pathlib import Path
from typing import Annotated, Self

from pydantic import AfterValidator, Field, StringConstraints, model_validator

from wakeboard.globs import has_control_character, leaves_root, normalised
from wakeboard.team.fields import RelativePath, Seconds, Section, Text

# The rules of git-check-ref-format(1), and no leading dash, which git would read as an option.
_BAD_REF = re.compile(r"[\x00-\x20\x7f~^:?*\[\\]|\.\.|@\{|//|^[-/]|(^|/)\.|\.lock(/|$)|[/.]$|^(@|HEAD|)$")


def _ref_name(name: str) -> str:
    if _BAD_REF.search(name):
        raise ValueError(f"Git does not allow {name!r} as a name.")
    return name.removeprefix("refs/heads/")


def _inside(path: str) -> str:
    (plain,) = normalised([path])
    if has_control_character(path) or leaves_root(plain) or plain == "." or ".git" in plain.split("/"):
        raise ValueError(f"{path!r} is not a path inside the repository, such as '.env' or 'web/node_modules'.")
    return plain


RefName = Annotated[str, StringConstraints(strip_whitespace=True, max_length=200), AfterValidator(_ref_name)]
Globs = Annotated[tuple[Annotated[str, AfterValidator(_inside)], ...], Field(max_length=200)]
ShellLine = Annotated[Text, StringConstraints(strip_whitespace=True, min_length=1, max_length=20_000)]


class RepositorySpec(Section):
    path: RelativePath = Field(default=Path(), validate_default=True)
    base: RefName | None = None
    copied: Globs = Field(default=(), alias="copy")  # Pydantic's models have a method named `copy`.
    setup: ShellLine | None = None
    keep: Globs = ()
    check: ShellLine | None = None
    check_timeout: Seconds = 1800
    land: RefName | None = None
    approve: bool = False
    remote: RefName | None = None
    pull_request: bool = False
    allow: Globs = ()

    @model_validator(mode="after")
    def _can_land(self) -> Self:
        if self.approve and not self.land:
            raise ValueError("`approve` needs `land`, since nothing lands without it.")
        if self.pull_request and not (self.land and self.base and self.remote and self.land != self.base):
            raise ValueError("`pull_request` needs a `remote`, and a `land` and a `base` that are different branches.")
        if self.land == "wakeboard":
            raise ValueError('`land` cannot be "wakeboard", under which the cards\' branches lie.')
        return self
