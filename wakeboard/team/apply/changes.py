"""What an apply reports."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

import msgspec

Action = Literal["created", "updated", "unchanged", "unlisted", "paused"]
OVERWRITE_HINT = "The server's values were kept where they differ from the file. `apply --overwrite` resets them."
_VALUE_CHARACTERS = 100


class Difference(NamedTuple):
    """A setting that was changed on the server, and has not been changed in the file since."""

    setting: str
    on_server: object
    in_file: object

    def __str__(self) -> str:
        return f"{self.setting} is {_shown(self.on_server)} on the server, and {_shown(self.in_file)} in the file"


@dataclass(frozen=True)
class Change:
    kind: str
    name: str
    action: Action
    id: str
    changed: Sequence[str] = ()  # The settings that this apply changed.
    differences: Sequence[Difference] = ()
    note: str | None = None

    @property
    def details(self) -> list[str]:
        changed = [f"changed: {', '.join(self.changed)}"] if self.changed else []
        return [*changed, *(f"differs: {each}" for each in self.differences), *filter(None, [self.note])]


def action_for(*, created: bool, changed: object) -> Action:
    return "created" if created else "updated" if changed else "unchanged"


def _shown(value: object) -> str:
    text = "not set" if value is None else msgspec.json.encode(value).decode()
    return text if len(text) <= _VALUE_CHARACTERS else f"{text[:_VALUE_CHARACTERS]}..."
