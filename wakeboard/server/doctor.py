"""The checks behind `wakeboard doctor`. None of them changes any data."""

import os
import shutil
import time
from collections.abc import AsyncIterator, Iterator
from pathlib import Path
from typing import Literal, NamedTuple

from wakeboard.client import AsyncClient, ClientError, NoCredentials, Unreachable
from wakeboard.client.credentials import FILE_NAME, load_credentials
from wakeboard.errors import UserError
from wakeboard.models.records.registry import STORED
from wakeboard.models.storage.database import is_pooled
from wakeboard.models.storage.integrity import bad_rows
from wakeboard.server.listening import fit_to_file_limit, too_few_files
from wakeboard.server.storage import connected, redis_problem, storage
from wakeboard.settings import Settings, load_settings
from wakeboard.team import load_team
from wakeboard.team.runners import CommandRunner, WebhookRunner
from wakeboard.worker.notifications.receivers import receivers_of
from wakeboard.worker.sandbox import check_sandbox, working_bubblewrap

LOW_DISK_BYTES = 500 * 1024**2
CLOCK_SLACK_SECONDS = 2


class Finding(NamedTuple):
    level: Literal["ok", "note", "FAIL"]
    text: str


async def examine(data_dir: Path, team_file: Path | None) -> AsyncIterator[Finding]:
    for finding in _data_folder(data_dir):
        yield finding
    try:
        settings = load_settings()
        if (fitting := fit_to_file_limit(settings.max_connections)) < settings.max_connections:
            yield Finding("note", too_few_files(fitting))
        if settings.database_url or settings.redis_url or (data_dir / "postgres").exists():
            async with storage(settings, data_dir, share=True) as settings:
                for finding in await _database(settings):
                    yield finding
                async for finding in _rows(settings):
                    yield finding
                trouble = await redis_problem(settings.redis_url)
                yield Finding("FAIL", trouble) if trouble else Finding("ok", "Redis answers.")
        else:
            yield Finding("note", "No database here. `wakeboard serve` makes one, and needs the network once for that.")
    except UserError as error:
        yield Finding("FAIL", str(error))
    yield await _server(data_dir)
    if team_file:
        for finding in _team(team_file, data_dir):
            yield finding


def _data_folder(data_dir: Path) -> Iterator[Finding]:
    nearest = next(folder for folder in (data_dir, *data_dir.parents) if os.path.exists(folder))  # noqa: PTH110
    free = shutil.disk_usage(nearest).free
    if not os.access(nearest, os.W_OK):
        yield Finding("FAIL", f"Cannot write to {nearest}. Choose another folder with --data.")
        return
    if free < LOW_DISK_BYTES:
        yield Finding("FAIL", f"The disk of {data_dir} has only {free // 1024**2} MB free. Writes fail when it fills.")
    else:
        yield Finding("ok", f"The data folder is {data_dir}, with {free / 1024**3:.1f} GB free.")
    credentials = data_dir / FILE_NAME
    if credentials.exists() and credentials.stat().st_mode & 0o077:
        yield Finding("FAIL", f"{credentials} is open to other users. Give it mode 600.")


async def _database(settings: Settings) -> list[Finding]:
    async with connected(settings.database_url) as connection:
        version = connection.get_server_version()
        through = ", through a pooler" if await is_pooled(connection) else ""
        unsafe = await connection.fetchval(
            "SELECT string_agg(name, ' and ') FROM pg_settings"
            " WHERE name IN ('fsync', 'synchronous_commit') AND setting = 'off'"
        )
        read_only = await connection.fetchval("SHOW transaction_read_only") == "on"
        drift = abs(await connection.fetchval("SELECT extract(epoch FROM clock_timestamp())::float8") - time.time())
    findings = [Finding("ok", f"PostgreSQL {version.major} answers{through}.")]
    if unsafe:
        findings.append(Finding("FAIL", f"PostgreSQL has {unsafe} off, so a power cut can lose acknowledged writes."))
    if read_only:
        findings.append(Finding("FAIL", "The database is read-only. Name the primary in WAKEBOARD_DATABASE_URL."))
    if drift > CLOCK_SLACK_SECONDS:
        findings.append(Finding("FAIL", f"This clock and the database's differ by {drift:.0f} s. Leases need NTP."))
    return findings


async def _rows(settings: Settings) -> AsyncIterator[Finding]:
    is_sound = True
    async with connected(settings.database_url) as connection:
        async for bad in bad_rows(connection, STORED):
            is_sound = False
            bad_json = "has JSON that cannot be shown as it is stored, such as a number that is too long"
            if bad.error:
                yield Finding("FAIL", f"In {bad.table}, {bad.name} is damaged: {bad.error}. Mend it with SQL.")
            elif bad.table == "cards":
                repair = f"wakeboard card edit {bad.name} --metadata JSON"
                yield Finding("FAIL", f"The card {bad.name} {bad_json}. Repair it with `{repair}`.")
            else:
                yield Finding("note", f"In {bad.table}, {bad.name} {bad_json}.")
    if is_sound:
        yield Finding("ok", "Every stored row can be read.")


async def _server(data_dir: Path) -> Finding:
    try:
        server = load_credentials(data_dir)
        async with AsyncClient(server.url, server.token, timeout=15, retries=0) as client:
            viewer = await client.viewer()
    except NoCredentials as error:
        return Finding("note", str(error))
    except Unreachable as error:
        return Finding("FAIL", str(error))
    except ClientError as error:
        return Finding("FAIL", f"The server refused our key ({error}). `wakeboard key recover --save` makes a new one.")
    return Finding("ok", f"The server at {server.url} knows our key as {viewer.id} ({', '.join(viewer.scopes)}).")


def _team(team_file: Path, data_dir: Path) -> Iterator[Finding]:
    try:
        team = load_team(team_file)
    except UserError as error:
        yield Finding("FAIL", str(error))
        return
    yield Finding("ok", f"{team_file} has no mistakes.")
    try:
        if check_sandbox(team, data_dir):
            yield Finding("ok", f"The sandbox starts, with {working_bubblewrap()}.")
    except UserError as error:
        yield Finding("FAIL", str(error))
    try:
        if team.notify and receivers_of(team):
            yield Finding("ok", "Each [[notify]] entry has a URL. `wakeboard notify test` tries them.")
    except UserError as error:
        yield Finding("FAIL", str(error))
    for agent in team.agents:
        runner = agent.runner
        if isinstance(runner, WebhookRunner):
            if not os.environ.get(runner.secret_env):
                yield Finding("FAIL", f"{agent.name} signs its webhook with {runner.secret_env}, which is not set.")
        elif runner:
            program = runner.argv[0] if isinstance(runner, CommandRunner) else runner.program
            found = shutil.which(runner.cwd / program if os.sep in program else program, path=runner.env.get("PATH"))
            if found:
                yield Finding("ok", f"{agent.name} runs {found}.")
            else:
                yield Finding("FAIL", f"{agent.name} runs {program}, which is not on PATH or is not executable.")
