"""Export and import through the API, a piece at a time."""

import uuid
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from typing import Any

import msgspec

from wakeboard.client import Client, ClientError, accepted
from wakeboard.client.types import Record, selection
from wakeboard.errors import UserError

# A request may be at most 1 MB.
_PIECE_BYTES = 500_000
_LONGEST_RECORD = 1_000_000
_EXPORT = "query Export($after: String) { export(after: $after) { lines cursor } }"


class ImportSummary(Record, frozen=True):
    agents: int
    boards: int
    cards: int
    comments: int
    events: int
    notes: int
    attachments: int
    schedules: int
    already_there: int
    unknown_assignees: int
    unknown_links: int
    new_ids: bool


# Called with the name of the step, the number of records done, and the total if it is known.
Progress = Callable[[str, int, int | None], None]


def export_pages(client: Client) -> Iterator[str]:
    cursor = None
    while True:
        page = client.execute(_EXPORT, {"after": cursor})["export"]
        yield page["lines"]
        if (cursor := page["cursor"]) is None:
            return


def send_import(
    client: Client,
    records: Iterable[tuple[int, str]],
    *,
    board: str | None = None,
    dry_run: bool = False,
    progress: Progress = lambda *_: None,
) -> ImportSummary:
    key, sent = str(uuid.uuid4()), 0
    try:
        for lines, texts in _pieces(records):
            _mutate(client, "stageImport", "ImportStaged { records }", key=key, lines=lines, records=texts)
            sent += len(lines)
            progress("Sending", sent, None)
    except BaseException:
        with suppress(ClientError):
            _mutate(client, "discardImport", "ImportDiscarded { discarded }", key=key)
        raise
    wanted = f"ImportProgress {{ applied tally {{ {selection(ImportSummary)} }} }}"
    while True:
        state = _mutate(client, "finishImport", wanted, key=key, board=board, dryRun=dry_run)
        if state["tally"]:
            return msgspec.convert(state["tally"], ImportSummary)
        progress("Checking" if dry_run else "Applying", state["applied"], sent)


def _pieces(records: Iterable[tuple[int, str]]) -> Iterator[tuple[list[int], list[str]]]:
    lines: list[int] = []
    texts: list[str] = []
    size = 0
    for line, text in records:
        more = len(msgspec.json.encode(text))
        if more > _LONGEST_RECORD:
            raise UserError(f"Line {line}: The record has {more:,} bytes. The limit is {_LONGEST_RECORD:,}.")
        if lines and size + more > _PIECE_BYTES:
            yield lines, texts
            lines, texts, size = [], [], 0
        lines.append(line)
        texts.append(text)
        size += more + len(f"{line},,")
    yield lines, texts


def _mutate(client: Client, name: str, success: str, **input: Any) -> dict[str, Any]:
    return accepted(client.mutate(name, input, success, repeatable=True))
