"""A run reads its briefing, on a card with 50 finished blockers, 5,000 comments and an earlier run.

Each blocker has a note of 2,000 characters. No comment is by a person, so the search for those reads all 5,000.
"""

from contextlib import closing
from functools import partial
from time import perf_counter

from benchmarks.contenders import sessions
from benchmarks.contenders.wakeboard import COMMENT_ON, CREATE, UPDATE, Wakeboard, mutation
from benchmarks.harness import load
from benchmarks.harness.bench import Bench, Turn
from benchmarks.harness.checks import expect
from benchmarks.harness.http import Connection
from benchmarks.harness.results import Line, Sample
from benchmarks.harness.storage import copy_rows
from benchmarks.rows.notes_read import full_length

ORDER = 111
BLOCKERS = 50
COMMENTS = 5_000
END = mutation("endSession", "SessionChanged", "session { id }")
WOKEN = "query ($id: ID!) { card(id: $id) { wokenSessionId } }"
READ = "query ($id: ID!) { session(id: $id) { briefing } }"


async def wake(server: Wakeboard, admin: Connection, card: str) -> sessions.Running:
    await server.mutate(admin, UPDATE, cardId=card, status="TODO")
    session_id = (await server.execute(admin, WOKEN, id=card))["card"]["wokenSessionId"]
    started = await server.mutate(admin, sessions.START, sessionId=session_id, attempt="1")
    return sessions.Running(session_id, {"Authorization": f"Bearer {started['token']}"})


async def busy_card(server: Wakeboard, admin: Connection) -> str:
    board = await server.new_board(members=1)
    create = partial(server.mutate, admin, CREATE, board=board.id)
    parts = [await create(title=f"Part {n}", status="DONE", body=full_length(n)[:2_000]) for n in range(BLOCKERS)]
    blockers = [part["card"]["id"] for part in parts]
    goal = await create(title="Goal", body=full_length(0), assignee=board.members[0], blockedBy=blockers)
    card = goal["card"]["id"]
    first = await wake(server, admin, card)
    with closing(await Connection.open(server.port, first.headers)) as own:
        written = await server.mutate(own, COMMENT_ON, cardId=card, body=full_length(1)[:400])
    # The board's comment that the card is parked is the second.
    await server.mutate(admin, END, sessionId=first.id, stopReason="exit_1", result=full_length(2))
    copies = {"id": "'bcm_' || left(md5(id || n), 26)", "number": "number + 1000000 + n"}
    async with server.database.connect() as sql:
        await copy_rows(sql, "comments", f"id = '{written['comment']['id']}'", COMMENTS - 2, copies)
    return card


async def prepare(server: Wakeboard) -> Turn:
    async def turn(seconds: float) -> Sample:
        async with server.connections(1) as (admin,):
            session = await wake(server, admin, await busy_card(server, admin))
            with closing(await Connection.open(server.port, session.headers)) as own:

                async def timed(_: Connection) -> float:
                    sent = perf_counter()
                    text = (await server.execute(own, READ, id=session.id))["session"]["briefing"]
                    took = perf_counter() - sent
                    expect((len(text) <= 24_000, '"Part 0"' in text, "[4,9" in text), (True, True, True))
                    return took

                sample = await load.median_ms(server, timed, seconds)
            await sessions.cancel(server, admin, session)
        return sample

    return turn


async def run(bench: Bench) -> list[Line]:
    (ours,) = await bench.compare([Wakeboard], prepare)
    return [Line(f"briefing with {BLOCKERS} blockers and {COMMENTS:,} comments", "ms", ours, at_most=20)]
