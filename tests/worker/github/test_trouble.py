"""Rate limits, outages and bad tokens, and the token's way through a real worker."""

import logging
import subprocess
import sys
import time

import pytest

from tests.support.crew import environment_in, environment_runner
from tests.support.github import TOKEN, Trouble
from tests.support.github.syncing import cards_of
from tests.support.waiting import eventually
from wakeboard.client import accepted
from wakeboard.errors import UserError
from wakeboard.team import load_team
from wakeboard.worker import run_worker
from wakeboard.worker.github import syncing

DAY = 86_400


def used_up():
    return {"x-ratelimit-remaining": "0", "x-ratelimit-reset": str(int(time.time()) + DAY)}


@pytest.mark.parametrize("status", [403, 429])
async def test_a_primary_limit_is_waited_out_until_its_reset(sync, github, status):
    github.troubles = [Trouble(status, message="API rate limit exceeded", headers=used_up())]
    assert DAY / 2 < await sync.poll() <= DAY
    assert len(github.requests) == 1 and "rate limit" in (await sync.problems())[0]


async def test_no_request_follows_the_last_that_the_limit_allows(sync, github):
    github.open_issue("Export")
    github.headers = used_up()
    assert await sync.poll() > DAY / 2 and len(github.requests) == 1


@pytest.mark.parametrize(("headers", "pauses"), [({"retry-after": "90"}, [90, 180, 360]), ({}, [60, 120, 240])])
async def test_a_secondary_limit_is_waited_out_for_longer_each_time(sync, github, crew, headers, pauses):
    await crew.apply(github=github.table(poll=1))
    await sync.restart(load_team(crew.team_file))
    github.open_issue("Export")
    github.troubles = [Trouble(403, message="You have exceeded a secondary rate limit", headers=headers)] * 3
    assert [await sync.poll() for _ in range(4)] == [*pauses, 1]
    assert (len(await cards_of(sync.client)), await sync.problems()) == (1, [])


async def test_an_outage_loses_nothing_and_needs_a_person_only_if_it_lasts(sync, github, monkeypatch):
    github.open_issue("Export")
    github.troubles = [Trouble(503), Trouble(None), Trouble(200, message="Not a list of issues")]
    assert ([await sync.poll(), await sync.poll()], await sync.problems()) == ([60, 120], [])
    monkeypatch.setattr(syncing, "PATIENCE_SECONDS", 0)
    await sync.poll()
    assert "stands still" in (await sync.problems())[0]
    assert (await sync.poll(), len(await cards_of(sync.client)), await sync.problems()) == (60, 1, [])


async def test_a_bad_token_is_one_item_of_needs_you_and_is_shown_nowhere(sync, github, caplog):
    caplog.set_level(logging.DEBUG)
    github.open_issue("Pasted by mistake", TOKEN)
    github.troubles = [Trouble(401, message=f"Bad credentials: {TOKEN}")] * 2
    await sync.poll()
    await sync.problems()
    (first,) = (await sync.client.needs_you.get()).items
    await sync.poll()
    assert await sync.problems() == [first.message] and (await sync.client.needs_you.get()).items == [first]
    assert "Put a valid token in GITHUB_TOKEN" in first.message and first.message in caplog.text
    await sync.poll()
    assert await sync.problems() == []
    assert TOKEN not in f"{caplog.text} {first} {await cards_of(sync.client)}"


async def test_a_repository_that_the_token_cannot_see_is_listed_while_a_worker_tries(sync, github):
    github.open_issue("Export")
    await sync.poll()
    accepted(await sync.client.board.finish((await cards_of(sync.client))[0].id, "Finished"))
    github.name, name = "acme/private", github.name
    await sync.poll()
    assert ["Check `repository`" in problem for problem in await sync.problems()] == [True, True]
    await sync.stop()
    assert (await sync.client.needs_you.get()).items == []
    github.name = name
    await sync.restart()
    await sync.poll()
    assert (len(github.ours(1)), await sync.problems()) == (1, [])


async def test_a_link_that_leaves_the_api_is_not_followed(sync, github):
    github.open_issue("Export")
    github.headers = {"Link": f'<{github.url.replace("127.0.0.1", "localhost")}/repositories/1/issues>; rel="next"'}
    await sync.poll()
    assert len(github.requests) == 1 and "not under `api_url`" in (await sync.problems())[0]


@pytest.mark.parametrize(
    ("token", "scopes", "said"),
    [
        ("", ["admin"], "GITHUB_TOKEN is not set"),
        ("two\nlines", ["admin"], "GITHUB_TOKEN holds characters"),
        (TOKEN, ["sessions:write", "agents:read"], "needs the scopes"),
    ],
)
async def test_a_worker_that_could_not_sync_does_not_start(crew, github, monkeypatch, token, scopes, said):
    await crew.apply(github=github.table())
    monkeypatch.setenv("GITHUB_TOKEN", token)
    key = accepted(await crew.client.keys.create("worker", scopes))
    with pytest.raises(UserError, match=said):
        await run_worker(crew.org.url, key.token, load_team(crew.team_file), crew.data_dir)


async def test_two_real_workers_make_one_card_and_one_comment_and_no_run_gets_the_token(crew, github):
    runner = environment_runner(pass_env=["GITHUB_TOKEN"])
    await crew.apply({"name": "ann", "runner": runner}, github=github.table(assignee="ann", poll=1))
    github.open_issue("Export")
    for _ in range(2):
        await crew.start_worker(GITHUB_TOKEN=TOKEN, COPY=f"https://x:{TOKEN}@github.example")
    (card,) = await eventually(lambda: cards_of(crew.client))
    assert TOKEN not in str(environment_in((await crew.ended(card.id)).result))
    accepted(await crew.client.board.edit(card.id, status="DONE", note="Finished"))
    await eventually(lambda: github.issues[1]["state"] == "closed")
    assert (len(await cards_of(crew.client)), len(github.ours(1))) == (1, 1)


def test_a_worker_without_the_table_does_not_load_githubkit():
    code = "import sys, wakeboard.worker; sys.exit('githubkit' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
