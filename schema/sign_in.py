from datetime import datetime

from strawberry import ID

from wakeboard.models import refusals as no
from wakeboard.models.sign_in import commands
from wakeboard.schema.context import Info
from wakeboard.schema.declare import given, input_type, payload, plain
from wakeboard.schema.keys import KeyCreated
from wakeboard.schema.results import mutation


@input_type
class CreateSignInCodeInput:
    """Who is to sign in."""

    person: str = plain("The name that will sign the browser's writes.")


@input_type
class RedeemSignInCodeInput:
    """The key to issue in return for the code."""

    name: str = plain("What the key is for.")


@payload
class SignInCodeCreated:
    """A code to put in a link, where a key would be unsafe."""

    code: str = plain("It works once, as the bearer token of redeemSignInCode.")
    expires_at: datetime = plain("When it stops working: ten minutes from now.")


@mutation(no.InvalidInput)
async def create_sign_in_code(info: Info, input: CreateSignInCodeInput) -> SignInCodeCreated:
    """Issue a code that signs a browser in. For an admin."""
    issued = await commands.create_sign_in_code(info.context.store, info.context.caller, **given(input))
    return SignInCodeCreated(code=issued.code, expires_at=issued.expires_at)


@mutation(no.InvalidInput)
async def redeem_sign_in_code(info: Info, input: RedeemSignInCodeInput) -> KeyCreated:
    """Trade the bearer token, a code, for a person's 30-day key: agents:read, agents:write, content:read."""
    key = await commands.redeem_sign_in_code(info.context.store, info.context.caller, **given(input))
    return KeyCreated(key_id=ID(key.id), token=key.token)
