"""The worker's sync with GitHub, on a repository of 10 labelled issues and on one of 1,000.

GitHub is the tests' stand-in on loopback, and the times include its validating each request and answer. So they show
how our own work grows, and not how long the real service takes. The pause of a second between two writes is left out.
The first poll happens once, so its line has one round.
"""

import os
from statistics import median
from time import perf_counter
from unittest.mock import patch

from benchmarks.contenders.wakeboard import Wakeboard
from benchmarks.harness.bench import Bench
from benchmarks.harness.checks import expect
from benchmarks.harness.results import Line, Sample, Series
from tests.support.github import TOKEN, StandIn, open_github
from tests.support.github.syncing import Syncing, cards_of, said_on
from wakeboard.client import AsyncClient, accepted
from wakeboard.team import apply_team, load_team
from wakeboard.worker.github import api

ORDER = 113
BODY = "Steps to reproduce it, and what should have happened. " * 20
FIRST, IDLE, COMMENT, RESULT = WORK = (
    "the first poll, for each issue",
    "a poll that finds nothing new",
    "a poll that passes a comment on",
    "a poll that posts a result and closes its issue",
)


async def time_polls(sync: Syncing, github: StandIn, issues: int, rounds: int) -> dict[str, Series]:
    series = {work: Series(f"{issues:,} issues") for work in WORK}

    async def poll_ms() -> float:
        began = perf_counter()
        await sync.poll()
        return (perf_counter() - began) * 1000

    await sync.poll()  # The stand-in and the connections are warm after it.
    numbers = [github.open_issue(f"Issue {count}", BODY) for count in range(issues)]
    series[FIRST].samples.append(Sample(await poll_ms() / issues))
    cards = await cards_of(sync.client)
    expect([card.title for card in cards], [f"Issue {count}" for count in range(issues)])

    for number, card in list(zip(numbers, cards, strict=True))[:rounds]:
        series[IDLE].samples.append(Sample(median([await poll_ms() for _ in range(9)])))
        accepted(await sync.client.board.finish(card.id, "Finished"))
        series[RESULT].samples.append(Sample(await poll_ms()))
        expect((len(github.ours(number)), github.issues[number]["state"]), (1, "closed"))
        await sync.poll()
        github.comment(number, "Thank you.")
        series[COMMENT].samples.append(Sample(await poll_ms()))
        expect(len(await said_on(sync.client, card)), 1)
    expect(await sync.problems(), [])
    return series


async def measure(bench: Bench, issues: int) -> dict[str, Series]:
    async with (
        bench.fresh(Wakeboard(bench)) as server,
        server.awake(),
        AsyncClient(server.url, server.token) as client,
        open_github() as github,
        Syncing(client) as sync,
    ):
        table = "".join(f'{name} = "{value}"\n' for name, value in github.table().items())
        team_file = server.home / "team.toml"
        team_file.write_text(f'[[agents]]\nname = "lead"\nceo = true\n[github]\n{table}')
        team = load_team(team_file)
        await apply_team(client, team)
        await sync.restart(team)
        return await time_polls(sync, github, issues, bench.options.rounds)


async def run(bench: Bench) -> list[Line]:
    many = bench.size(1_000)
    with patch.dict(os.environ, GITHUB_TOKEN=TOKEN), patch.object(api, "WRITE_GAP_SECONDS", 0):
        small, large = await measure(bench, 10), await measure(bench, many)
    return [Line(f"GitHub, {many:,} issues: {work}", "ms", large[work], small[work]) for work in WORK]
