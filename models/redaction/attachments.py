"""A file that holds the text is deleted: replacing some of its bytes could leave it damaged in silence."""

from collections.abc import Collection

from wakeboard.models.attachments.chunks import read_chunk
from wakeboard.models.records.attachment import Attachment
from wakeboard.models.records.imports import Result
from wakeboard.models.redaction.replacing import Replacer
from wakeboard.models.storage.database import Connection
from wakeboard.models.storage.json_codec import encode
from wakeboard.models.storage.reader import select_on
from wakeboard.models.transfer import staging

_ENCODINGS = ("utf-8", "utf-16-le", "utf-16-be")
_ALL = "SELECT * FROM attachments WHERE organization_id = $1 AND id <> ALL($2::text[]) ORDER BY id"
_IMPORTS_WITH_FILES = """
SELECT ARRAY(SELECT id FROM imports WHERE organization_id = $1 AND EXISTS (
    SELECT FROM staged_records staged
    WHERE staged.id > imports.id || '/attachment_chunk/' AND staged.id < imports.id || '/attachment_chunk0'))"""


class FileSearch:
    """Run it before taking the locks, and again under them, when it reads only what was not complete before."""

    def __init__(self, organization_id: str, replacer: Replacer) -> None:
        self.holding: dict[str, Attachment] = {}
        self._organization_id = organization_id
        self._searched: list[str] = []
        self._needles = {spelling.encode(encoding) for spelling in replacer.spellings for encoding in _ENCODINGS}

    async def run(self, connection: Connection) -> None:
        for attachment in await select_on(connection, Attachment, _ALL, self._organization_id, self._searched):
            if await _holds(connection, attachment.id, self._needles):
                self.holding[attachment.id] = attachment
            if attachment.is_stored:
                self._searched.append(attachment.id)


async def _holds(connection: Connection, attachment_id: str, needles: Collection[bytes]) -> bool:
    """The text can begin in one chunk and end in the next."""
    overlap, window, number = max(map(len, needles)), b"", 0
    while (chunk := await read_chunk(connection, attachment_id, number)) is not None:
        window, number = window[-overlap:] + chunk, number + 1
        if any(needle in window for needle in needles):
            return True
    return False


async def unreadable_files(connection: Connection, organization_id: str) -> list[str]:
    """Those that are not plain text. They can show the text, or hold it compressed, where no search finds it."""
    sql = "SELECT id FROM attachments WHERE organization_id = $1 AND state = 'STORED' AND kind <> 'TEXT' ORDER BY id"
    return [attachment_id for (attachment_id,) in await connection.fetch(sql, organization_id)]


async def stop_imports_with_files(connection: Connection, organization_id: str) -> None:
    """Their files are staged as base64, in which the search would miss the text."""
    refusal = "A text was redacted while this import was being sent, and its attachments may hold it. Send it again."
    for import_id in await connection.fetchval(_IMPORTS_WITH_FILES, organization_id):
        await staging.discard(connection, import_id)
        await connection.execute(
            "UPDATE imports SET result = $2 WHERE id = $1", import_id, encode(Result(refusal=refusal))
        )
