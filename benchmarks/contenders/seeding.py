"""Large boards and many boards, made in bulk by copying rows that the server wrote."""

import asyncpg

from benchmarks.harness.storage import copy_rows


def _copy_of(column: str, prefix: str, place: str = "elsewhere") -> str:
    """SQL for the id of a row's nth copy. A board and its owner go on sharing all but their prefix."""
    return f"'{prefix}_' || left(md5(substr({column}, 5) || '{place}' || n), 26)"


async def fill_board(sql: asyncpg.Connection, board: str, card: str, count: int) -> list[str]:
    """Copies a board's only card, and the event that created it, until there are `count`. Returns the first 100."""
    copies, title, card_id = count - 1, "'Card ' || n", _copy_of("card_id", "crd", "here")
    snapshot = f"snapshot || jsonb_build_object('card_id', {card_id}, 'number', number + n, 'title', {title})"
    cards = {"id": _copy_of("id", "crd", "here"), "number": "number + n", "title": title}
    events = {"id": "DEFAULT", "number": "number + n", "card_id": card_id, "snapshot": snapshot}
    async with sql.transaction():
        await copy_rows(sql, "cards", f"id = '{card}'", copies, cards)
        await copy_rows(sql, "events", f"card_id = '{card}'", copies, events)
        await sql.execute(
            "UPDATE boards SET last_event = last_event + $2::int - 1, last_card = last_card + $2::int - 1,"
            " counts = counts || jsonb_build_object('todo', $2::int, 'unassigned', $2::int) WHERE id = $1",
            board,
            count,
        )
    return [
        row[0] for row in await sql.fetch("SELECT id FROM cards WHERE board_id = $1 ORDER BY number LIMIT 100", board)
    ]


async def copy_board(sql: asyncpg.Connection, board: str, copies: int) -> None:
    """Copies a board that has no members, with its owner, cards and events."""
    board_id, card_id = _copy_of("board_id", "brd"), _copy_of("card_id", "crd")
    owner = await sql.fetchval("SELECT owner_id FROM boards WHERE id = $1", board)
    owner_id = _copy_of("id", "agt")
    agents = {"id": owner_id, "seat_owner_id": owner_id, "name": "name || '-' || n", "folded_name": "name || '-' || n"}
    boards = {"id": _copy_of("id", "brd"), "owner_id": owner_id}
    cards = {"id": _copy_of("id", "crd"), "board_id": board_id}
    snapshot = f"snapshot || jsonb_build_object('card_id', {card_id})"
    events = {"id": "DEFAULT", "board_id": board_id, "card_id": card_id, "snapshot": snapshot}
    async with sql.transaction():
        await copy_rows(sql, "agents", f"id = '{owner}'", copies, agents)
        await copy_rows(sql, "boards", f"id = '{board}'", copies, boards)
        await copy_rows(sql, "cards", f"board_id = '{board}'", copies, cards)
        await copy_rows(sql, "events", f"board_id = '{board}'", copies, events)
