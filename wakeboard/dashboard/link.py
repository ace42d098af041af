"""The link that signs a browser in."""

import getpass
import sys
from contextlib import suppress

from wakeboard.client import AsyncClient, accepted
from wakeboard.errors import UserError


async def sign_in_link(client: AsyncClient, person: str | None = None) -> str:
    """It works once, for ten minutes. The code is in the fragment, which browsers send to no server or proxy."""
    input = {"person": _login_name() if person is None else person}
    result = accepted(await client.mutate("createSignInCode", input, "SignInCodeCreated { code }"))
    return f"{client.url.rstrip('/')}/#/sign-in/{result['code']}"


async def invitation(url: str, token: str | None) -> str:
    """What a server says of its dashboard as it starts.

    Only a terminal gets a link. Whoever read a kept log first could use it, through a proxy even on loopback.
    """
    if token and sys.stderr.isatty():
        with suppress(UserError):  # The stored key may have been revoked, which must not stop the server.
            async with AsyncClient(url, token) as client:
                return f"Open the dashboard (this link works once): {await sign_in_link(client)}"
    return "For a link that signs you in to the dashboard, run `wakeboard dashboard`"


def _login_name() -> str:
    try:
        return getpass.getuser()
    except (KeyError, OSError):  # A container may run under a user id that has no name.
        return "operator"
