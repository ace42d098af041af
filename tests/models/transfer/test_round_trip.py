import json
from copy import deepcopy
from datetime import timedelta

import pytest

from tests.support.gated import IN_REVIEW, GatedWorld, refusal
from tests.support.transfer import empty_organization, exported, imported, of_kind, signed_in_again
from tests.support.world import BLOCKED, DOING, DONE, World
from wakeboard.models.agents.commands import delete_agent
from wakeboard.models.cards.commands import comment_on_card
from wakeboard.models.cards.queries import list_cards
from wakeboard.models.errors import BadInput, Forbidden
from wakeboard.models.ids import board_of
from wakeboard.models.notes.commands import write_note
from wakeboard.models.privacy.audit import list_audit_log
from wakeboard.models.privacy.erasure import erase_subject
from wakeboard.models.records.gate import Stage
from wakeboard.models.records.note import NoteScope
from wakeboard.models.records.session import SessionStatus, Usage
from wakeboard.models.schedules.commands import create_schedule
from wakeboard.models.sessions.queries import card_sessions, usage_of_cards
from wakeboard.models.stats.queries import board_stats
from wakeboard.models.transfer import exporting, staging
from wakeboard.models.transfer.identity import renaming


@pytest.fixture
async def source(world_database_url, redis_url):
    """A team with one of everything."""
    async with GatedWorld.open(world_database_url, redis_url) as world:
        side = board_of((await world.hire("side", board=True, budget={"tokens": 500})).id)
        first = await world.create("Tab\t\u2028 \\u0000 \U0001f600", board=side, metadata={"a": [1.5, None]}, key="k")
        await world.create("Waits", board=side, blocked_by=[first.id], parent_id=first.id, labels=["x"])
        await world.create("Parked", board=side, status=BLOCKED)
        await comment_on_card(world.store, world.admin, card_id=first.id, body="A walrus")
        await world.hire("gone")
        await world.create("Orphan", assignee="gone")
        await delete_agent(world.store, world.admin, name="gone")
        await world.create("Finished", status=DONE, body="Done")
        await create_schedule(world.store, world.admin, agent="side", cron="0 9 * * *", prompt="Look around")
        world.writer = await world.run("bob", subject="customer-17")
        await write_note(world.store, world.writer, text="The secret plan", tags=["hush"], scope=NoteScope.BOARD)
        await world.end(world.writer, usage={"tokens": 7, "micro_usd": 9})
        world.now += timedelta(days=1)
        await world.set_up()
        world.in_review = await world.submitted()
        world.held, world.holder = await world.claimed("bob")
        world.woken = await world.planned("cy")
        await world.sweep()
        yield world


@pytest.fixture
async def neighbour(source, world_database_url, redis_url):
    async with empty_organization(source, world_database_url, redis_url) as other:
        yield other


def plain(records, world):
    text = json.dumps(records).replace(world.admin.organization_id, "org")
    return json.loads(text)


async def test_a_new_server_gets_everything_with_its_ids(source, database_url, redis_url, monkeypatch):
    records = await exported(source)
    monkeypatch.setattr(exporting, "PAGE", 3)
    assert await exported(source) == records
    assert source.token not in json.dumps(records)
    hashes = [session.token_hash for session in await source.sessions() if session.token_hash]
    assert hashes and not any(each in json.dumps(records) for each in hashes)
    assert all(of_kind(records, kind) for kind in ("event", "comment", "card", "note", "session", "charge", "schedule"))

    async with empty_organization(source, database_url, redis_url) as target:
        tally = await imported(target, records)
        assert (tally.agents, tally.cards, tally.notes, tally.new_ids) == (8, 9, 1, False)
        assert plain(await exported(target), target) == plain(records, source)
        await signed_in_again(target)
        assert await target.events() == await source.events()
        here, there = await target.board(), await source.board()
        assert await board_stats(target.store, here) == await board_stats(source.store, there)
        side = await target.board(of_kind(records, "comment")[0]["board_id"])
        (found,) = (await list_cards(target.store, side, search="walrus")).nodes
        assert (await target.create("Again", board=side.id, key="k")).id == found.id

        # Work goes on, without the runs that were under way.
        assert await target.sessions(status=[SessionStatus.QUEUED, SessionStatus.RUNNING]) == []
        assert (await target.waiting(source.held)).reason == "NO_SESSION"
        await target.move(source.woken, DOING, by=await target.wake(source.woken))
        assert await target.stage(source.in_review) is IN_REVIEW
        await target.passed_by_both(source.in_review)
        await target.check(source.in_review, by=target.admin)
        assert await target.stage(source.in_review) is Stage.DONE
        again = await write_note(
            target.store, await target.run("di"), text="the secret plan.", tags=["hush"], scope=NoteScope.BOARD
        )
        assert not again.created

        assert (await imported(target, records)).already_there == 9


async def test_cards_keep_their_runs_and_cost(source, database_url, redis_url):
    await source.end(source.holder, usage={"tokens": 40, "micro_usd": 50}, result="A secret result")
    records, before = await exported(source), await source.sessions()
    assert "secret result" not in json.dumps(records)
    async with empty_organization(source, database_url, redis_url) as target:
        await imported(target, records)
        assert await usage_of_cards(target.store, [source.held]) == [Usage(40, 50)]
        (run,) = (await card_sessions(target.store, target.admin, source.held)).nodes
        assert (run.id, run.agent, run.status, run.stop_reason) == (
            source.holder.session_id,
            "bob",
            SessionStatus.COMPLETED,
            "end_turn",
        )
        assert any(session.live for session in before)
        assert [(each.id, each.stop_reason, each.usage) for each in await target.sessions()] == [
            (each.id, "exported" if each.live else each.stop_reason, each.usage) for each in before
        ]


async def test_an_agent_with_no_board_keeps_what_it_has_spent(world_database_url, redis_url):
    async with World.open(world_database_url, redis_url) as world:
        async with empty_organization(world, world_database_url, redis_url) as source:
            assert (await source.hire("loner")).seat_id is None
            await source.end(await source.run("loner"), usage={"tokens": 7, "micro_usd": 9})
            records = await exported(source)
        async with empty_organization(world, world_database_url, redis_url) as target:
            await imported(target, records)
            assert [(each["tokens"], each["micro_usd"]) for each in of_kind(await exported(target), "charge")] == [
                (7, 9)
            ]


async def test_erasing_a_subject_reaches_the_notes_that_an_import_brought(source, neighbour):
    assert "customer-17" not in json.dumps(await exported(source, await source.key("agents:read")))
    await imported(neighbour, await exported(source))
    assert await erase_subject(neighbour.store, neighbour.admin, subject="customer-17") == (1, 1, 0, 0)
    left = json.dumps(await exported(neighbour))
    assert "secret plan" not in left and "customer-17" not in left
    assert "secret plan" in json.dumps(await exported(source))


async def test_beside_another_organization_it_gets_new_ids(source, neighbour):
    records = await exported(source)
    assert (await imported(neighbour, records, dry_run=True)).cards == 9
    assert of_kind(await exported(neighbour), "agent") == []
    assert (await imported(neighbour, records)).new_ids
    renamed = json.loads(renaming(neighbour.admin.organization_id)(json.dumps(records)))
    copy = await exported(neighbour)
    assert plain(copy, neighbour) == plain(renamed, source) != plain(records, source)
    assert await exported(source) == records

    for world in (source, neighbour):
        repeat = await imported(world, records)
        assert (repeat.cards, repeat.already_there) == (0, 9)
    await source.create("Newer")
    assert "lacks this board's newest events" in (await refusal(imported(neighbour, await exported(source)))).message
    assert await exported(neighbour) == copy


async def test_writes_during_an_export_leave_it_whole(source, neighbour, monkeypatch):
    monkeypatch.setattr(exporting, "PAGE", 4)
    first = (await list_cards(source.store, await source.board())).nodes[0]
    titles = iter(range(1000))

    async def write():
        await source.edit(first, title=f"Title {next(titles)}")

    records = await exported(source, between_pages=write)
    versions = [card for card in of_kind(records, "card") if card["id"] == first.id]
    await imported(neighbour, records)
    await signed_in_again(neighbour)
    newest = [event for event in await neighbour.events() if event.snapshot and event.snapshot.number == first.number][
        -1
    ]
    card = (await list_cards(neighbour.store, await neighbour.board())).nodes[0]
    assert card.snapshot == newest.snapshot and card.title == versions[-1]["title"] != first.title


async def test_content_and_rights(source, neighbour):
    reader = await source.key("agents:read")
    assert "secret" not in json.dumps(await exported(source, reader)) and "hush" not in str(
        await exported(source, reader)
    )
    assert (await list_audit_log(source.store, source.admin)).nodes == []
    records = await exported(source, await source.key("agents:read", "content:read"))
    assert of_kind(records, "note")[0]["text"] == "The secret plan"
    assert [entry.detail for entry in (await list_audit_log(source.store, source.admin)).nodes] == ["1 exported"]
    with pytest.raises(Forbidden):
        await exported(source, source.holder)
    with pytest.raises(Forbidden):
        await imported(neighbour, records, await neighbour.key("agents:write"))
    with pytest.MonkeyPatch.context() as patch, pytest.raises(BadInput):
        patch.setattr(exporting, "PAGE", 1)
        cursor = (await exporting.export_page(source.store, source.admin)).cursor
        await exporting.export_page(neighbour.store, neighbour.admin, after=cursor)


async def test_a_damaged_export_changes_nothing(source, neighbour, monkeypatch):
    monkeypatch.setattr(staging, "BATCH", 1)
    records = await exported(source)

    def place(kind, **fields):
        return next(n for n, each in enumerate(records) if kind in each and fields.items() <= each[kind].items())

    waits, elsewhere = place("card", title="Waits"), source.held.id
    first = place("card", id=records[waits]["card"]["parent_id"])
    loop = [records[waits]["card"]["id"]]
    damages = [
        (waits, {"title": "x" * 201}, "Shorten it"),
        (waits, {"title": "a\0"}, "NUL"),
        (waits, {"status": "LATER"}, "not a record"),
        (waits, {"created_at": "2030-01-01T00:00:00"}, "time zone"),
        (waits, {"parent_id": elsewhere}, "on that board"),
        (waits, {"priority": 2**40}, "cannot be stored"),
        (waits, {"id": "crd_x"}, "not a crd_ id"),
        (place("comment"), {"card_id": elsewhere}, "on that board"),
        (place("event", number=2), {"at": "2001-01-01T00:00:00Z"}, "older than"),
        (place("board", opened=True), {"last_event": 900}, "900 events"),
        (place("session"), {"agent_id": "agt_" + "0" * 26}, "agent is not in the file"),
        (place("session"), {"status": "RUNNING"}, "has ended"),
        (place("session"), {"token_hash": "chosen"}, "no token"),
        (place("session"), {"tokens": -1}, "tokens"),
        (place("schedule"), {"cron": "often"}, "cron"),
        (min(first, waits), None, "wait on itself"),
    ]
    for index, change, cause in damages:
        damaged = deepcopy(records)
        if change is None:
            damaged[first]["card"].update(blockers=loop, blocked_by=loop)
        else:
            next(iter(damaged[index].values())).update(change)
        message = (await refusal(imported(neighbour, damaged))).message
        assert message.startswith(f"Line {index + 1}: ") and cause in message, message
    assert "cut short" in (await refusal(imported(neighbour, records[:-1]))).message
    for missing in (place("event", number=2), place("comment"), place("card"), place("agent")):
        assert "Line " in (await refusal(imported(neighbour, records[:missing] + records[missing + 1 :]))).message
    assert len(await exported(neighbour)) == 2

    await neighbour.hire("ANN")
    assert "already an agent named ann" in (await refusal(imported(neighbour, records))).message
    assert await neighbour.sessions(status=[SessionStatus.QUEUED]) == []
