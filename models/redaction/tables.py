"""Where redaction looks. It asks PostgreSQL for the columns, so a new one is covered from the start."""

import re
from typing import Any, NamedTuple

import msgspec

from wakeboard.models.notes.draft import Draft
from wakeboard.models.notes.views import weigh_body
from wakeboard.models.redaction.replacing import Replacer
from wakeboard.models.storage.database import Connection
from wakeboard.models.storage.inventory import MIGRATIONS_TABLE, own_tables
from wakeboard.models.storage.json_codec import decode_leniently

_BOARDS = "(SELECT id FROM boards WHERE organization_id = $1)"
# How rows belong to the organization $1: by a column, or else as their table's entry says.
_OWNER_BY_COLUMN = {"organization_id": "organization_id = $1", "board_id": f"board_id IN {_BOARDS}"}
_OWNER_BY_TABLE = {
    "organizations": "id = $1",
    "receipts": f"""EXISTS (SELECT FROM jsonb_path_query(outcome, '$[*][*].fields') record
                            WHERE record->>'organization_id' = $1 OR record->>'board_id' IN {_BOARDS})""",
    "sign_in_codes": "issuer_key_id IN (SELECT id FROM keys WHERE organization_id = $1)",
    "staged_records": "split_part(id, '/', 1) IN (SELECT id FROM imports WHERE organization_id = $1)",
}
# Triggers keep card_words in step with the cards and comments. attachments.py searches the chunks.
_PASSED_OVER = {MIGRATIONS_TABLE, "card_words", "attachment_chunks"}
# Columns that no caller's words can reach.
_NOT_PROSE = re.compile(r"(\w+_)?(id|ids|hash|hashes)|cron|cursor|digest_secret|era|fingerprint|sha256|timezone")

_COLUMNS = """
SELECT relname, array_agg(attname::text),
       coalesce(array_agg(attname::text) FILTER (WHERE typcategory IN ('S', 'A', 'U')), '{}'),
       array_agg(attname::text) FILTER (WHERE attnum = ANY(conkey))
FROM pg_class JOIN pg_attribute ON attrelid = pg_class.oid JOIN pg_type ON pg_type.oid = atttypid
LEFT JOIN pg_constraint ON conrelid = pg_class.oid AND contype = 'p'
WHERE pg_class.oid IN (SELECT to_regclass(name) FROM unnest($1::text[]) name) AND attnum > 0
GROUP BY relname ORDER BY relname"""


class Table(NamedTuple):
    name: str
    text_columns: list[str]
    # As SQL: one text that identifies a row, and whether the row is the organization's.
    key: str
    is_owned: str


async def tables_with_text(connection: Connection) -> list[Table]:
    tables = []
    for name, columns, textual, key in await connection.fetch(_COLUMNS, list(own_tables() - _PASSED_OVER)):
        if text_columns := [column for column in textual if not _NOT_PROSE.fullmatch(column)]:
            by_column = next((sql for column, sql in _OWNER_BY_COLUMN.items() if column in columns), None)
            is_owned = _OWNER_BY_TABLE.get(name, by_column)
            assert is_owned, f"Say in _OWNER_BY_TABLE how the rows of {name} belong to an organization."
            tables.append(Table(name, text_columns, f"ROW({', '.join(key)})::text", is_owned))
    return tables


def changes_to(table: Table, row: dict[str, Any], replacer: Replacer, digest_secret: str) -> dict[str, Any]:
    """The columns that change, with their new values."""
    new = row | replacer.in_value({column: row[column] for column in table.text_columns})
    match table.name:
        case "notes":
            new |= _note_columns(row, new["text"], replacer, digest_secret)
        case "keys" if row["agents"]:
            new["agents"] = list(map(replacer.in_folded_text, row["agents"]))
        case "schedules" if new["key"] != row["key"]:
            new["key"] = row["id"]  # It has to stay unique.
        case "staged_records" if row["data"].startswith("{"):
            record = decode_leniently(row["data"])
            replaced = replacer.in_value(record)
            if "tags" in record:
                replaced["tags"] = list(map(replacer.in_folded_text, record["tags"]))
            new["data"] = row["data"] if replaced == record else msgspec.json.encode(replaced).decode()
    return {column: new[column] for column in row if new[column] != row[column]}


def _note_columns(row: dict[str, Any], text: str, replacer: Replacer, digest_secret: str) -> dict[str, Any]:
    """A note's kind and tags are folded, and its gist can hold a part of the text."""
    kind = row["kind"] if replacer.in_folded_text(row["kind"]) == row["kind"] else "redacted"
    draft = Draft(text, kind, tuple(dict.fromkeys(map(replacer.in_folded_text, row["tags"]))))
    derived = {"gist": draft.gist, "digest": draft.digest(digest_secret), "weight": weigh_body(text)}
    return {"kind": kind, "tags": list(draft.tags), **derived}
