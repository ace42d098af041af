"""The table of contents of a `pg_dump` archive, and which of its entries are ours."""

import re
import subprocess
from pathlib import Path
from typing import NamedTuple

from wakeboard.errors import UserError
from wakeboard.models.storage.inventory import MIGRATIONS_TABLE, own_functions, own_tables
from wakeboard.services.programs import service_programs

# Tables, functions, and what belongs to a table. Longer names come first, since some begin with a shorter one.
_KINDS = (
    "TABLE DATA|TABLE|FUNCTION|SEQUENCE OWNED BY|SEQUENCE SET|SEQUENCE|DEFAULT"
    "|CONSTRAINT|CHECK CONSTRAINT|FK CONSTRAINT|INDEX|TRIGGER"
)
_ENTRY = re.compile(rf"^(\d+); \d+ \d+ ({_KINDS}) (\S+) ([^\s(]+).*(?:\n;\s+depends on:(.*))?", re.MULTILINE)


class Entry(NamedTuple):
    number: str
    kind: str
    schema: str
    name: str
    depends_on: frozenset[str]


def read_contents(archive: Path) -> list[Entry]:
    """In the order in which they are restored."""
    command: list[str | Path] = [service_programs() / "pg_restore", "--list", "--verbose", archive.absolute()]
    listing = subprocess.run(command, capture_output=True, text=True, errors="replace")
    entries = [
        Entry(number, kind, schema, name, frozenset(needs.split()))
        for number, kind, schema, name, needs in _ENTRY.findall(listing.stdout)
    ]
    if listing.returncode or not own_schemas(entries):
        raise UserError(f"{archive} is not a file that `wakeboard backup` wrote, or it is damaged.")
    return entries


def own_schemas(entries: list[Entry]) -> set[str]:
    tables = {(entry.schema, entry.name) for entry in entries if entry.kind == "TABLE"}
    return {schema for schema, name in tables if name == MIGRATIONS_TABLE and (schema, "installation") in tables}


def own_entries(entries: list[Entry], schema: str) -> list[Entry]:
    """Our tables and functions, and whatever depends on those alone. Older backups hold the whole database."""
    listed = {entry.number for entry in entries}
    names = {"TABLE": own_tables(), "FUNCTION": own_functions()}
    in_schema = [entry for entry in entries if entry.schema == schema]
    ours = {entry.number for entry in in_schema if entry.name in names.get(entry.kind, ())}
    for entry in in_schema:
        needs = entry.depends_on & listed
        if entry.kind not in names and needs and needs <= ours:
            ours.add(entry.number)
    return [entry for entry in entries if entry.number in ours]
