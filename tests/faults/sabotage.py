"""`python sabotage.py NAME SWITCH serve ...` is a server with one safeguard broken once the file SWITCH exists."""

import asyncio
import sys
from pathlib import Path


def remove_the_lock(is_on):
    from wakeboard.models.storage import transaction

    lock, save = transaction._lock, transaction.save

    async def pretend_to_lock(connection, tables, lock_ids, wait):
        return lock_ids if is_on() else await lock(connection, tables, lock_ids, wait)

    async def save_slowly(connection, uow):
        await asyncio.sleep(0.02)  # Harmless under a lock. Without one, it makes the races frequent.
        await save(connection, uow)

    transaction._lock, transaction.save = pretend_to_lock, save_slowly


def drop_an_event(is_on):
    from wakeboard.models.feed.follower import Feed

    follow = Feed.follow

    def follow_but_for_one(self, board, after, wanted=None):
        def is_sent(event):
            return (event.number != 40 or not is_on()) and (wanted is None or wanted(event))

        return follow(self, board, after, is_sent)

    Feed.follow = follow_but_for_one


if __name__ == "__main__":
    from wakeboard.cli import main

    name, switch = sys.argv.pop(1), Path(sys.argv.pop(1))
    globals()[name](switch.exists)
    main()
