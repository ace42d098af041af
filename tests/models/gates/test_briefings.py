from tests.support.gated import FAIL
from wakeboard.models.briefings.queries import briefing_of


async def briefing(world, run):
    return await briefing_of(world.store, run, await world.session(run.id))


async def test_a_reviewer_gets_the_work_and_its_worker_gets_the_findings(world):
    card, worker = await world.claimed(scope=["src/**"])
    await world.submit(card, worker)
    await world.end(worker, result="Trust me")
    reviewer, other = await world.reviewers(card)
    text = await briefing(world, reviewer)
    assert all(part in text for part in ("review revision 1", "> It works", "> The patch", "> src/a.py", "op review"))
    assert "Trust me" not in text

    await world.review(card, reviewer, FAIL, notes="It drops the VAT")
    await world.end(reviewer)
    await world.acknowledge(other)
    text = await briefing(world, await world.wake(card))
    assert all(part in text for part in ("was sent back", "> It drops the VAT", 'within "src/**"', "op submit"))
