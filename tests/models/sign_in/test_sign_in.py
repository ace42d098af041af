import asyncio
from datetime import UTC, datetime, timedelta

import pytest

from tests.support import GraphQLErrors
from wakeboard.models.access.authentication import authenticate, until_revoked
from wakeboard.models.sign_in.commands import BROWSER_KEY_LIFETIME, LIFETIME, create_sign_in_code, redeem_sign_in_code
from wakeboard.models.wiring import open_store

CREATE = """mutation($person: String!) {
  createSignInCode(input: {person: $person}) { ... on SignInCodeCreated { code } ... on InvalidInput { field } } }"""
REDEEM = 'mutation { redeemSignInCode(input: {name: "browser"}) { ... on KeyCreated { keyId token } } }'
REVOKE = "mutation($id: ID!) { revokeKey(input: {keyId: $id}) { __typename } }"


async def new_code(org):
    return org.using((await org.gql(CREATE, person="operator"))["createSignInCode"]["code"])


async def error_code(call):
    with pytest.raises(GraphQLErrors) as raised:
        await call
    return raised.value.errors[0]["extensions"]["code"]


async def test_a_code_gives_one_of_many_racers_a_persons_key_without_admin(org):
    code = await new_code(org)
    answers = await asyncio.gather(*[code.gql(REDEEM) for _ in range(8)], return_exceptions=True)
    (won,) = [answer for answer in answers if not isinstance(answer, GraphQLErrors)]

    browser = org.using(won["redeemSignInCode"]["token"])
    viewer = (await browser.gql("{ viewer { id name organizationId scopes } }"))["viewer"]
    assert viewer.pop("id").startswith("usr_")
    scopes = ["agents:read", "agents:write", "checks:write", "content:read"]
    assert viewer == {"name": "operator", "organizationId": org.id, "scopes": scopes}
    assert await error_code(browser.gql(CREATE, person="another")) == "FORBIDDEN"


async def test_a_code_is_no_key_and_a_key_is_no_code(org):
    code = await new_code(org)
    for document in ["{ boards { nodes { id } } }", "{ agents { nodes { id } } }", "{ sessions { totalCount } }"]:
        assert await error_code(code.gql(document)) == "FORBIDDEN"
    assert await error_code(org.gql(REDEEM)) == "UNAUTHENTICATED"


async def test_a_code_expires(org, server):
    then = datetime.now(UTC) - LIFETIME
    async with open_store(server.database_url, server.redis_url, now=lambda: then) as store:
        issued = await create_sign_in_code(store, await authenticate(store, org.token), person="operator")
    assert await error_code(org.using(issued.code).gql(REDEEM)) == "UNAUTHENTICATED"


async def test_a_browsers_key_expires(org, server):
    code = await new_code(org)
    then = datetime.now(UTC) - BROWSER_KEY_LIFETIME - timedelta(minutes=1)
    async with open_store(server.database_url, server.redis_url, now=lambda: then) as store:
        old = await redeem_sign_in_code(store, await authenticate(store, code.token), name="old")
    await (await new_code(org)).gql(REDEEM)
    assert await error_code(org.using(old.token).gql("{ viewer { id } }")) == "UNAUTHENTICATED"
    keys = (await org.gql("{ keys { nodes { name expiresAt } } }"))["keys"]["nodes"]
    assert {key["name"]: bool(key["expiresAt"]) for key in keys} == {"admin": False, "browser": True}


async def test_a_subscription_ends_when_its_key_expires(org, server):
    token = (await (await new_code(org)).gql(REDEEM))["redeemSignInCode"]["token"]
    later = datetime.now(UTC) + BROWSER_KEY_LIFETIME
    async with open_store(server.database_url, server.redis_url, now=lambda: later) as store:
        await asyncio.wait_for(until_revoked(store, token, await authenticate(store, token)), 30)


async def test_a_code_dies_with_the_key_that_issued_it(org):
    code = await new_code(org)
    await org.gql(REVOKE, id=(await org.gql("{ viewer { id } }"))["viewer"]["id"])
    assert await error_code(code.gql(REDEEM)) == "UNAUTHENTICATED"


async def test_a_browser_can_revoke_its_own_key_and_no_other(org):
    key = (await (await new_code(org)).gql(REDEEM))["redeemSignInCode"]
    browser = org.using(key["token"])
    admin_id = (await org.gql("{ viewer { id } }"))["viewer"]["id"]
    assert await error_code(browser.gql(REVOKE, id=admin_id)) == "FORBIDDEN"
    await browser.gql(REVOKE, id=key["keyId"])
    assert await error_code(browser.gql("{ viewer { id } }")) == "UNAUTHENTICATED"


async def test_a_blank_name_is_refused(org):
    assert (await org.gql(CREATE, person=" "))["createSignInCode"] == {"field": "person"}
