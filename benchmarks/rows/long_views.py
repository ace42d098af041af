"""The dashboard's longest views in headless Chromium: a run, a diff and a card's conversation.

Each is opened from its link with an empty cache, and counts as open once its text is painted. It is then scrolled by
100 pixels a frame: the run upwards from its end, which loads earlier output, and the card with every comment shown.
"""

import asyncio
import itertools
import statistics

from playwright.async_api import Page
from playwright.async_api import expect as on_page

from benchmarks.contenders import sessions
from benchmarks.contenders.wakeboard import COMMENT_ON, Wakeboard, mutation
from benchmarks.harness.bench import Bench
from benchmarks.harness.checks import expect
from benchmarks.harness.results import Line, Sample, Series
from benchmarks.rows.dashboard import PAINTED
from tests.dashboard.browser import running_browsers
from tests.support import Org

ORDER = 96
OUTPUT_LINES, DIFF_LINES, COMMENTS = 50_000, 5_000, 2_000
LINES_IN_A_FILE = 100
APPEND = mutation("appendOutput", "OutputAppended", "added")
OPEN = mutation("openChange", "ChangeReported", "change { branch }")
REPORT = mutation("reportChange", "ChangeReported", "change { patchCut }")
WOKEN = "query ($id: ID!) { card(id: $id) { wokenSessionId } }"
COMMENT = "Step {0} is **done**: see `src/step_{0}.py`.\n\n- It passes its tests\n- It is [documented](https://a.test)"

# The times of the frames, and how many of them moved. At either end it turns round.
SCROLL = """async (box, { step, seconds }) => {
  const times = [];
  let moved = 0;
  while (times.length < 10 || times.at(-1) - times[0] < seconds * 1000) {
    const before = box.scrollTop;
    box.scrollTop += step;
    if (box.scrollTop === before) step = -step;
    else moved += 1;
    times.push(await new Promise(requestAnimationFrame));
  }
  return { times, moved };
}"""


async def long_run(server: Wakeboard, agent: str, lines: int) -> str:
    """Each line is an entry of its own, which is the most work for the page."""
    async with server.connections(1) as (connection,):
        session_id = (await sessions.start(server, connection, agent)).id
        for offset in range(0, lines, 2_000):
            numbers = range(offset, min(lines, offset + 2_000))
            entries = [{"kind": "PROGRAM", "text": f"{f'line {number} ':.<79}\n"} for number in numbers]
            await server.mutate(
                connection, APPEND, runs=[{"sessionId": session_id, "offset": offset, "entries": entries}]
            )
    return session_id


async def long_change(server: Wakeboard, org: Org, card: str, lines: int) -> None:
    files = [
        {"path": f"src/part_{start}.py", "added": LINES_IN_A_FILE, "removed": 0}
        for start in range(0, lines, LINES_IN_A_FILE)
    ]
    added = "".join(
        f"+    total_{number} = compute(items[{number}], limit=LIMIT, strict=True)\n"
        for number in range(LINES_IN_A_FILE)
    )
    patch = "".join(
        f"diff --git a/{file['path']} b/{file['path']}\n@@ -0,0 +1,{LINES_IN_A_FILE} @@\n{added}" for file in files
    )
    ids = {"cardId": card, "sessionId": (await org.gql(WOKEN, id=card))["card"]["wokenSessionId"]}
    async with server.connections(1) as (connection,):
        await server.mutate(connection, sessions.START, sessionId=ids["sessionId"], attempt="1")
        await server.mutate(connection, OPEN, **ids, branch="work")
        reported = await server.mutate(
            connection, REPORT, **ids, base="0" * 40, head="1" * 40, files=files, patch=patch
        )
    expect(reported["change"]["patchCut"], False)


async def long_conversation(server: Wakeboard, card: str, comments: int) -> None:
    async with server.connections(10) as connections:

        async def comment(lane: int) -> None:
            for number in range(lane, comments, len(connections)):
                await server.mutate(connections[lane], COMMENT_ON, cardId=card, body=COMMENT.format(number))

        await asyncio.gather(*map(comment, range(len(connections))))


async def show_every_comment(page: Page, comments: int) -> None:
    entries, earlier = page.locator(".conversation > .entry"), page.get_by_text("Show earlier", exact=True)
    while (shown := await entries.count()) < comments:
        await earlier.dispatch_event("click")
        await on_page(entries).not_to_have_count(shown)


async def frame_time(page: Page, box: str, step: int, seconds: float) -> float:
    scrolled = await page.locator(box).evaluate(SCROLL, {"step": step, "seconds": seconds})
    expect(scrolled["moved"] > len(scrolled["times"]) / 2, True)
    gaps = [later - earlier for earlier, later in itertools.pairwise(scrolled["times"])]
    return float(statistics.quantiles(gaps, n=20, method="inclusive")[-1])


async def run(bench: Bench) -> list[Line]:
    output_lines, diff_lines, comments = map(bench.size, (OUTPUT_LINES, DIFF_LINES, COMMENTS))
    comments = max(comments, 100)  # More than a card opens with, even in a smoke test.
    results = []
    async with bench.fresh(Wakeboard(bench)) as server, server.awake(), running_browsers() as browsers:
        board, org = await server.new_board(members=2), Org("", server.url, server.token)
        async with server.connections(1) as (connection,):
            changed, discussed = [await server.create(connection, board, title) for title in ("Changed", "Discussed")]
            await server.assign(connection, board, changed, board.members[0])
        await long_change(server, org, changed, diff_lines)
        await long_conversation(server, discussed, comments)
        session_id = await long_run(server, board.members[1], output_lines)

        for name, link, text, box, step in [
            (f"a run of {output_lines:,} lines", f"/session/{session_id}?", ".output pre", ".output", -100),
            (f"a diff of {diff_lines:,} lines", f"/change/{changed}?", ".diff ins", ".scroller", 100),
            (
                f"a card with {comments:,} comments",
                f"/board?card={discussed}&",
                ".conversation .markdown p",
                ".panel-body",
                100,
            ),
        ]:
            opening, frames = Series(Wakeboard.name), Series(Wakeboard.name)
            for _ in range(bench.options.rounds):
                page = await browsers.open(org, f"{link}board={board.id}", wait="commit")
                opening.samples.append(Sample(await page.evaluate(PAINTED, text)))
                if discussed in link:
                    await show_every_comment(page, comments)
                frames.samples.append(Sample(await frame_time(page, box, step, bench.options.seconds * 2)))
                await page.context.close()
            results += [
                Line(f"{name} opens", "ms", opening, at_most=1000),
                Line(f"{name}, frame time while scrolling, 95th percentile", "ms", frames, at_most=34),
            ]
        expect(browsers.problems, [])
    return results
