import asyncio

from wakeboard.models.storage.rows import Count


async def test_a_read_that_is_cancelled_at_any_step_leaves_its_connection_fit_for_the_next(world):
    read = world.store.read
    for steps in range(60):
        # A statement that is new to the connection is prepared first, which is one more step to be cancelled after.
        task = asyncio.create_task(read.select(Count, f"SELECT count(*) + {steps} AS count FROM cards"))
        for _ in range(steps):
            await asyncio.sleep(0)
        task.cancel()
        await asyncio.wait([task])
        assert await read.on_indexes(lambda select: select(Count, "SELECT 1 AS count")) == [Count(1)]
