"""Replies and questions on a real database. tests/rules/test_reply_rules.py has the cases of a plain card."""

import json
from contextlib import aclosing

import pytest

from tests.support.gated import BLOCKED, IN_REVIEW, PLANNED, refusal
from tests.support.transfer import empty_organization, exported, imported, of_kind, signed_in_again
from tests.support.world import DOING, DONE, TODO
from wakeboard.models.agents.commands import delete_agent, update_agent
from wakeboard.models.briefings.layout import MOST_CHARACTERS
from wakeboard.models.briefings.queries import briefing_of
from wakeboard.models.cards.queries import find_card, list_cards
from wakeboard.models.feed.loading import LOADED_AT_ONCE
from wakeboard.models.landing import commands as landing
from wakeboard.models.privacy.erasure import erase_subject
from wakeboard.models.records.session import SessionStatus, WakeReason
from wakeboard.models.redaction.commands import redact
from wakeboard.models.replies import commands
from wakeboard.models.replies.queries import briefed_reply_ids, follow_replies
from wakeboard.models.schedules.commands import create_schedule, fire_schedule


def reply(world, card, body="Use the other port"):
    return commands.reply_to_card(world.store, world.admin, card_id=card.id, body=body)


def ask(world, card, run, question="Which port?", options=("80", "443")):
    return commands.ask_person(world.store, run, card_id=card.id, question=question, options=options)


async def briefing(world, run):
    return await briefing_of(world.store, run, await world.session(run.id))


async def at_work(world):
    card = await world.create(assignee="ann")
    run = await world.wake(card)
    return await world.move(card, DOING, by=run), run


async def test_a_submission_is_refused_once(gated):
    card, run = await gated.claimed()
    await reply(gated, card)
    assert "> Use the other port" in (await refusal(gated.submit(card, run))).message
    assert (await gated.gate(card)).revision == 0
    assert (await gated.submit(card, run)).stage is IN_REVIEW


async def test_a_reply_takes_a_card_out_of_review_and_stops_its_reviewers(gated):
    card = await gated.submitted()
    reviewers = await gated.reviewers(card)
    await reply(gated, card)
    gate = await gated.gate(card)
    assert (gate.stage, gate.retries, gate.submitted_at) == (PLANNED, 0, None)
    assert {(await gated.session(each.id)).status for each in reviewers} == {SessionStatus.CANCELLED}
    assert "asked for changes" in await briefing(gated, await gated.wake(card))


async def test_a_reopened_gated_card_has_time_again_and_needs_a_new_review(gated):
    card = await gated.submitted(deadline_seconds=60)
    await gated.check(card)
    assert (await gated.passed_by_both(card)).status is DONE
    await gated.sweep(hours=1)
    await reply(gated, card)
    run = await gated.wake(card)
    await gated.move(card, DOING, by=run)
    assert (await refusal(gated.submit(card, run))).code == "unread_reply"
    gate = (await gated.submit(card, run)).gate
    assert (gate.stage, gate.revision, gate.reviews, gate.tests_passed) == (IN_REVIEW, 2, (), None)
    counts = (await gated.board()).gating.counts
    assert (counts.in_review, counts.done) == (1, 0)


async def test_a_gated_question_outlasts_the_deadline_and_is_no_agents_to_dismiss(gated):
    card, run = await gated.claimed(deadline_seconds=60)
    assert (await ask(gated, card, run)).stage is BLOCKED
    await gated.end(run)
    await gated.sweep(days=1)
    assert (await gated.waiting(card)).reason == "ANSWER"
    assert (await refusal(gated.move(card, TODO, by=await gated.run("lead")))).code == "illegal_move"
    await reply(gated, card, "443")
    text = await briefing(gated, run := await gated.wake(card))
    assert text.index("> Which port?") < text.index("answered the question, at") < text.index("\n> 443")
    await gated.move(card, DOING, by=run)


@pytest.mark.parametrize("is_reserved", [False, True])
async def test_a_reply_keeps_a_card_from_landing_or_reopens_it_afterwards(world, is_reserved):
    card, run = await at_work(world)
    gateway, about = (world.store, world.admin), {"card_id": card.id, "session_id": run.id}
    await landing.open_change(*gateway, **about, branch="work", queue="q")
    await world.move(card, DONE, "Finished", by=run)
    await landing.report_change(*gateway, **about, base="0" * 40, head="1" * 40, files=[{"path": "a"}], patch="+")
    await world.end(run)
    await landing.claim_queue(*gateway, queue="q", holder="one")
    stack = {"queue": "q", "hand_ins": [{"card_id": card.id, "head": "1" * 40, "commit": "2" * 40}]}
    if is_reserved:
        await landing.reserve_changes(*gateway, holder="one", **stack)
        await reply(world, card)
        assert (await world.waiting(card)).reason == "LANDING"
        await landing.land_changes(*gateway, **stack)
    else:
        await reply(world, card)
        assert (await refusal(landing.reserve_changes(*gateway, holder="one", **stack))).code == "stale_change"
    assert (await world.card(card)).change.landed_as == ("2" * 40 if is_reserved else None)
    text = await briefing(world, await world.wake(card))
    assert "asked for changes" in text and "> Use the other port" in text


async def test_the_briefing_holds_whole_replies_and_leaves_the_rest_to_the_subscription(world):
    card = await world.create(assignee="ann", body="x\n" * 10_000)
    short, long = await reply(world, card, "y" * 7_000), await reply(world, card, "z" * 7_000)
    run = await world.wake(card)
    late = await reply(world, card, "Too late for it")
    text = await briefing(world, run)
    assert await briefed_reply_ids(world.store, await world.session(run.id)) == (short.id,)
    assert (text.count(short.body), "zzz" in text, late.body in text) == (1, False, False)
    assert "not shown here: 2" in text and len(text) <= MOST_CHARACTERS

    await commands.mark_replies_delivered(world.store, run, session_id=run.id, reply_ids=[short.id])
    async with aclosing(follow_replies(world.store, world.admin, ["Ann"])) as pending:
        assert [(await anext(pending)).comment.id for _ in range(2)] == [long.id, late.id]
        newest = await reply(world, card)
        assert await anext(pending) == (run.id, newest)


async def test_an_agent_that_may_not_read_the_board_still_gets_its_reply(world):
    await update_agent(world.store, world.admin, name="ann", tools=["board_write"])
    card = await world.create(assignee="ann")
    await reply(world, card)
    run = await world.wake(card)
    assert not await briefed_reply_ids(world.store, await world.session(run.id))
    assert "> Use the other port" in (await refusal(world.move(card, DONE, "Finished", by=run))).message


async def test_a_done_card_whose_agent_has_left_is_reopened_for_a_new_one(world):
    card = await world.create(assignee="ann", status=DONE, body="Finished")
    await delete_agent(world.store, world.admin, name="ann")
    await reply(world, card)
    assert (await world.waiting(card)).reason == "UNASSIGNED"


async def test_a_standing_card_keeps_its_question_and_runs_as_soon_as_it_is_answered(world):
    schedule = await create_schedule(world.store, world.admin, agent="ann", cron="0 9 * * *", prompt="Tidy up")
    card = await find_card(world.store, world.admin, schedule.card_id)
    run = await world.start((await fire_schedule(world.store, world.admin, schedule_id=schedule.id)).last_session_id)
    await ask(world, card, run)
    await world.end(run)
    assert "answer" in (await fire_schedule(world.store, world.admin, schedule_id=schedule.id)).skipped_because

    await reply(world, card, "443")
    await world.sweep()
    run = await world.start((await world.card(card)).session_id)
    assert (await world.session(run.id)).wake_reason is WakeReason.ANSWER
    assert "\n> 443" in await briefing(world, run)
    await world.end(run)
    await world.sweep()
    assert (await world.waiting(card)).reason == "PARKED"


async def test_an_export_keeps_questions_and_which_replies_were_delivered(world, world_database_url, redis_url):
    card, run = await at_work(world)
    await reply(world, card, "Delivered")
    await refusal(ask(world, card, run))
    await ask(world, card, run)
    await world.end(run)
    await reply(world, await world.create("Other", assignee="bob"), "Not yet")

    async with empty_organization(world, world_database_url, redis_url) as other:
        await imported(other, await exported(world))
        await signed_in_again(other)
        unread, asked = (await list_cards(other.store, await other.board())).nodes
        first, question = await other.comments(asked)
        assert (first.is_reply, first.delivered_at) == (True, world.now)
        assert (asked.question.options, asked.question.comment_id) == (("80", "443"), question.id)
        assert (await other.waiting(asked)).reason == "ANSWER"
        assert "replied, at 2030-01-15 12:00 UTC:\n> Not yet" in await briefing(other, await other.wake(unread))


async def test_an_import_cannot_pass_another_cards_comment_off_as_a_reply(world, world_database_url, redis_url):
    await world.create(assignee="ann")
    elsewhere = await reply(world, await world.create(), "Not for ann")
    records = await exported(world)
    of_kind(records, "card")[0]["replies"] = {"unread_ids": [elsewhere.id]}
    async with empty_organization(world, world_database_url, redis_url) as other:
        await imported(other, records)
        await signed_in_again(other)
        card, _ = (await list_cards(other.store, await other.board())).nodes
        assert card.assignee and card.unread_reply_ids
        run = await other.wake(card)
        assert "Not for ann" not in await briefing(other, run)
        assert (await other.move(card, DONE, "Finished", by=run)).status is DONE


async def test_erasing_a_run_does_not_lose_the_reply_that_it_had_yet_to_get(world):
    run = await world.run("ann", subject="customer-17")
    card = await world.create(status=DOING, by=run)
    await reply(world, card)
    await erase_subject(world.store, world.admin, subject="customer-17")
    await world.acknowledge(run)
    assert "> Use the other port" in await briefing(world, await world.wake(card))


async def test_redaction_reaches_a_question_its_options_and_an_unread_reply(world):
    card, run = await at_work(world)
    await ask(world, card, run, "Is it hunter2-secret?", ["hunter2-secret", "No"])
    await reply(world, other := await world.create(assignee="bob"), "It is hunter2-secret")
    await redact(world.store, world.admin, text="hunter2-secret")
    assert "hunter2" not in json.dumps(await exported(world))
    assert (await world.card(card)).question.options == ("[redacted]", "No")
    assert "> It is [redacted]" in await briefing(world, await world.wake(other))


@pytest.mark.parametrize("options", [[" "], ["x" * 201], list("abcdefghijk")])
async def test_bad_options_are_refused(world, options):
    card, run = await at_work(world)
    assert (await refusal(ask(world, card, run, options=options))).field == "options"


async def test_more_replies_than_are_loaded_at_once_all_come_in_order(world):
    card, _ = await at_work(world)
    sent = [(await reply(world, card, f"Number {number}")).id for number in range(LOADED_AT_ONCE + 2)]
    async with aclosing(follow_replies(world.store, world.admin, ["ann"])) as pending:
        assert [(await anext(pending)).comment.id for _ in sent] == sent
        newest = await reply(world, card)
        assert (await anext(pending)).comment == newest
