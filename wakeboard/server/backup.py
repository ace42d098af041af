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
from wakeboard.server.storage import MIGRATIONS_TABLE, Connection, connected, migrated_store
from wakeboard.services.programs import service_programs
from wakeboard.settings import Settings

# Not the schema itself, which our role may not own, and which holds the operator's grants and extensions.
_CLEAR = b"""DO $$ DECLARE statement text; BEGIN FOR statement IN
    SELECT format('DROP %s IF EXISTS %s CASCADE', kind, name) FROM (
        SELECT oid, 'TABLE', oid::regclass::text, relnamespace FROM pg_class WHERE relkind IN ('r', 'p')
        UNION ALL SELECT oid, 'ROUTINE', oid::regprocedure::text, pronamespace FROM pg_proc
    ) AS found(oid, kind, name, schema)
    WHERE schema = 'public'::regnamespace
    AND NOT EXISTS (SELECT FROM pg_depend WHERE objid = found.oid AND deptype = 'e')
LOOP EXECUTE statement; END LOOP; END $$;
"""


async def back_up(settings: Settings, archive: Path) -> None:
    """Write one consistent moment of the database to a new file, while servers carry on."""
    if archive.exists():
        raise UserError(f"{archive} exists. Choose another name, so that no backup is overwritten.")
    if not archive.parent.is_dir():
        raise UserError(f"There is no folder {archive.parent}.")
    if not os.access(archive.parent, os.W_OK):
        raise UserError(f"Cannot write to {archive.parent}.")
    async with connected(settings.database_url) as connection:
        await _refuse_pooler(connection)
        if not await connection.fetchval("SELECT to_regclass($1)::text", MIGRATIONS_TABLE):
            raise UserError("This database holds no Wakeboard tables. Check WAKEBOARD_DATABASE_URL.")
    # The name appears only once the file is whole, and like any temporary file it is private.
    with tempfile.TemporaryDirectory(dir=archive.parent, prefix=f".{archive.name}.") as aside:
        draft = Path(aside, "draft")
        draft.touch(mode=0o600)
        dump = _client("pg_dump", settings.database_url, "--format=custom", f"--file={draft}")
        if (result := subprocess.run(**dump, capture_output=True, text=True)).returncode:
            raise UserError(f"The backup failed: {result.stderr.strip()}")
        draft.rename(archive)


def check_archive(archive: Path) -> None:
    listing = subprocess.run([service_programs() / "pg_restore", "--list", archive.absolute()], capture_output=True)
    if listing.returncode or f" {MIGRATIONS_TABLE} ".encode() not in listing.stdout:
        raise UserError(f"{archive} is not a file that `wakeboard backup` wrote, or it is damaged.")


async def restore(settings: Settings, archive: Path, *, replace: bool) -> None:
    """Make the database what the archive holds, or on any failure leave it as it was."""
    async with connected(settings.database_url) as connection:
        await _refuse_pooler(connection)
        others = await connection.fetchval(
            "SELECT count(*) FROM pg_stat_activity WHERE datname = current_database()"
            " AND backend_type = 'client backend' AND pid <> pg_backend_pid()"
        )
        occupied = await connection.fetchval("SELECT EXISTS (SELECT FROM pg_tables WHERE schemaname = 'public')")
    if others:
        raise UserError(f"The database has {others} other connections. Stop every server, then restore.")
    if occupied and not replace:
        raise UserError("The database is not empty. Add --replace to delete what it holds and restore in its place.")
    _load(archive, settings.database_url, clear=occupied)
    async with migrated_store(settings) as store:
        await start_new_era(store)


def _load(archive: Path, database_url: str, *, clear: bool) -> None:
    """Pipe the archive's SQL into one transaction, which commits only if the archive was read to its end."""
    unpack: list[str | Path] = [
        service_programs() / "pg_restore",
        "--no-owner",
        "--no-privileges",
        "--no-comments",  # Only its owner may comment on the schema or an extension.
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
            if clear:
                sql.write(_CLEAR)
            for line in lines:
                # pg_restore opens with this setting, which PostgreSQL 15 and 16 do not know.
                if line == b"SET transaction_timeout = 0;\n":
                    break
                sql.write(line)
            sql.writelines(lines)
            if reader.wait() == 0:
                sql.write(b"COMMIT;\n")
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
