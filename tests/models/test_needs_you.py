"""Needs you and the report on a real database. The rule's many cases are in tests/rules/test_needs_you_rule.py."""

import asyncio
from contextlib import aclosing
from datetime import timedelta

import pytest

from benchmarks.harness.storage import copy_rows
from tests.support.world import BLOCKED, DONE, TODO, World
from wakeboard.models.agents.commands import update_agent
from wakeboard.models.board_settings.commands import configure_board
from wakeboard.models.errors import BadInput
from wakeboard.models.needs_you.items import NeedAction, NeedKind
from wakeboard.models.needs_you.lookups import MOST_ITEMS
from wakeboard.models.needs_you.queries import follow_needs, read_needs
from wakeboard.models.needs_you.rule import needs_you
from wakeboard.models.records.session import Usage, WakeReason
from wakeboard.models.replies.commands import ask_person
from wakeboard.models.reports import queries as reports
from wakeboard.models.sessions import commands as sessions
from wakeboard.models.storage.changes import NotLoaded
from wakeboard.models.storage.query import load
from wakeboard.models.storage.reader import ON_INDEXES


async def needs(world, **later):
    await world.sweep(**later)
    return (await read_needs(world.store, world.admin)).items


async def stranded(world, **later):
    return [need.agent for need in await needs(world, **later) if need.kind is NeedKind.NO_WORKER]


async def test_a_parked_card_names_its_run_and_keeps_its_id_until_it_runs_again(world):
    card = await world.create(assignee="ann")
    run = await world.wake(card)
    await world.end(run, "exit_1")
    (need,) = await needs(world)
    assert (need.kind, need.card_id, need.session_id) == (NeedKind.PARKED, card.id, run.id)
    assert "exit_1" in need.message and need.actions[0] is NeedAction.RETRY
    await world.edit(card, title="Renamed")
    assert [each.id for each in await needs(world)] == [need.id]
    await world.assign(card, "ann")
    await world.end(await world.wake(card), "exit_1")
    assert [each.id != need.id for each in await needs(world)] == [True]


async def test_a_logged_out_agent_is_one_item_and_a_usage_limit_is_none(world):
    for name, reason in (("ann", "not_logged_in"), ("bob", "rate_limited")):
        first, *_ = [await world.create(assignee=name) for _ in range(3)]
        await world.end(await world.wake(first), reason)
    (need,) = await needs(world)
    assert (need.kind, need.agent, need.actions) == (NeedKind.CANNOT_WORK, "ann", (NeedAction.RESUME_AGENT,))
    assert "Log in" in need.message


async def test_a_spent_budget_is_one_item_and_only_while_it_holds_work_back(world):
    card = await world.create(assignee="ann")
    await world.move(card, BLOCKED)
    await update_agent(world.store, world.admin, name="ann", budget={"tokens": 0})
    (need,) = await needs(world)
    assert need.kind is NeedKind.PARKED and NeedAction.RETRY not in need.actions
    await world.move(card, TODO)
    await world.create(assignee="ann")
    assert [(each.kind, each.card_id) for each in await needs(world)] == [(NeedKind.OVER_BUDGET, card.id)]


async def test_a_queued_run_counts_once_it_is_late_and_is_not_waiting_for_a_slot(world):
    await world.hire("cy")
    busy = await world.run("cy")
    await world.create(assignee="ann")
    assert await stranded(world) == []
    assert await stranded(world, seconds=20) == []
    later = await world.run("bob")
    assert await stranded(world) == ["ann"]
    await world.end(later)
    assert await stranded(world) == ["ann"]
    await world.end(busy)
    assert await stranded(world) == ["ann"]


async def test_a_run_that_waits_for_a_cancelled_one_to_stop_is_not_said_to_lack_a_worker(world):
    card = await world.create(assignee="ann")
    run = await world.wake(card)
    await sessions.cancel_session(world.store, world.admin, session_id=run.id)
    await world.move(card, TODO)
    await world.sweep()
    assert "ann" not in await stranded(world, seconds=20)
    await world.acknowledge(run)
    assert "ann" in await stranded(world)


async def test_a_digest_counts_only_for_an_owner_that_has_ever_been_run(world):
    await world.move(await world.create(), DONE, "It works")
    await world.sweep(minutes=1)
    assert [each.agent for each in await world.sessions()] == ["lead"]
    assert await stranded(world, minutes=1) == []
    await world.end(await world.run("lead"))
    assert await stranded(world) == ["lead"]


async def test_an_unassigned_blocker_is_listed_once_the_run_that_made_it_has_ended(world):
    await world.create("Nobody waits for this")
    lead = await world.run("lead")
    blocker = await world.create("First", by=lead)
    await world.create("Second", by=lead, assignee="ann", blocked_by=[blocker.id])
    assert await needs(world) == []
    await world.end(lead)
    assert [(each.kind, each.card_id) for each in await needs(world)] == [(NeedKind.UNASSIGNED, blocker.id)]


async def test_many_parked_cards_do_not_hide_an_older_question(world):
    asking = await world.create(assignee="ann")
    await ask_person(world.store, world.admin, card_id=asking.id, question="Which?")
    cards = await asyncio.gather(*[world.create() for _ in range(MOST_ITEMS + 5)])
    await asyncio.gather(*[world.move(card, BLOCKED) for card in cards])
    found = await read_needs(world.store, world.admin)
    assert (found.count, found.has_more, found.items[0].card_id) == (MOST_ITEMS, True, asking.id)


async def test_the_subscription_follows_writes_and_the_passing_of_time(world):
    async with aclosing(follow_needs(world.store, world.admin)) as lists:
        assert (await anext(lists)).items == []
        card = await world.create(assignee="ann")
        await world.move(card, BLOCKED)
        assert [each.kind for each in (await anext(lists)).items] == [NeedKind.PARKED]
        await world.move(card, TODO)
        assert (await anext(lists)).items == []
        await world.sweep()
        world.now += timedelta(seconds=20)
        assert "ann" in [each.agent for each in (await anext(lists)).items if each.kind is NeedKind.NO_WORKER]


async def test_the_report_counts_what_ended_in_its_period(world):
    async def finish(card, tokens):
        run = await world.wake(card)
        await world.move(card, DONE, "It works", by=run)
        await world.end(run, usage={"tokens": tokens, "micro_usd": 10 * tokens})

    await finish(await world.create("Yesterday's", assignee="ann"), 1_000)
    await world.sweep(hours=13)
    limited = await world.create("Limited", assignee="ann")
    await world.end(await world.wake(limited), "rate_limited", usage={"tokens": 1})
    await world.sweep(minutes=1)
    await finish(limited, 20)
    await world.sweep(minutes=1)
    await finish(await world.create("Plain", assignee="bob"), 300)
    await world.cancel(await world.create())
    going_on = await world.run("bob")
    await sessions.heartbeat(world.store, world.admin, session_id=going_on.id, usage={"tokens": 7})
    await world.sweep(seconds=1)

    report = await reports.read_report(world.store, world.admin)
    assert (report.completed, report.landed, report.cancelled) == (2, 0, 1)
    assert (report.runs, report.failed_runs, report.recovered) == (3, 1, 1)
    assert (report.usage, report.usage_under_way) == (Usage(321, 3_200), Usage(7, 0))
    assert [card.title for card in await reports.completed_cards(world.store, report, None)] == ["Plain", "Limited"]
    by_agent = await reports.spend_by_agent(world.store, report, None)
    assert [(each.agent, each.runs, each.usage.tokens) for each in by_agent] == [("bob", 1, 300), ("ann", 2, 21)]
    (recovered,) = await reports.recovered_runs(world.store, report, None)
    assert (recovered.title, recovered.reason) == ("Limited", WakeReason.COOLDOWN)
    assert (await reports.read_report(world.store, world.admin, until=report.since)).usage.tokens == 1_000


@pytest.mark.parametrize("days", [-1, 367])
async def test_a_report_on_a_period_that_cannot_be_is_refused(world, days):
    with pytest.raises(BadInput):
        await reports.read_report(world.store, world.admin, since=world.now - timedelta(days=days))


async def test_the_list_reads_no_more_rows_on_a_large_board(database_url, redis_url):
    async def rows_read():
        """Statistics of the open transaction are exact at once."""
        uow = world.store.begin(world.now, set())
        counted = "SELECT sum(pg_stat_get_xact_tuples_returned(oid)) FROM pg_class WHERE relname ~ '^(cards|sessions)'"
        async with world.store.database.connection() as sql, sql.transaction():
            await sql.execute(ON_INDEXES)
            before = await sql.fetchval(counted)
            while True:
                try:
                    return needs_you(uow, world.admin.organization_id).count, await sql.fetchval(counted) - before
                except NotLoaded as missing:
                    uow.learn(await load(sql, set(missing.queries)))

    async with World.open(database_url, redis_url) as world:
        parked = await world.create(assignee="bob")
        run = await world.wake(parked)
        await world.end(run, "exit_1")
        await configure_board(world.store, world.admin, paused=True)
        await world.create(assignee="ann", blocked_by=[(await world.create()).id])
        others = [
            await world.create(status=DONE, body="Done"),
            await world.create(assignee="ann"),
            await world.create(),
        ]
        await world.create()  # The copies are not counted on the board, which must have more unassigned than blocked.
        count, small = await rows_read()
        async with world.store.database.connection() as sql:
            for place, card in enumerate(others, 1):
                copies = {"id": "'crd_' || left(md5(id || n), 26)", "number": f"{place * 1_000_000} + n"}
                await copy_rows(sql, "cards", f"id = '{card.id}'", 1_000, copies)
            later_runs = {"id": "id || n", "token_hash": "NULL", "card_id": "'crd_' || left(md5(id || n), 26)"}
            await copy_rows(sql, "sessions", f"id = '{run.id}'", 1_000, later_runs)
            await sql.execute("ANALYZE")
        assert count == 3 and small > 0
        large = await rows_read()
        assert large[0] == count and large[1] <= small
