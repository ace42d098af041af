"""A sweep reads what is due, however many planned cards wait for room."""

import asyncio
import json

from wakeboard.models.named_queries.gates import NEXT_UNGATED


def rows_read(plan):
    own = (plan["Actual Rows"] + plan.get("Rows Removed by Filter", 0)) * plan["Actual Loops"]
    return own * ("Relation Name" in plan) + sum(map(rows_read, plan.get("Plans", ())))


async def test_the_search_for_ungated_work_passes_over_no_gated_card(world):
    cards = await asyncio.gather(*[world.planned() for _ in range(200)])
    query = f"SELECT found.* FROM (SELECT $1::text AS board) wanted, LATERAL ({NEXT_UNGATED.sql}) found"
    async with world.store.database.pool.acquire() as connection, connection.transaction():
        await connection.execute("SET LOCAL enable_seqscan = off")
        plan = await connection.fetchval(f"EXPLAIN (ANALYZE, FORMAT JSON) {query}", cards[0].board_id)
    assert rows_read((json.loads(plan) if isinstance(plan, str) else plan)[0]["Plan"]) == 0
