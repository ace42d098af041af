"""Short ways to call the GraphQL API of a real server."""

from tests.support.waiting import eventually

CARD = "id title note status assignee blockedBy wokenSessionId wakeCount version waiting { reason message }"
_SESSION = "id agent status cause message cardId stopReason result"
_PAYLOADS = {
    "createCard": f"... on CardCreated {{ created card {{ {CARD} }} }}",
    "commentOnCard": "... on CommentAdded { comment { id body } }",
    "startSession": f"... on SessionStarted {{ token session {{ {_SESSION} }} }}",
    "createKey": "... on KeyCreated { keyId token }",
    "redeemSignInCode": "... on KeyCreated { keyId token }",
    "updateCard": f"... on CardChanged {{ card {{ {CARD} }} }} ... on AlreadyClaimed {{ holder }}",
}
_PAYLOADS |= dict.fromkeys(
    ["assignCard", "addBlockers", "cancelCard", "editCard"], f"... on CardChanged {{ card {{ {CARD} }} }}"
)
_PAYLOADS |= dict.fromkeys(
    ["createSession", "heartbeat", "endSession", "cancelSession"],
    f"... on SessionChanged {{ session {{ {_SESSION} }} }}",
)


async def call(org, mutation, /, **input):
    """The mutation's result, which has `code` and `message` if it was refused."""
    document = f"""mutation($input: {mutation[0].upper() + mutation[1:]}Input!) {{
        {mutation}(input: $input) {{ __typename ... on Refusal {{ code message }} {_PAYLOADS.get(mutation, "")} }} }}"""
    return (await org.gql(document, input=input))[mutation]


async def must(org, mutation, /, **input):
    result = await call(org, mutation, **input)
    assert "code" not in result, result
    return result


async def hire(org, *names):
    """A CEO named `lead`, and these."""
    await must(org, "createAgent", name="lead", ceo=True)
    for name in names:
        await must(org, "createAgent", name=name)
    return org


async def new_card(org, title="A card", **input):
    return (await must(org, "createCard", title=title, **input))["card"]["id"]


async def read_card(org, card_id):
    document = f"query($id: ID!) {{ card(id: $id) {{ {CARD} comments {{ nodes {{ body author {{ id }} }} }} }} }}"
    return (await org.gql(document, id=card_id))["card"]


async def sessions_of(org, agent=None, *status):
    document = f"""query($agent: String, $status: [SessionStatus!]) {{
        sessions(agent: $agent, status: $status, first: 500) {{ nodes {{ {_SESSION} }} }} }}"""
    return (await org.gql(document, agent=agent, status=status or None))["sessions"]["nodes"]


async def take(org, agent):
    """Wait for the agent's next queued session and start it. Returns the session, and the API as that session."""
    queued, *_ = await eventually(lambda: sessions_of(org, agent, "QUEUED"))
    started = await must(org, "startSession", sessionId=queued["id"], attempt="1")
    return started["session"], org.using(started["token"])


async def run_by_hand(org, agent):
    session = (await must(org, "createSession", agent=agent, message="Go"))["session"]
    return session, org.using((await must(org, "startSession", sessionId=session["id"], attempt="1"))["token"])


async def end(org, session, stop_reason="end_turn"):
    await must(org, "endSession", sessionId=session["id"], stopReason=stop_reason)


async def swept(org):
    """Return once the board has been swept after every write so far: a marker card's wake is the signal."""
    await call(org, "createAgent", name="marker")
    card_id = await new_card(org, "Marker", assignee="marker")

    async def woken():
        return (await read_card(org, card_id))["wokenSessionId"]

    await eventually(woken)
    await must(org, "assignCard", cardId=card_id, assignee=None)
