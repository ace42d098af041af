"""A board with a long past, made in bulk: ten events a card, and words, labels and actors both rare and common."""

from datetime import UTC, datetime

import asyncpg

from benchmarks.harness.storage import copy_rows

EVENTS_A_CARD = 10
# How many cards, or events, have whatever is rare, at any size.
RARE = 10
RARE_ACTOR_ID = "ses_" + "0" * 26
START = datetime(2020, 1, 1, tzinfo=UTC)

_BRIEF = "'Read the report on module m' || n % 997 || ', find the cause, mend it and add a test. Ticket t' || n"


async def fill(sql: asyncpg.Connection, board: str, card: str, cards: int) -> None:
    """Adds so many to a board whose only event created `card`. They span the ten days from `START`."""
    events, step = cards * EVENTS_A_CARD, cards // RARE
    rare = f"n % {step} = 0 AND n <= {step * RARE}"
    rare_event = f"n % {step * EVENTS_A_CARD} = 5 AND n <= {step * RARE * EVENTS_A_CARD}"
    done = f"n <= {cards * 9 // 10}"
    nth = f"((n - 1) / {EVENTS_A_CARD} + 1)"
    card_columns = {
        "id": "'crd_' || left(md5(board_id || n), 26)",
        "number": f"2 + (n - 1) * {EVENTS_A_CARD}",
        "title": f"'Card ' || n || CASE WHEN {rare} THEN ' walrus' WHEN n % 20 = 1 THEN ' otter' ELSE '' END",
        "body": _BRIEF,
        "labels": f"CASE WHEN {rare} THEN ARRAY['rare'] ELSE ARRAY['common'] END",
        "assignee": f"CASE WHEN NOT {done} THEN NULL WHEN n <= {RARE} THEN 'seldom' ELSE 'often' END",
        "status": f"CASE WHEN {done} THEN 'DONE' ELSE 'TODO' END",
        "outcome": f"CASE WHEN {done} THEN 'COMPLETED' END",
        "note": f"CASE WHEN {done} THEN 'Merged' END",
    }
    card_id, number = f"'crd_' || left(md5(board_id || {nth}), 26)", f"2 + ({nth} - 1) * {EVENTS_A_CARD}"
    event_columns = {
        "id": "DEFAULT",
        "number": "1 + n",
        "at": f"'{START}'::timestamptz + interval '10 days' * n / {events}",
        "card_id": card_id,
        "snapshot": f"snapshot || jsonb_build_object('card_id', {card_id}, 'number', {number})",
        "kind": f"CASE WHEN {rare_event} THEN 'ASSIGNED' WHEN n % {EVENTS_A_CARD} = 1 THEN 'CREATED' ELSE 'EDITED' END",
        "actor_id": f"CASE WHEN {rare_event} THEN '{RARE_ACTOR_ID}' ELSE actor_id END",
        "actor_name": f"CASE WHEN {rare_event} THEN 'seldom' ELSE 'often' END",
    }
    async with sql.transaction():
        await sql.execute("UPDATE events SET at = $2 WHERE board_id = $1", board, START)
        await copy_rows(sql, "cards", f"id = '{card}'", cards, card_columns)
        await copy_rows(sql, "events", f"card_id = '{card}'", events, event_columns)
        await sql.execute(
            """UPDATE boards SET last_event = last_event + $2, last_card = last_event + $2, last_event_at = NULL,
               counts = counts || jsonb_build_object('todo', $3::int, 'unassigned', $3::int, 'done', $4::int)
               WHERE id = $1""",
            board,
            events,
            1 + cards - cards * 9 // 10,
            cards * 9 // 10,
        )
