"""Redaction changes history, which the write path cannot do. It takes the same locks, in one transaction.

The search reads all that the organization has, so it is done before locking. Under the locks only the rows that it
found, and those written since it began, are read again.
"""

from dataclasses import dataclass, field
from datetime import datetime
from typing import NamedTuple

from msgspec.structs import replace

from wakeboard.models import text as texts
from wakeboard.models.attachments import chunks
from wakeboard.models.attachments import rules as attachments
from wakeboard.models.events.recording import record
from wakeboard.models.feed import topics
from wakeboard.models.ids import new_id
from wakeboard.models.named_queries.agents import EVERY_AGENT
from wakeboard.models.named_queries.attachments import ATTACHMENT
from wakeboard.models.named_queries.boards import BOARD
from wakeboard.models.named_queries.cards import CARD
from wakeboard.models.privacy.audit import audit
from wakeboard.models.privacy.policy import policy_of
from wakeboard.models.records.audit import AuditAction
from wakeboard.models.records.caller import Caller, Scope
from wakeboard.models.records.event import REDACTED, EventKind
from wakeboard.models.records.redaction import Redaction
from wakeboard.models.redaction.attachments import FileSearch, stop_imports_with_files, unreadable_files
from wakeboard.models.redaction.output import redact_output, runs_holding
from wakeboard.models.redaction.replacing import MARK, Replacer
from wakeboard.models.redaction.tables import Table, changes_to, tables_with_text
from wakeboard.models.refusals import InvalidInput
from wakeboard.models.storage.database import OUTAGES, STALL_SECONDS, Connection
from wakeboard.models.storage.json_codec import decode_leniently, encode
from wakeboard.models.storage.query import load
from wakeboard.models.storage.reader import unreachable
from wakeboard.models.storage.saving import save
from wakeboard.models.store import Store
from wakeboard.models.unit_of_work import UnitOfWork

SHORTEST = 4
_BATCH = 100
_SEARCH_SECONDS = 3_600
_HOLDS_TEXT = """EXISTS (SELECT FROM (SELECT to_jsonb(t)::text AS fields OFFSET 0) stored, unnest($2::text[]) needle
                         WHERE strpos(fields, needle) > 0)"""
# In the order in which an import takes them.
_LOCKS = (
    "SELECT pg_advisory_xact_lock(hashtextextended(id, 0)) FROM imports WHERE organization_id = $1 ORDER BY id",
    "SELECT FROM organizations WHERE id = $1 FOR NO KEY UPDATE",
)
_LOCK_BOARDS = "SELECT ARRAY(SELECT id FROM boards WHERE organization_id = $1 ORDER BY id FOR NO KEY UPDATE)"


@dataclass
class _Changed:
    count: int = 0
    board_ids: set[str] = field(default_factory=set)
    card_ids: set[str] = field(default_factory=set)
    # When the oldest of the rows was made.
    since: datetime | None = None


class Redacted(NamedTuple):
    # How many stored records held the text.
    records: int
    deleted_attachment_ids: list[str]
    # Those that are not plain text, and so may hold it in a form that the search cannot see.
    unchecked_attachment_ids: list[str]


async def redact(store: Store, caller: Caller, *, text: str) -> Redacted:
    caller.require(Scope.ADMIN)
    texts.check_filled("text", text, texts.PROSE)
    if len(" ".join(text.split())) < SHORTEST or text in MARK or not text.strip("*"):
        raise InvalidInput(f"Give at least {SHORTEST} characters, and not the mark that replaces them.", "text")
    digest_secret = (await policy_of(store, caller.organization_id)).digest_secret
    try:
        async with store.database.connection() as connection:
            uow, redacted = await _redact(store, connection, caller, Replacer(text), digest_secret)
    except OUTAGES as error:
        raise unreachable() from error
    for listener in store.after_commit:
        listener(uow)
    return redacted


async def _redact(
    store: Store, connection: Connection, caller: Caller, replacer: Replacer, digest_secret: str
) -> tuple[UnitOfWork, Redacted]:
    owner, changed = caller.organization_id, _Changed()
    tables = await tables_with_text(connection)
    oldest_writer = await connection.fetchval("SELECT pg_snapshot_xmin(pg_current_snapshot())::xid::text")
    found = {}
    for table in tables:
        search = f"SELECT ARRAY(SELECT {table.key} FROM {table.name} t WHERE {table.is_owned} AND {_HOLDS_TEXT})"
        found[table.name] = await connection.fetchval(search, owner, replacer.needles, timeout=_SEARCH_SECONDS)
    runs = await runs_holding(connection, owner, replacer, _SEARCH_SECONDS)
    files = FileSearch(owner, replacer)
    await files.run(connection)

    async with connection.transaction(isolation="read_committed"):
        await connection.execute(f"SET LOCAL idle_in_transaction_session_timeout = '{STALL_SECONDS}s'")
        for lock in _LOCKS:
            await connection.execute(lock, owner)
        locked = {owner, *await connection.fetchval(_LOCK_BOARDS, owner)}
        await _refuse_agents_name(connection, owner, replacer)
        await stop_imports_with_files(connection, owner)
        await files.run(connection)
        for session_id in runs:
            for moment in await redact_output(connection, session_id, replacer):
                changed.count += 1
                changed.since = min(moment, changed.since or moment)
        for table in tables:
            is_suspect = f"{table.key} IN (SELECT unnest($3::text[])) OR age(xmin) <= age($4::text::xid)"
            search = f"""SELECT ctid::text FROM {table.name} t
                         WHERE {table.is_owned} AND CASE WHEN {is_suspect} THEN {_HOLDS_TEXT} END FOR NO KEY UPDATE"""
            rows = await connection.fetch(search, owner, replacer.needles, found[table.name], oldest_writer)
            for start in range(0, len(rows), _BATCH):
                places = [place for (place,) in rows[start : start + _BATCH]]
                await _rewrite(connection, table, places, replacer, digest_secret, changed)
        uow = UnitOfWork(store.now(), store.tuning, locked, {})
        uow.caller = caller
        uow.learn(await load(connection, [*map(BOARD, changed.board_ids), *map(CARD, changed.card_ids)]))
        deleted = await _delete_files(connection, uow, files, changed)
        _announce(uow, changed)
        await save(connection, uow)
        await chunks.purge(connection, files.holding)
        return uow, Redacted(changed.count, deleted, await unreadable_files(connection, owner))


async def _delete_files(connection: Connection, uow: UnitOfWork, files: FileSearch, changed: _Changed) -> list[str]:
    holding = files.holding.values()
    needed = [each for file in holding for each in (ATTACHMENT(file.id), CARD(file.card_id), BOARD(file.board_id))]
    uow.learn(await load(connection, set(needed)))
    deleted = attachments.delete(uow, list(files.holding), REDACTED)
    for file in deleted:
        changed.count += 1
        changed.since = min(file.created_at, changed.since or file.created_at)
    return [file.id for file in deleted]


async def _refuse_agents_name(connection: Connection, organization_id: str, replacer: Replacer) -> None:
    """Rosters, cards and keys refer to an agent by its name."""
    (agents,) = (await load(connection, [EVERY_AGENT(organization_id)])).values()
    for agent in agents:
        if agent.folded_name and replacer.in_folded_text(agent.folded_name) != agent.folded_name:
            raise InvalidInput(f"The text is in the name of the agent {agent.id}. Rename that agent first.", "text")


async def _rewrite(
    connection: Connection, table: Table, places: list[str], replacer: Replacer, digest_secret: str, changed: _Changed
) -> None:
    read = f"SELECT ctid::text, to_jsonb(t)::text FROM {table.name} t WHERE ctid = ANY($1::text[]::tid[])"
    for place, stored in await connection.fetch(read, places):
        row = decode_leniently(stored)
        if not (changes := changes_to(table, row, replacer, digest_secret)):
            continue
        columns = ", ".join(f'"{column}"' for column in changes)
        values = f"SELECT {columns} FROM jsonb_populate_record(t, $2::jsonb)"
        update = f"UPDATE {table.name} t SET ({columns}) = ({values}) WHERE ctid = $1::text::tid"
        await connection.execute(update, place, encode(changes))
        changed.count += 1
        if board_id := row["id"] if table.name == "boards" else row.get("board_id"):
            changed.board_ids.add(board_id)
        if table.name in ("cards", "comments", "attachments"):
            changed.card_ids.add(row.get("card_id") or row["id"])
        if made_at := row.get("created_at") or row.get("at"):
            moment = datetime.fromisoformat(made_at)
            changed.since = min(moment, changed.since or moment)


def _announce(uow: UnitOfWork, changed: _Changed) -> None:
    """An event gives its board a new version, so that no server reuses an answer that it has kept."""
    organization_id = uow.caller.organization_id
    for card_id in sorted(changed.card_ids):
        card = uow.require(CARD(card_id))
        card = uow.put(replace(card, version=card.version + 1, updated_at=uow.now))
        record(uow, card.board_id, EventKind.EDITED, reason=REDACTED, card=card)
    for board_id in changed.board_ids:
        if uow.board(board_id).opened:
            record(uow, board_id, EventKind.BOARD_CHANGED, reason=REDACTED)
    audit(uow, AuditAction.TEXT_REDACTED, organization_id, f"{changed.count} records")
    if changed.since:
        uow.add(Redaction(id=new_id("red"), organization_id=organization_id, exposed_since=changed.since, at=uow.now))
        uow.signal(topics.erasures_of(organization_id))
