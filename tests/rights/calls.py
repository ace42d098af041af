"""A call through each interface, and what its answer comes to."""

import asyncio
import json
from dataclasses import dataclass, field, replace
from functools import cache
from typing import NamedTuple
from urllib.parse import quote

from graphql import get_named_type, is_abstract_type, is_leaf_type

from tests.support.calls import must
from wakeboard.schema.root import schema

GRAPH = schema._schema
ROOTS = {"query": GRAPH.query_type, "mutation": GRAPH.mutation_type, "subscription": GRAPH.subscription_type}
DONE, NULL, UNAUTHENTICATED, FORBIDDEN = "done", "null", "unauthenticated", "forbidden"


class Answer(NamedTuple):
    """`outcome` is DONE, NULL, or the code of an error or a refusal in lower case."""

    outcome: str
    text: str = ""


@dataclass(frozen=True)
class Call:
    name: str
    arguments: dict
    who: frozenset = frozenset()
    # The tool that a session needs for it.
    tool: str | None = None
    # For a list or a feed: what the answer has to hold, to count as having reached the scene.
    shows: str | None = None
    # It answers only when another agent has acted, so it counts as done once it has written something.
    waits: bool = False
    # For `node`: the type that the id names.
    finds: str | None = None
    # For GraphQL: the fields with resolvers to select as well, as (type, field, arguments).
    nested: tuple = field(default=(), repr=False)
    # For a feed: an event is due, so wait for it however long it takes.
    patient: bool = False

    def __str__(self):
        ids = [value for value in self.arguments.values() if isinstance(value, str) and value.startswith("$")]
        return " ".join([self.name, *filter(None, [self.arguments.get("op")]), *ids[:1]])

    def having(self, **arguments):
        return replace(self, arguments=self.arguments | arguments)

    async def by(self, scene, caller, ids=None):
        return await replace(self, patient=caller in self.who).send(scene, caller, scene.fill(self.arguments, ids))

    async def send(self, scene, caller, arguments):
        token = scene.tokens[caller]
        headers = {"content-type": "application/json"} | ({"authorization": f"Bearer {token}"} if token else {})
        answering = asyncio.create_task(self._send(scene.http, headers, arguments))
        while self.waits and not (await asyncio.wait([answering], timeout=0.05))[0]:
            if any(row.startswith(("questions", "sessions")) for row in await scene.changes()):
                await must(scene.org, "cancelSession", sessionId=scene.ids[caller])
                await answering
                return Answer(DONE)
        return await answering


class GraphQL(Call):
    @property
    def kind(self):
        return next(kind for kind, root in ROOTS.items() if self.name in root.fields)

    @property
    def field(self):
        return ROOTS[self.kind].fields[self.name]

    @property
    def inputs(self):
        """What `arguments` can hold: the fields of `input`, where that is the one argument."""
        given = self.field.args
        return get_named_type(given["input"].type).fields if "input" in given else given

    def request(self, arguments):
        variables = {"input": arguments} if "input" in self.field.args else arguments
        declared = " ".join(f"${name}: {self.field.args[name].type}" for name in variables)
        passed = " ".join(f"{name}: ${name}" for name in variables)
        kind = get_named_type(self.field.type)
        inside = selection(GRAPH.type_map[self.finds] if self.finds else kind, self.nested)
        document = f"{self.kind}({declared}) {{ it: {self.name}({passed}) {inside} }}".replace("()", "")
        return {"query": document, "variables": variables}

    async def _send(self, http, headers, arguments):
        body = json.dumps(self.request(arguments))
        if self.kind == "subscription":
            text = await _first_event(http, headers, body, self.patient)
        else:
            text = (await http.post("/graphql", content=body, headers=headers)).text
        answer = json.loads(text)
        if "errors" in answer:
            return Answer(answer["errors"][0]["extensions"]["code"].lower(), text)
        result = answer["data"]["it"]
        if result is None:
            return Answer(NULL, text)
        return Answer(result.get("refusal", DONE) if isinstance(result, dict) else DONE, text)


async def _first_event(http, headers, body, patient):
    """A feed that has nothing for this caller stays silent. Twenty round trips give it its chance."""

    async def listen():
        streaming = headers | {"accept": "text/event-stream"}
        async with http.stream("POST", "/graphql", content=body, headers=streaming) as response:
            opened.set()
            async for line in response.aiter_lines():
                if line.startswith("data: "):
                    return line.removeprefix("data: ")
        raise AssertionError(f"{response.status_code} with no event")

    opened = asyncio.Event()
    listening = asyncio.create_task(listen())
    if patient:
        return await listening
    await opened.wait()
    for _ in range(20):
        if not listening.done():
            await http.post("/graphql", json={"query": "{ __typename }"}, headers=headers)
    if listening.done():
        return listening.result()
    listening.cancel()
    return '{"data": {"it": null}}'


class Rest(Call):
    """`name` is the method and the route. Arguments that are not in the path go in the query or the body."""

    async def _send(self, http, headers, arguments):
        method, route = self.name.split()
        path = route.format(**{name: _escaped(value) for name, value in arguments.items()})
        rest = {name: value for name, value in arguments.items() if f"{{{name}}}" not in route}
        if method == "GET":
            query = "&".join(f"{name}={_escaped(value)}" for name, value in rest.items())
            response = await http.get(f"{path}?{query}", headers=headers)
        else:
            response = await http.request(method, path, content=json.dumps(rest), headers=headers)
        if response.is_success:
            return Answer(DONE, response.text)
        code = "not_found" if response.status_code == 404 else response.json()["error"]["code"]
        return Answer({"unauthorized": UNAUTHENTICATED}.get(code, code), response.text)


class File(Call):
    """`name` is the method and the route of an upload or a download."""

    async def _send(self, http, headers, arguments):
        if self.name.startswith("GET"):
            response = await http.get(f"/attachments/{_escaped(arguments['id'])}", headers=headers)
        else:
            response = await http.post("/attachments", params=arguments, content="A file", headers=headers)
        failure = {} if response.is_success else response.json()
        return Answer(failure.get("refusal", failure.get("error", DONE)).lower(), response.text)


def _escaped(value):
    return quote(str(value), safe="", errors="surrogatepass").replace(".", "%2E")


class Mcp(Call):
    async def _send(self, http, headers, arguments):
        params = {"name": self.name, "arguments": arguments}
        body = json.dumps({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params})
        response = await http.post("/mcp", content=body, headers=headers | {"accept": "application/json"})
        if not response.is_success or "error" in response.json():
            return Answer(
                {400: "bad_request", 401: UNAUTHENTICATED}.get(response.status_code, "internal"), response.text
            )
        text = response.json()["result"]["content"][0]["text"]
        result = json.loads(text) if text.startswith("{") else {}
        code = result.get("refusal") or result.get("error") or DONE
        return Answer({"not_allowed": FORBIDDEN}.get(code, code), text)


def has_resolver(kind, name):
    """Other fields are attributes of a record that the caller has already been given."""
    is_paging = kind.name.endswith(("Connection", "Edge", "PageInfo"))
    return not is_paging and kind.fields[name].extensions["strawberry-definition"].base_resolver is not None


def _members(kind):
    return GRAPH.get_possible_types(kind) if is_abstract_type(kind) else [kind]


def _attributes(kind):
    names = [name for name in kind.fields if not has_resolver(kind, name) and name != "edges"]
    return [(name, get_named_type(kind.fields[name].type)) for name in names]


def is_refusal(kind):
    return any(interface.name == "Refusal" for interface in kind.interfaces)


@cache
def selection(kind, nested=()):
    """Everything that comes with a value of this type, and the `nested` fields wherever their type is reached."""
    if is_leaf_type(kind):
        return ""
    parts = []
    for member in _members(kind):
        fields = [f"{name} {selection(inner, nested)}" for name, inner in _attributes(member)]
        if "withheld" in member.fields:
            fields.append("withheld")
        for owner, name, arguments in nested:
            if owner == member.name:
                fields.append(f"{name}{arguments} {selection(get_named_type(member.fields[name].type))}")
        if is_refusal(member):
            fields = ["refusal: code message"]
        parts.append(f"... on {member.name} {{ __typename {' '.join(fields)} }}")
    return f"{{ {' '.join(dict.fromkeys(parts))} }}"


def types_in(kind):
    """The names of the types that come with a value of this one."""
    kind = get_named_type(kind)
    if is_leaf_type(kind):
        return set()
    members = _members(kind)
    return {each.name for each in members}.union(
        *(types_in(inner) for each in members for _, inner in _attributes(each))
    )
