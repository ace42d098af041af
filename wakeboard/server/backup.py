"""Backups, in PostgreSQL's own archive format. Redis holds nothing worth keeping."""

import os
import subprocess
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

from wakeboard.errors import UserError
from wakeboard.models.boards.commands import start_new_era
from wakeboard.models.storage.database import is_pooled
from wakeboard.models.storage.inventory import MIGRATIONS_TABLE, migration_names, own_functions, own_tables
from wakeboard.server.archive import own_entries, own_schemas, read_contents
from wakeboard.server.storage import Connection, connected, migrated_store
from wakeboard.services.programs import service_programs
from wakeboard.settings import Settings

_SCHEMA = "SELECT relnamespace::regnamespace::text FROM pg_class WHERE oid = to_regclass($1)"
_OTHERS_TABLES = """SELECT ARRAY(
    SELECT format('%s.%I', $1::text, relname) FROM pg_class candidate
    WHERE relnamespace = $1::text::regnamespace AND relkind IN ('r', 'p', 'v', 'm', 'f', 'S') AND relname <> ALL($2)
    AND NOT EXISTS (SELECT FROM pg_depend JOIN pg_class owner ON owner.oid = refobjid
                    WHERE objid = candidate.oid AND relkind = 'r' AND candidate.relkind = 'S' AND relname = ANY($2)))"""
# Without CASCADE, which would take another program's views and foreign keys along in silence.
_DROPS = """SELECT concat(
    (SELECT 'DROP TABLE ' || string_agg(oid::regclass::text, ', ') || ';' FROM pg_class
     WHERE relnamespace = current_schema()::regnamespace AND relkind = 'r' AND relname = ANY($1)),
    (SELECT 'DROP FUNCTION ' || string_agg(oid::regprocedure::text, ', ') || ';' FROM pg_proc
     WHERE pronamespace = current_schema()::regnamespace AND proname = ANY($2)))"""
# Such a backup may have tables that this version does not know to be ours, and so has left out.
_REFUSE_NEWER = """DO $$ BEGIN IF EXISTS (SELECT FROM "{schema}".{table} WHERE name <> ALL('{{{known}}}')) THEN
    RAISE 'A newer Wakeboard made this backup. Upgrade, then restore it.'; END IF; END $$;
"""


async def back_up(settings: Settings, archive: Path) -> None:
    """Write one consistent moment of our tables to a new file, while servers carry on."""
    if archive.exists():
        raise UserError(f"{archive} exists. Choose another name, so that no backup is overwritten.")
    if not archive.parent.is_dir():
        raise UserError(f"There is no folder {archive.parent}.")
    if not os.access(archive.parent, os.W_OK):
        raise UserError(f"Cannot write to {archive.parent}.")
    async with connected(settings.database_url) as connection:
        await _refuse_pooler(connection)
        if not (schema := await connection.fetchval(_SCHEMA, MIGRATIONS_TABLE)):
            raise UserError("This database holds no Wakeboard tables. Check WAKEBOARD_DATABASE_URL.")
        others = await connection.fetchval(_OTHERS_TABLES, schema, list(own_tables()))
    # Naming our tables instead would leave out the functions of their triggers.
    only_ours = [f"--schema={schema}", *(f"--exclude-table={table}" for table in others)]
    # The name appears only once the file is whole, and like any temporary file it is private.
    with tempfile.TemporaryDirectory(dir=archive.parent, prefix=f".{archive.name}.") as aside:
        draft = Path(aside, "draft")
        draft.touch(mode=0o600)
        dump = _client("pg_dump", settings.database_url, "--format=custom", f"--file={draft}", *only_ours)
        if (result := subprocess.run(**dump, capture_output=True, text=True)).returncode:
            raise UserError(f"The backup failed: {result.stderr.strip()}")
        draft.rename(archive)


async def restore(settings: Settings, archive: Path, *, replace: bool) -> None:
    """Make our tables what the archive holds, or on any failure leave them as they were."""
    contents = read_contents(archive)
    async with connected(settings.database_url) as connection:
        await _refuse_pooler(connection)
        others = await connection.fetchval(
            "SELECT count(*) FROM pg_stat_activity WHERE datname = current_database()"
            " AND backend_type = 'client backend' AND application_name = 'wakeboard' AND pid <> pg_backend_pid()"
        )
        schema = await connection.fetchval("SELECT current_schema()")
        drops = await connection.fetchval(_DROPS, list(own_tables()), list(own_functions()))
    if schema not in (schemas := own_schemas(contents)):
        raise UserError(f"The backup is of the schema {min(schemas)}. Put that first in this database's search_path.")
    if others:
        raise UserError(f"The database has {others} connections from Wakeboard. Stop every server, then restore.")
    if drops and not replace:
        raise UserError("The database has Wakeboard's tables. Add --replace to delete them and restore in their place.")
    check = _REFUSE_NEWER.format(schema=schema, table=MIGRATIONS_TABLE, known=",".join(migration_names()))
    with tempfile.NamedTemporaryFile("w") as wanted:
        wanted.writelines(f"{entry.number};\n" for entry in own_entries(contents, schema))
        wanted.flush()
        _load(archive, Path(wanted.name), settings.database_url, before=drops, after=check)
    async with migrated_store(settings) as store:
        await start_new_era(store)


def _load(archive: Path, wanted: Path, database_url: str, *, before: str, after: str) -> None:
    """Pipe the archive's SQL into one transaction, which commits only if the archive was read to its end."""
    unpack: list[str | Path] = [
        service_programs() / "pg_restore",
        "--no-owner",
        "--no-privileges",
        f"--use-list={wanted}",
        "--file=-",
        archive.absolute(),
    ]
    psql = _client("psql", database_url, "--no-psqlrc", "--quiet", "--set=ON_ERROR_STOP=1")
    with (
        tempfile.TemporaryFile("w+") as complaints,
        subprocess.Popen(unpack, stdout=subprocess.PIPE, stderr=complaints) as reader,
        subprocess.Popen(**psql, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL, stderr=complaints) as writer,
    ):
        assert reader.stdout and writer.stdin
        with suppress(BrokenPipeError), writer.stdin as sql, reader.stdout as lines:
            sql.write(b"BEGIN; SET client_min_messages = error;\n")
            sql.write(f"{before}\n".encode())
            for line in lines:
                # pg_restore opens with this setting, which PostgreSQL 15 and 16 do not know.
                if line == b"SET transaction_timeout = 0;\n":
                    break
                sql.write(line)
            sql.writelines(lines)
            if reader.wait() == 0:
                sql.write(f"{after}COMMIT;\n".encode())
        if writer.wait() or reader.wait():
            complaints.seek(0)
            raise UserError(f"The restore failed, and the database is as it was: {complaints.read().strip()}")


def _client(program: str, database_url: str, *arguments: str) -> dict[str, Any]:
    """`subprocess` options for a PostgreSQL client. The password stays out of the arguments, which all can see."""
    url, environment = urlsplit(database_url), dict(os.environ)
    if url.password:
        environment["PGPASSWORD"] = unquote(url.password)
        database_url = database_url.replace(f":{url.password}@", "@", 1)
    command = [service_programs() / program, "--no-password", f"--dbname={database_url}", *arguments]
    return {"args": command, "env": environment}


async def _refuse_pooler(connection: Connection) -> None:
    # These tools empty the session's search_path, which a pooler would then hand to a server.
    if await is_pooled(connection):
        raise UserError("Backup and restore need WAKEBOARD_DATABASE_URL to name PostgreSQL itself, not a pooler.")
