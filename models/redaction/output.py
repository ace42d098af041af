"""A run's output is stored in entries, and a text can begin in one and end in another."""

import re
from bisect import bisect_right
from datetime import datetime
from itertools import accumulate

from wakeboard.models.redaction.replacing import Replacer
from wakeboard.models.storage.database import Connection

_RUNS_HOLDING = """
SELECT ARRAY(SELECT id FROM outputs WHERE organization_id = $1 AND EXISTS (
    SELECT FROM (SELECT string_agg(text, '' ORDER BY number) AS whole FROM output_entries WHERE session_id = outputs.id)
    joined, unnest($2::text[]) spelling WHERE strpos(whole, spelling) > 0))"""
_ENTRIES = "SELECT id, text, at FROM output_entries WHERE session_id = $1 ORDER BY number FOR NO KEY UPDATE"


async def runs_holding(connection: Connection, organization_id: str, replacer: Replacer, seconds: float) -> list[str]:
    return list(await connection.fetchval(_RUNS_HOLDING, organization_id, replacer.spellings, timeout=seconds))


async def redact_output(connection: Connection, session_id: str, replacer: Replacer) -> list[datetime]:
    """Returns the time of each entry that it changed."""
    rows = await connection.fetch(_ENTRIES, session_id)
    texts = replace_across([row["text"] for row in rows], replacer)
    changed = [(row, text) for row, text in zip(rows, texts, strict=True) if text != row["text"]]
    updates = [(row["id"], text) for row, text in changed]
    await connection.executemany("UPDATE output_entries SET text = $2 WHERE id = $1", updates)
    return [row["at"] for row, _ in changed]


def replace_across(texts: list[str], replacer: Replacer) -> list[str]:
    """The mark goes where a match begins, and the rest of the match is cut from the texts that follow."""
    whole, ends = "".join(texts), list(accumulate(map(len, texts)))
    parts: list[list[str]] = [[] for _ in texts]

    def keep(start: int, stop: int) -> None:
        while start < stop:
            index = bisect_right(ends, start)
            parts[index].append(whole[start : min(stop, ends[index])])
            start = ends[index]

    position = 0
    for match in re.finditer("|".join(map(re.escape, replacer.spellings)), whole):
        keep(position, match.start())
        parts[bisect_right(ends, match.start())].append(replacer.mark[: len(match[0])])
        position = match.end()
    keep(position, len(whole))
    return ["".join(each) for each in parts]
