"""Each interface behind one signature: `await door(org, board_id, verb, **input)`.

A door returns `(outcome, shown)`: "ok", a refusal's code, "forbidden" or "unauthenticated", and what it showed of a
card, a comment or a list. Where an interface has no such verb it raises `NoSuchVerb`.
"""

import asyncio
import json

from pydantic.alias_generators import to_camel

from tests.support import GraphQLErrors
from tests.support.agents import Run
from tests.support.terminal import Terminal


class NoSuchVerb(Exception):
    pass


def _ok(verb, found):
    if verb == "list":
        return "ok", [card["title"] for card in found]
    if verb == "comment":
        return "ok", {"body": found["body"]}
    shown = {name: found[name] for name in ("id", "title", "body", "note", "assignee")}
    blocked_by = found["blockedBy"] if "blockedBy" in found else found["blocked_by"]
    shown |= {"status": found["status"].lower(), "blocked_by": blocked_by}
    return "ok", shown | ({"created": found["created"]} if verb == "create" else {})


CARD = "{ id title body note assignee status blockedBy }"
MUTATIONS = {
    "create": ("createCard", f"CardCreated {{ created card {CARD} }}"),
    "comment": ("commentOnCard", "CommentAdded { card: comment { body } }"),
    **{verb: (f"{verb}Card", f"CardChanged {{ card {CARD} }}") for verb in ("update", "assign", "cancel", "edit")},
    "wait": ("addBlockers", f"CardChanged {{ card {CARD} }}"),
}


async def graphql(org, board_id, verb, **input):
    input = {to_camel(name): value.upper() if name == "status" else value for name, value in input.items()}
    try:
        if verb == "read":
            card = (await org.gql(f"query($cardId: ID!) {{ card(id: $cardId) {CARD} }}", **input))["card"]
            return _ok(verb, card) if card else ("unknown_card", None)
        if verb == "list":
            document = """query($status: [CardStatus!], $assignee: String) {
                board { cards(status: $status, assignee: $assignee) { nodes { title } } } }"""
            return _ok(verb, (await org.gql(document, **input))["board"]["cards"]["nodes"])
        name, success = MUTATIONS[verb]
        document = f"""mutation($i: {name[0].upper()}{name[1:]}Input!) {{
            r: {name}(input: $i) {{ ... on Refusal {{ code }} ... on {success} }} }}"""
        result = (await org.gql(document, i=input))["r"]
    except GraphQLErrors as failed:
        return failed.errors[0]["extensions"]["code"].lower(), None
    return (result["code"], None) if "code" in result else _ok(verb, result["card"] | result)


async def mcp(org, board_id, verb, **input):
    if verb == "edit":
        raise NoSuchVerb
    tool = {"read": "board_read", "list": "board_read", "wait": "board_wait", "cancel": "board_cancel"}.get(verb)
    names = {"note": "body"} | ({"assignee": "owner"} if verb == "list" else {})
    arguments = {names.get(name, name): value for name, value in input.items()} | ({} if tool else {"op": verb})
    request = {"name": tool or "board_write", "arguments": arguments}
    response = await Run("", org).post({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": request})
    if response.status_code == 401:
        return "unauthenticated", None
    result = response.json()["result"]
    assert not result["isError"], result
    answer = json.loads(result["content"][0]["text"])
    if "refusal" in answer:
        # So that a model reads it, MCP gives a missing scope as a refusal too.
        if answer["refusal"] == "not_allowed" and "scope" in answer["message"]:
            return "forbidden", None
        return answer["refusal"], None
    if verb == "list":  # Only a model's list has the newest done card first.
        done = [card for card in answer["cards"] if card["status"] == "done"]
        return _ok(verb, [card for card in answer["cards"] if card not in done] + done[::-1])
    return _ok(verb, (answer.get("card") or answer["comment"]) | answer)


async def rest(org, board_id, verb, card_id=None, **input):
    routes = {"create": ("POST", ""), "list": ("GET", ""), "comment": ("POST", f"/{card_id}/comments")}
    routes |= {"read": ("GET", f"/{card_id}"), "edit": ("PATCH", f"/{card_id}")}
    if verb not in routes:
        raise NoSuchVerb
    method, path = routes[verb]
    async with org.http() as http:
        sent = {"params" if method == "GET" else "json": input}
        response = await http.request(method, f"/v1/boards/{board_id}/cards{path}", **sent)
    answer = response.json()
    if response.is_error:
        problem = {401: "unauthenticated", 403: "forbidden"}.get(response.status_code)
        return problem or answer["error"]["message"].partition(":")[0], None
    return _ok(verb, answer["data"] if verb == "list" else answer | {"created": response.status_code == 201})


async def cli(org, board_id, verb, card_id=None, **input):
    match verb:
        case "create" | "list":
            command = ["board", "add" if verb == "create" else "show"]
        case "update":
            command = ["card", "move", card_id, input.pop("status")]
        case "comment":
            command = ["card", "comment", card_id, input.pop("body")]
        case "wait":
            command = ["card", "wait", card_id, *input.pop("blocked_by")]
        case "assign" if input["assignee"] is not None:
            command = ["card", "assign", card_id, input.pop("assignee")]
        case _:
            command = ["card", "show" if verb == "read" else verb, card_id]
    for name, value in input.items():
        words = ",".join(value) if isinstance(value, list) else value
        command += ["--nobody"] if value is None else [f"--{name.replace('_', '-')}", words]
    status, out, error = await asyncio.to_thread(Terminal(org.url, org.token).run, *command, "--json")
    if status == 0:
        return _ok(verb, json.loads(out))
    if out:
        return json.loads(out)["refusal"], None
    return "forbidden" if "scope" in error else "unauthenticated" if "token" in error else error, None
