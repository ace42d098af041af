"""A board's history as CSV that is safe to open in a spreadsheet, or to print."""

import csv
import re
from collections.abc import Iterable, Iterator
from datetime import datetime
from typing import Any, TextIO

import msgspec

from wakeboard.client import Client
from wakeboard.client.text import printable, printable_json

_EVENTS = """query History($board: ID, $since: DateTime, $until: DateTime, $after: String) {
  board(ref: $board) { events(first: 500, since: $since, until: $until, after: $after) {
    nodes {
      number at kind reason actor { id name } cardId sessionId
      snapshot { title status stage assignee } comment { body } changes { field before after }
    }
    pageInfo { hasNextPage endCursor }
  } }
}"""
_HEADER = "board number at kind reason actor actor_id card_id title status stage assignee session_id comment changes"
# Where a formula could start. A spreadsheet that expects another separator also splits our cells at it.
_FORMULA = re.compile(r"""(^|[;\t\n])(?=[ "\u00a0]*[=+\-@\uff1d\uff0b\uff0d\uff20])|^(?=\s)""")


def history_rows(
    client: Client, board_id: str, since: datetime | None = None, until: datetime | None = None
) -> Iterator[list[Any]]:
    for event in client.paginate(_EVENTS, ["board", "events"], {"board": board_id, "since": since, "until": until}):
        card = event["snapshot"] or {}
        changes = {change["field"]: [change["before"], change["after"]] for change in event["changes"]}
        yield [
            board_id,
            *(event[field] for field in ("number", "at", "kind", "reason")),
            event["actor"]["name"],
            event["actor"]["id"],
            event["cardId"],
            *(card.get(field) for field in ("title", "status", "stage", "assignee")),
            event["sessionId"],
            event["comment"] and event["comment"]["body"],
            printable_json(msgspec.json.encode(changes).decode()) if changes else None,
        ]


def write_history(rows: Iterable[list[Any]], file: TextIO) -> int:
    """Returns how many rows there were."""
    file.write("\ufeff")  # Without it, Excel does not read the file as UTF-8.
    writer = csv.writer(file)
    writer.writerow(_HEADER.split())
    count = 0
    for row in rows:
        writer.writerow([_FORMULA.sub(r"\1'", printable(cell)) if isinstance(cell, str) else cell for cell in row])
        count += 1
    return count
