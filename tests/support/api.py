"""An organization on a running server, as a caller sees it."""

import ssl
from dataclasses import dataclass, replace

import httpx

# Tests speak plain HTTP, and loading the certificate store for each client would take longer than the request.
NO_CERTIFICATES = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)


class GraphQLErrors(AssertionError):
    def __init__(self, errors):
        super().__init__(errors)
        self.errors = errors


@dataclass(frozen=True)
class Org:
    id: str
    url: str  # The server's root, such as http://127.0.0.1:4000
    token: str

    @property
    def graphql_url(self):
        return f"{self.url}/graphql"

    @property
    def ws_url(self):
        return self.graphql_url.replace("http", "ws", 1)

    @property
    def headers(self):
        return {"Authorization": f"Bearer {self.token}"} if self.token else {}

    def using(self, token):
        """The same organization, called with another key's or a session's token."""
        return replace(self, token=token)

    def on(self, server):
        """The same organization, through another server on its database."""
        return replace(self, url=server.url)

    def http(self):
        """An `httpx.AsyncClient` for this server that sends the token."""
        return httpx.AsyncClient(
            base_url=self.url, headers=self.headers, timeout=60, verify=NO_CERTIFICATES, trust_env=False
        )

    async def post(self, document, /, **variables):
        """The raw HTTP response to an operation."""
        async with self.http() as http:
            return await http.post("/graphql", json={"query": document, "variables": variables})

    async def gql(self, document, /, **variables):
        """An operation's `data`. Raises `GraphQLErrors` if it has any."""
        response = await self.post(document, **variables)
        assert "json" in response.headers.get("content-type", ""), f"{response.status_code}: {response.text}"
        body = response.json()
        if body.get("errors"):
            raise GraphQLErrors(body["errors"])
        return body["data"]


async def new_org(server, name="Test"):
    """A new organization with an admin key, in this server's database."""
    from wakeboard.models.organizations.commands import create_organization
    from wakeboard.models.wiring import open_store

    async with open_store(server.database_url, server.redis_url) as store:
        created = await create_organization(store, name)
    return Org(str(created.id), server.url, created.token)
