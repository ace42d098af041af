"""A whole server, from taking its port to stopping its database."""

import logging
import os
import tempfile
import time
from collections.abc import AsyncIterator, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from pathlib import Path

from wakeboard.client.credentials import FILE_NAME, Credentials
from wakeboard.errors import UserError
from wakeboard.models.organizations.commands import create_first_organization
from wakeboard.server.credentials import save_credentials, stored_credentials
from wakeboard.server.listening import fit_to_file_limit, listen, too_few_files, url_of
from wakeboard.server.storage import migrated_store, redis_problem, storage
from wakeboard.services.sockets import record_outside_sockets
from wakeboard.settings import Settings

log = logging.getLogger(__name__)

FIRST_ORGANIZATION = "Default"


@asynccontextmanager
async def running_server(
    settings: Settings, host: str, ports: Sequence[int], data_dir: Path, *, processes: int = 1
) -> AsyncIterator[Credentials]:
    """Serve for the length of the block, on the first of the ports that is free. Port 0 is any free one.

    The token is the admin key in the data folder. It is empty on a server that joins a database which another
    one set up, since only a key's hash is stored there.
    """
    async with AsyncExitStack() as stack:
        listener = stack.enter_context(listen(host, ports))
        if (fitting := fit_to_file_limit(settings.max_connections)) < settings.max_connections:
            log.warning(too_few_files(fitting))
            settings = settings.model_copy(update={"max_connections": fitting})
        outside = settings.database_url, settings.redis_url
        settings = await stack.enter_async_context(storage(settings, data_dir, create=True))
        if trouble := await redis_problem(settings.redis_url):
            log.warning(trouble)
        credentials = await _set_up(settings, data_dir, url_of(listener))
        record_outside_sockets(data_dir, *outside)
        # Imported here so that the parent of several processes does not carry the app too.
        if processes == 1:
            from wakeboard.server.process import serving

            await stack.enter_async_context(serving(settings, listener))
        else:
            from wakeboard.server.replicas import serving_in_replicas

            await stack.enter_async_context(serving_in_replicas(settings, listener, processes))
        yield credentials


async def _set_up(settings: Settings, data_dir: Path, url: str) -> Credentials:
    stored = stored_credentials(data_dir)
    # The first key cannot be read back later, so check that it can be saved before creating it.
    data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
    if not os.access(data_dir, os.W_OK):
        raise UserError(f"Cannot write to {data_dir}. Choose another folder with --data.")
    if not stored:
        with tempfile.TemporaryFile(dir=data_dir, buffering=0) as trial:
            trial.write(b"Fails if the disk is full")
    async with migrated_store(settings) as store:
        first = await create_first_organization(store, FIRST_ORGANIZATION)
    if first and stored:  # That key belongs to another database, and this may be its only copy.
        (data_dir / FILE_NAME).rename(data_dir / f"credentials.{time.time_ns()}.json")
    credentials = Credentials(url, first.token if first else stored.token if stored else "")
    if credentials.token and credentials != stored:
        save_credentials(data_dir, credentials)
    return credentials
