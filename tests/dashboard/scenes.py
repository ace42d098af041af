"""Situations that several browser tests start from."""

from tests.support.calls import end, must, new_card, take

REVIEWERS = ["rex", "rae"]


async def as_person(team, name="Pat"):
    scopes = ["agents:read", "agents:write", "content:read"]
    return team.using((await must(team, "createKey", name="browser", scopes=scopes, person=name))["token"])


async def gate(team):
    for name in REVIEWERS:
        await must(team, "createAgent", name=name)
    await must(team, "configureBoard", gates={"reviewers": REVIEWERS})


async def submitted(team, title, risk="MED"):
    card_id = await new_card(team, title)
    await must(team, "planCard", cardId=card_id, criteria="Safe", assignee="ann", risk=risk)
    session, ann = await take(team, "ann")
    await must(ann, "updateCard", cardId=card_id, status="DOING")
    await must(ann, "submitCard", cardId=card_id, artifact="The patch", paths=[], confidence=1)
    await end(team, session)
    return card_id


async def awaiting_approval(team, title):
    card_id = await submitted(team, title, "CRITICAL")
    for name in REVIEWERS:
        session, reviewer = await take(team, name)
        await must(reviewer, "reviewCard", cardId=card_id, revision=1, verdict="PASS")
        await end(team, session)
    await must(team, "recordCheck", cardId=card_id, revision=1, testsPassed=True)
    return card_id
