"""Situations that several browser tests start from."""

from tests.support.calls import call, end, must, new_card, take

REVIEWERS = ["rex", "rae"]
_SIGN_IN_CODE = """mutation($person: String!) {
    createSignInCode(input: {person: $person}) { ... on SignInCodeCreated { code } } }"""


async def as_person(team, name="Pat"):
    """With the key that a sign-in link gives."""
    code = (await team.gql(_SIGN_IN_CODE, person=name))["createSignInCode"]["code"]
    return team.using((await must(team.using(code), "redeemSignInCode", name="dashboard"))["token"])


async def gate(team):
    for name in REVIEWERS:
        await must(team, "createAgent", name=name)
    await must(team, "configureBoard", gates={"reviewers": REVIEWERS})


async def submitted(team, title, risk="MED", **plan):
    card_id = await new_card(team, title)
    await must(team, "planCard", cardId=card_id, criteria="Safe", assignee="ann", risk=risk, **plan)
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


async def print_output(team, session, offset, *entries):
    """Each entry is a program's text, or a dict."""
    entries = [{"kind": "PROGRAM", "text": each} if isinstance(each, str) else each for each in entries]
    await must(team, "appendOutput", runs=[{"sessionId": session["id"], "offset": offset, "entries": entries}])


async def hand_in(team, card_id, head, patch, files, assignee="ann"):
    """Do the card's run as a gateway would. Its change then waits for approval in the queue `main`."""
    session, agent = await take(team, assignee)
    ids = {"cardId": card_id, "sessionId": session["id"]}
    await must(team, "openChange", **ids, branch="work", queue="main", checks=True)
    await must(agent, "updateCard", cardId=card_id, status="DOING")
    if "code" in await call(agent, "updateCard", cardId=card_id, status="DONE", note="Made"):  # It brings a reply.
        await must(agent, "updateCard", cardId=card_id, status="DONE", note="Made again")
    files = [{"path": path, "added": added, "removed": removed} for path, added, removed in files]
    await must(team, "reportChange", **ids, base="0" * 40, head=head, files=files, patch=patch, needsApproval=True)
    await must(team, "reportCheck", **ids, head=head, passed=True, output="\x1b[32m12 passed\x1b[0m")
    await end(team, session)
