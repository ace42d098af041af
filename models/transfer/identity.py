"""Which ids an export's records get, and whether it has been imported before."""

import hashlib
from collections.abc import Callable
from functools import lru_cache

from wakeboard.models.named_queries.events import EVENTS_AFTER
from wakeboard.models.records.agent import Agent
from wakeboard.models.records.board import Board
from wakeboard.models.storage.query import load
from wakeboard.models.transfer.checks import ID
from wakeboard.models.transfer.context import ImportContext
from wakeboard.models.transfer.lines import bad_line
from wakeboard.models.transfer.staging import Staged

# A new id keeps its prefix, and the characters that make ids sort by age.
_UNCHANGED_LENGTH = 4 + 11


def renaming(organization_id: str) -> Callable[[str], str]:
    """Rewrites each id in a text, the same way every time. A board's id still matches its owner's."""

    @lru_cache(maxsize=4096)
    def renamed(old: str) -> str:
        return (
            old[:_UNCHANGED_LENGTH]
            + hashlib.sha256((organization_id + old[3:]).encode()).hexdigest()[: len(old) - _UNCHANGED_LENGTH]
        )

    return lambda text: ID.sub(lambda match: renamed(match[0]), text)


async def choose_ids(context: ImportContext, agents: list[Staged[Agent]], present: list[Agent]) -> bool:
    """Decides whether the staged records keep their ids. Returns whether the organization has them already.

    Ids are unique across an installation, so a file's own ids are kept only if there is no other organization.
    """
    rename, ids = renaming(context.caller.organization_id), {agent.id for agent in present}
    if any(agent.id in ids for _, agent in agents):
        return True
    repeat = any(rename(agent.id) in ids for _, agent in agents)
    if repeat or await context.connection.fetchval("SELECT count(*) > 1 FROM (SELECT FROM organizations LIMIT 2) two"):
        context.staging.rewrite = rename
        context.tally.new_ids = not repeat
    return repeat


async def require_nothing_new(context: ImportContext, present: list[Agent]) -> None:
    """A board's history cannot be merged with another, so a repeat must hold nothing that the first import lacked."""
    differs = "The organization has an import of another export of this team, which lacks this {}. Use an empty one."
    ids = {agent.id for agent in present}
    for line, agent in await context.staging.all("agent", Agent):
        if agent.id not in ids:
            raise bad_line(line, differs.format("agent"))
    async for batch in context.staging.batches("board", Board):
        boards = [staged for staged in batch if staged.record.last_event]
        for line, board in boards:
            if board.id[3:] != board.owner_id[3:] or board.owner_id not in ids:
                raise bad_line(line, differs.format("board"))
        queries = [EVENTS_AFTER(board.id, board.last_event - 1, 1) for _, board in boards]
        found = await load(context.connection, queries)
        for (line, board), query in zip(boards, queries, strict=True):
            if not found[query] or board.last_event_at not in (None, found[query][0].at):
                raise bad_line(line, differs.format("board's newest events"))
        context.tally.already_there += sum(
            board.counts.todo + board.counts.doing + board.counts.blocked + board.counts.done for _, board in boards
        )
