import asyncio
from contextlib import aclosing
from datetime import timedelta

import pytest

from tests.support.trees import grow_tree, start_asking
from wakeboard.clock.questions import close_lapsed_questions
from wakeboard.models import refusals as no
from wakeboard.models.agents.commands import update_agent
from wakeboard.models.errors import Forbidden
from wakeboard.models.questions.commands import answer_question, ask_colleague, decline_question
from wakeboard.models.questions.queries import follow_questions, questions_of
from wakeboard.models.records.question import QuestionStatus
from wakeboard.models.records.session import Usage
from wakeboard.models.sessions.commands import create_session, heartbeat


async def configure(world, name, **fields):
    await update_agent(world.store, world.admin, name=name, **fields)


async def refusal(world, asker, to):
    with pytest.raises(no.Refusal) as refused:
        await ask_colleague(world.store, asker, to=to, question="Why?")
    return refused.value


async def exchange(world, asker, to, **answering):
    waiting, question = await start_asking(world, asker, to)
    await answer_question(world.store, world.admin, question_id=question.id, answer="Because.", **answering)
    return await waiting


async def test_parent_sibling_and_child_are_colleagues_by_name_or_id(world):
    lead, ann, bob = await grow_tree(world)
    for asker, to, colleague in [(ann, " LEAD ", lead), (ann, bob.id, bob), (lead, "ann", ann)]:
        answered = await exchange(world, asker, to)
        assert (answered.answer, answered.to_session_id) == ("Because.", colleague.id)
    assert len((await questions_of(world.store, await world.session(ann.id))).nodes) == 3


async def test_nobody_else_is_a_colleague(world):
    await world.hire("cub")
    await configure(world, "ann", roster=["cub"])
    lead, ann, bob = await grow_tree(world)
    cub, stranger = await world.run("cub", parent_id=ann.id), await world.run("cub")
    await world.end(bob)
    await create_session(world.store, lead, agent="bob", message="Still queued")
    for asker, to in [(cub, "lead"), (lead, cub.id), (ann, stranger.id), (ann, "bob"), (ann, "ann"), (lead, "cub")]:
        assert isinstance(await refusal(world, asker, to), no.NoSuchColleague)
    assert f"ann ({ann.id})" in (await refusal(world, lead, "nobody")).message


async def test_crew_needs_both_agents_and_one_board(world):
    await world.hire("apart", board=True, colleagues={"crew": True})
    ann, _, _ = await world.run("ann"), await world.run("bob"), await world.run("apart")
    await configure(world, "bob", colleagues={"crew": True})
    assert isinstance(await refusal(world, ann, "bob"), no.NoSuchColleague)
    await configure(world, "ann", colleagues={"crew": True})
    assert (await exchange(world, ann, "bob")).to_agent == "bob"
    await configure(world, "bob", colleagues={"crew": False})
    for to in ("bob", "apart"):
        assert isinstance(await refusal(world, ann, to), no.NoSuchColleague)


async def test_refusals_before_anything_is_asked(world):
    lead, ann, bob = await grow_tree(world)
    twin = await world.run("bob", parent_id=lead.id, shadow=True)
    assert (await refusal(world, ann, "bob")).session_ids == [bob.id, twin.id]
    assert isinstance(await refusal(world, ann, twin.id), no.DoesNotAnswer)
    assert isinstance(await refusal(world, world.admin, "bob"), no.NotAllowed)
    await configure(world, "lead", colleagues={"answer": False})
    assert isinstance(await refusal(world, ann, "lead"), no.DoesNotAnswer)
    await configure(world, "ann", colleagues={"ask": ["Bob"], "max_questions": 1})
    for to in ("lead", lead.id):
        assert isinstance(await refusal(world, ann, to), no.MayNotAsk)
    await exchange(world, ann, bob.id)
    assert isinstance(await refusal(world, ann, bob.id), no.QuestionLimit)


async def test_each_way_that_a_wait_ends_without_an_answer(world):
    lead, ann, bob = await grow_tree(world)
    waiting, question = await start_asking(world, ann, "bob")
    await decline_question(world.store, bob, question_id=question.id, reason="No model")
    with pytest.raises(no.DoesNotAnswer, match="No model"):
        await waiting

    waiting, question = await start_asking(world, ann, "bob")
    world.now += timedelta(minutes=5)
    await close_lapsed_questions(world.store)
    with pytest.raises(no.NoAnswer, match="0:05:00"):
        await waiting

    for to, ending, expected in [("bob", bob, no.ColleagueEnded), ("lead", ann, no.SessionEnded)]:
        waiting, _ = await start_asking(world, ann, to)
        await world.end(ending)
        with pytest.raises(expected):
            await waiting
    (asked,) = (await questions_of(world.store, await world.session(lead.id))).nodes
    assert asked.status is QuestionStatus.ASKER_ENDED


async def test_four_are_out_at_once_and_the_rest_wait_their_turn(world):
    _, ann, bob = await grow_tree(world)
    waits = [(await start_asking(world, ann, "bob", f"Q{n}"))[0] for n in range(4)]
    waits += [asyncio.create_task(ask_colleague(world.store, ann, to="bob", question=f"Q{n}")) for n in (4, 5)]
    async with asyncio.timeout(30), aclosing(follow_questions(world.store, world.admin, None)) as heard:
        while len((await questions_of(world.store, await world.session(bob.id))).nodes) < 6:
            pass
        out = [await anext(heard) for _ in range(4)]
        # Asked last, so it would come after the fifth if that had been let out.
        waits.append(asyncio.create_task(ask_colleague(world.store, ann, to="lead", question="Other")))
        other = await anext(heard)
        assert other.text == "Other"
        await answer_question(world.store, world.admin, question_id=other.id, answer="Other")
        for n in range(6):
            await answer_question(world.store, bob, question_id=out[n].id, answer=out[n].text)
            if n < 2:
                out.append(await anext(heard))
    assert [each.answer for each in await asyncio.gather(*waits)] == [*(f"Q{n}" for n in range(6)), "Other"]


async def test_the_asker_pays_once_and_on_top_of_its_own_totals(world):
    await configure(world, "ann", budget={"tokens": 1000})
    _, ann, bob = await grow_tree(world)
    await heartbeat(world.store, ann, session_id=ann.id, usage={"tokens": 100})
    usage = {"tokens": 300, "micro_usd": 7}
    answered = await exchange(world, ann, "bob", usage=usage)
    await answer_question(world.store, bob, question_id=answered.id, answer="Because.", usage=usage)
    assert (await heartbeat(world.store, ann, session_id=ann.id, usage={"tokens": 150})).usage == Usage(450, 7)
    assert (await world.session(bob.id)).usage == Usage()

    waiting, question = await start_asking(world, ann, "bob")
    world.now += timedelta(minutes=5)
    with pytest.raises(no.InvalidInput, match="timed_out"):
        await answer_question(world.store, bob, question_id=question.id, answer="Late", usage={"tokens": 550})
    with pytest.raises(no.NoAnswer):
        await waiting
    assert isinstance(await refusal(world, ann, "bob"), no.OverBudget)


async def test_labels_go_with_the_question_and_come_back_with_the_answer(world):
    await world.hire("far", board=True)
    await configure(world, "lead", roster=["ann", "far"])
    lead = await world.run("lead")
    ann = await world.run("ann", parent_id=lead.id, labels=["asker"])
    far = await world.run("far", parent_id=lead.id, labels=["colleague"])
    waiting, question = await start_asking(world, ann, "far")
    assert (await world.session(far.id)).labels == ("colleague", "asker")
    assert (await world.session(ann.id)).labels == ("asker",)
    await answer_question(world.store, far, question_id=question.id, answer="So.", usage={"tokens": 1})
    await waiting
    assert (await world.session(ann.id)).labels == ("asker", "colleague")


async def test_only_the_colleague_or_its_gateway_answers_and_only_once(world):
    lead, ann, _ = await grow_tree(world)
    waiting, question = await start_asking(world, ann, "bob")
    for intruder, error in [
        (ann, no.InvalidInput),
        (lead, no.InvalidInput),
        (await world.key("agents:write", "content:read"), Forbidden),
        (await world.key("sessions:write", agents=["ann"]), Forbidden),
    ]:
        with pytest.raises(error):
            await answer_question(world.store, intruder, question_id=question.id, answer="Forged")
    gateway = await world.key("sessions:write", agents=["bob"])
    await answer_question(world.store, gateway, question_id=question.id, answer="First")
    with pytest.raises(no.InvalidInput):
        await answer_question(world.store, gateway, question_id=question.id, answer="Second")
    assert (await waiting).answer == "First"
