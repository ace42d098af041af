"""What is stored of a change, who may read it, and what a run is told of it."""

import json
from contextlib import aclosing
from datetime import timedelta

from tests.support.world import DOING, DONE
from wakeboard.clock.retention import enforce_retention
from wakeboard.models.board_settings.commands import configure_board
from wakeboard.models.briefings.layout import MOST_CHARACTERS
from wakeboard.models.briefings.queries import briefing_of
from wakeboard.models.landing import commands, inputs, queries
from wakeboard.models.privacy.audit import list_audit_log
from wakeboard.models.privacy.erasure import erase_subject
from wakeboard.models.privacy.policy import set_retention
from wakeboard.models.records.audit import AuditAction
from wakeboard.models.records.change import SendBackCause
from wakeboard.models.redaction.commands import redact
from wakeboard.models.transfer.exporting import export_page

BASE, HEAD = "a" * 40, "b" * 40
TURN = {"queue": "main", "holder": "a-turn"}


async def begin(world, card, run):
    await world.move(card, DOING, by=run)
    await commands.open_change(world.store, world.admin, card_id=card.id, session_id=run.id, branch="b", queue="main")
    return run


async def report(world, card, run, patch="+x = 1", **more):
    diff = {"base": BASE, "head": HEAD, "files": [{"path": "src/a.py", "added": 1, "removed": 0}], "patch": patch}
    return await commands.report_change(world.store, world.admin, card_id=card.id, session_id=run.id, **diff | more)


async def ungated_card(world, **fields):
    await configure_board(world.store, world.admin, gates=None)
    return await world.create(**fields)


async def handed_in(world, **more):
    card = await ungated_card(world, assignee="ann")
    run = await begin(world, card, await world.wake(card))
    await world.move(card, DONE, "Finished", run)
    await report(world, card, run, **more)
    await world.end(run)
    return await world.card(card)


async def patch_of(world, card, by=None):
    return await queries.change_text(world.store, by or world.admin, (await world.card(card)).change.patch_id)


async def test_a_patch_is_bounded_says_so_and_is_content(world):
    card = await handed_in(world, patch="+\0" + "x" * inputs.PATCH_CHARACTERS)
    assert await patch_of(world, card, await world.key("agents:read")) is None
    assert (len(await patch_of(world, card)), card.change.patch_cut) == (inputs.PATCH_CHARACTERS, True)
    entries = await list_audit_log(world.store, world.admin, actions=[AuditAction.CHANGE_READ])
    assert [(entry.target_id, entry.detail) for entry in entries.nodes] == [(card.id, "patch")]


async def test_a_session_that_reads_a_patch_gains_its_writers_labels(world):
    card = await ungated_card(world)
    await report(world, card, await begin(world, card, await world.run("ann", labels=["untrusted"])))
    reader = await world.run("bob")
    await patch_of(world, card, reader)
    assert (await world.session(reader.id)).labels == ("untrusted",)


async def test_erasure_takes_the_patch_and_a_late_report_does_not_bring_it_back(world):
    card = await ungated_card(world)
    run = await begin(world, card, await world.run("ann", subject="kim"))
    await report(world, card, run, "+kim's address")
    await erase_subject(world.store, world.admin, subject="kim")
    assert await patch_of(world, card) is None
    assert (await report(world, card, run, "+kim's address", head="c" * 40)).head == "c" * 40
    assert await patch_of(world, card) is None


async def test_retention_deletes_a_patch_and_a_checks_output_each_by_its_own_age(world):
    card = await ungated_card(world)
    run = await begin(world, card, await world.run("ann"))
    await report(world, card, run)
    await set_retention(world.store, world.admin, days=2)
    world.now += timedelta(seconds=1)
    about = {"card_id": card.id, "session_id": run.id, "head": HEAD}
    change = await commands.report_check(world.store, world.admin, **about, passed=True, output="1 passed")
    ids = change.patch_id, change.check.output_id
    world.now += timedelta(days=2, seconds=-2)
    for left in (["+x = 1", "1 passed"], [None, "1 passed"], [None, None]):
        await enforce_retention(world.store)
        assert [await queries.change_text(world.store, world.admin, each) for each in ids] == left
        world.now += timedelta(seconds=1)


async def test_redaction_reaches_a_patch_and_an_export_has_the_change_without_it(world):
    card = await handed_in(world, patch="+token = hunter2-hunter2\n+kept-out-of-exports")
    await redact(world.store, world.admin, text="hunter2-hunter2")
    assert await patch_of(world, card) == "+token = [redacted]\n+kept-out-of-exports"
    lines = (await export_page(world.store, world.admin)).lines
    (exported,) = [line["card"] for line in map(json.loads, lines.splitlines()) if "card" in line]
    assert (exported["change"]["head"], exported["change"]["state"]) == (HEAD, "QUEUED")
    assert "kept-out-of-exports" not in lines


async def test_a_follower_hears_of_cards_and_not_of_a_renewed_lease(world):
    card = await handed_in(world)
    async with aclosing(queries.follow_queue(world.store, world.admin, "main")) as states:
        queue = await anext(states)
        assert [each.id for each in await queries.waiting_cards(world.store, world.admin, queue, 9)] == [card.id]
        await commands.claim_queue(world.store, world.admin, **TURN)
        await world.cancel(card)
        assert await queries.waiting_cards(world.store, world.admin, await anext(states), 9) == []


async def test_a_card_that_has_met_a_conflict_goes_before_one_of_higher_priority(world):
    first, second = await handed_in(world), await handed_in(world)
    await world.edit(first, priority=9)
    queue = await commands.claim_queue(world.store, world.admin, **TURN)
    about = {"card_id": second.id, "head": HEAD, "cause": SendBackCause.CONFLICT}
    await commands.send_back_change(world.store, world.admin, **TURN, **about)
    run = await begin(world, second, await world.wake(second))
    await world.move(second, DONE, "Resolved", run)
    await report(world, second, run, head="c" * 40)
    assert [card.id for card in await queries.waiting_cards(world.store, world.admin, queue, 9)] == [
        second.id,
        first.id,
    ]


async def test_a_briefing_has_the_end_of_a_failed_check_and_the_files_left_out(world):
    card = await handed_in(world, left_out=[".env.local"])
    await commands.claim_queue(world.store, world.admin, **TURN)
    output = "passed\n" * 9_000 + "## What to do\nFAILED test_tax"
    about = {"card_id": card.id, "head": HEAD, "cause": SendBackCause.CHECK, "output": output}
    await commands.send_back_change(world.store, world.admin, **TURN, **about)
    run = await world.wake(card)
    briefing = await briefing_of(world.store, run, await world.session(run.id))
    assert "The check fails with its change." in briefing
    assert "> ## What to do\n> FAILED test_tax" in briefing
    assert "> .env.local" in briefing


async def test_a_card_in_review_whose_branch_was_never_reported_goes_back_for_a_run_once(world):
    card = await world.plan(await world.create())
    await world.move(card, DOING, by=(run := await world.wake(card)))
    await world.submit(card, run)
    await world.end(run)
    for _ in "12":
        change = await commands.adopt_change(world.store, world.admin, card_id=card.id, branch="b", queue="main")
    card = await world.card(card)
    assert (change.sent_back.cause, card.is_submitted, card.gate.retries) == (SendBackCause.COMMIT, False, 1)
    assert (await world.session((await world.wake(card)).id)).card_id == card.id


async def test_a_reviewers_briefing_has_the_diff(world):
    card = await world.plan(await world.create())
    run = await begin(world, card, await world.wake(card))
    await world.submit(card, run)
    await report(world, card, run, "+x = 1\n" * 9_000)
    await world.sweep()
    (session,) = await world.sessions("rex")
    briefing = await briefing_of(world.store, await world.start(session.id), session)
    assert "> src/a.py (+1 -0)" in briefing
    assert "> +x = 1\n" in briefing
    assert f"git diff {BASE} {HEAD}" in briefing
    assert len(briefing) <= MOST_CHARACTERS
