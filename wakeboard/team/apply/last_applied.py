"""Telling what changed in the file from what changed on the server, by the hashes that the server keeps."""

import hashlib
from collections.abc import Mapping
from typing import Any, NamedTuple

import msgspec

from wakeboard.client import AsyncClient, accepted
from wakeboard.client.team_files import AppliedEntry, TeamFile
from wakeboard.team.apply.changes import Difference
from wakeboard.team.origin import are_same_file

Settings = Mapping[str, Any]
_ENTRIES_A_REQUEST = 50


class Comparison(NamedTuple):
    updates: dict[str, Any]  # The file's values that the server is to take.
    differences: list[Difference]


class LastApplied:
    def __init__(self, team_file: TeamFile, entries: Mapping[str, AppliedEntry], *, overwrite: bool) -> None:
        self.team_file, self.entries, self.overwrite = team_file, entries, overwrite
        self._unsaved: dict[str, dict[str, str]] = {}

    def knows(self, target_id: str, setting: str) -> bool:
        return target_id in self.entries and setting in self.entries[target_id].hashes

    def is_new(self, target_id: str, setting: str, value: object) -> bool:
        """Whether the file said something else last time, or has never been applied to this setting."""
        entry = self.entries.get(target_id)
        return entry is None or entry.hashes.get(setting) != _hash(target_id, value)

    def edited(self, target_id: str, settings: Settings) -> list[str]:
        """For settings that only workers read, so that there is nothing on the server to compare them with."""
        return [
            setting
            for setting, value in settings.items()
            if self.knows(target_id, setting) and self.is_new(target_id, setting, value)
        ]

    def file_wins(self, target_id: str, setting: str, value: object) -> bool:
        return self.overwrite or self.is_new(target_id, setting, value)

    def compare(
        self, target_id: str, in_file: Settings, on_server: Settings, remembered_as: Settings | None = None
    ) -> Comparison:
        """`remembered_as` is for values whose hash is taken of another form, such as ids in place of agents' names."""
        comparison, remembered = Comparison({}, []), {**in_file, **(remembered_as or {})}
        for setting, value in in_file.items():
            if value == on_server[setting]:
                continue
            if self.file_wins(target_id, setting, remembered[setting]):
                comparison.updates[setting] = value
            else:
                comparison.differences.append(Difference(setting, on_server[setting], value))
        return comparison

    def came_from_this_file(self, target_id: str) -> bool:
        return target_id in self.entries and are_same_file(self.entries[target_id].team_file, self.team_file)

    def remember(self, target_id: str, settings: Settings, *, announce: bool = False) -> None:
        """Workers read their files again whenever something is saved. `announce` saves it even if it is the same."""
        hashes = {setting: _hash(target_id, value) for setting, value in settings.items()}
        if announce or self.entries.get(target_id) != AppliedEntry(target_id, self.team_file, hashes):
            self._unsaved[target_id] = hashes

    async def save(self, client: AsyncClient) -> None:
        unsaved, self._unsaved = list(self._unsaved.items()), {}
        for start in range(0, len(unsaved), _ENTRIES_A_REQUEST):
            accepted(await client.team_files.record(self.team_file, dict(unsaved[start : start + _ENTRIES_A_REQUEST])))


def _hash(target_id: str, value: object) -> str:
    return hashlib.sha256(msgspec.json.encode([target_id, value], order="sorted")).hexdigest()[:16]
