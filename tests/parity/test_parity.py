"""One table of cases has the same outcomes, and leaves the same history, through every interface."""

import json

import msgspec
import pytest

from tests.parity import doors
from tests.support import new_org
from tests.support.agents import hire_team, mutate, run_of
from wakeboard.client import AsyncClient, accepted

NOWHERE = "crd_" + "0" * 26
PROSE = 'Two "lines",\n\tand 日本語 \\ [b]$HOME'

# Who calls, the verb, its input and the outcome, in order. A card is named by the title with which it was created.
CASES = [
    ("key", "create", {"title": "A", "body": PROSE, "assignee": " ANN ", "key": "a"}, "ok"),
    ("key", "create", {"title": "Again", "key": "a"}, "ok"),
    ("lead", "create", {"title": "B", "assignee": "bob", "blocked_by": ["A"]}, "ok"),
    ("lead", "create", {"title": "B"}, "ok"),
    ("ann", "create", {"title": "C"}, "ok"),
    ("key", "create", {"title": "D", "status": "done", "body": "Did it"}, "ok"),
    ("key", "create", {"title": "E", "blocked_by": ["D"]}, "ok"),
    ("key", "create", {"title": " "}, "missing_title"),
    ("key", "create", {"title": "x" * 201}, "invalid_input"),
    ("key", "create", {"title": "X", "assignee": "zed"}, "unknown_member"),
    ("key", "create", {"title": "X", "blocked_by": [NOWHERE]}, "unknown_card"),
    ("key", "create", {"title": "X", "status": "done"}, "missing_note"),
    ("key", "create", {"title": "X", "status": "doing"}, "missing_assignee"),
    ("reader", "create", {"title": "X"}, "forbidden"),
    ("stranger", "create", {"title": "X"}, "unauthenticated"),
    ("bob", "comment", {"card_id": "D", "body": PROSE}, "ok"),
    ("key", "comment", {"card_id": "A", "body": ""}, "invalid_input"),
    ("key", "comment", {"card_id": NOWHERE, "body": "Hello"}, "unknown_card"),
    ("bob", "update", {"card_id": "A", "status": "doing"}, "already_claimed"),
    ("bob", "update", {"card_id": "B", "status": "doing"}, "blocked"),
    ("ann", "update", {"card_id": "A", "status": "doing"}, "ok"),
    ("ann", "update", {"card_id": "C", "status": "doing"}, "already_working"),
    ("ann", "update", {"card_id": "A", "status": "done", "note": ""}, "missing_note"),
    ("ann", "update", {"card_id": "A", "status": "done", "note": PROSE}, "ok"),
    ("ann", "update", {"card_id": "A", "status": "todo"}, "already_resolved"),
    ("lead", "assign", {"card_id": "C", "assignee": "Bob"}, "ok"),
    ("lead", "assign", {"card_id": "C", "assignee": "zed"}, "unknown_member"),
    ("lead", "assign", {"card_id": "C", "assignee": ""}, "missing_assignee"),
    ("lead", "assign", {"card_id": "C", "assignee": None}, "ok"),
    ("bob", "wait", {"card_id": "B", "blocked_by": ["C", "E"]}, "ok"),
    ("lead", "wait", {"card_id": "C", "blocked_by": ["B"]}, "dependency_cycle"),
    ("ann", "cancel", {"card_id": "C", "reason": "Not mine"}, "not_allowed"),
    ("lead", "cancel", {"card_id": "C", "reason": "Not needed"}, "ok"),
    ("key", "edit", {"card_id": "B", "title": "Renamed", "blocked_by": [], "assignee": None}, "ok"),
    ("key", "edit", {"card_id": "A", "status": "todo", "body": ""}, "ok"),
    ("key", "edit", {"card_id": "E", "status": "done"}, "missing_note"),
    ("key", "edit", {"card_id": "E", "title": ""}, "missing_title"),
    ("key", "edit", {"card_id": "E", "blocked_by": ["E"]}, "dependency_cycle"),
    ("lead", "edit", {"card_id": "E", "title": "Mine"}, "forbidden"),
    ("reader", "read", {"card_id": "B"}, "ok"),
    ("ann", "read", {"card_id": NOWHERE}, "unknown_card"),
    ("outsider", "read", {"card_id": "A"}, "unknown_card"),
    ("reader", "list", {}, "ok"),
    ("bob", "list", {"status": "done"}, "ok"),
    ("bob", "list", {"assignee": "ANN"}, "ok"),
    ("key", "list", {"assignee": "zed"}, "ok"),
]


async def play(server, door):
    """Each case's result and then the board's history, with titles in place of card ids."""
    org = await new_org(server)
    await hire_team(org)
    async with AsyncClient(org.url, org.token) as client:
        board = accepted(await client.board.configure(paused=True))  # So that the clock adds nothing.
        reader = await mutate(org, "createKey", "... on KeyCreated { token }", name="r", scopes=["agents:read"])
        callers = {name: (await run_of(org, name)).org for name in ("lead", "ann", "bob")}
        callers |= {"key": org, "reader": org.using(reader["token"]), "stranger": org.using("wrong")}
        callers["outsider"] = await new_org(server)
        ids, results = {}, []
        for who, verb, given, _ in CASES:
            input = dict(given)
            if "card_id" in input:
                input["card_id"] = ids.get(input["card_id"], input["card_id"])
            if "blocked_by" in input:
                input["blocked_by"] = [ids.get(name, name) for name in input["blocked_by"]]
            try:
                outcome, shown = await door(callers[who], board.id, verb, **input)
            except doors.NoSuchVerb:
                outcome, shown = await doors.graphql(callers[who], board.id, verb, **input)
            if verb == "create" and shown:
                ids.setdefault(shown["title"], shown["id"])
            results.append((outcome, shown))
        history = [
            (event.kind, event.reason, event.actor.name, event.snapshot, event.comment and event.comment.body)
            async for event in client.board.events(after=board.cursor)
        ]
    text = msgspec.json.encode([results, history]).decode()
    for title, card_id in ids.items():
        text = text.replace(card_id, title)
    return json.loads(text)


@pytest.mark.parametrize("door", [doors.mcp, doors.rest, doors.cli])
async def test_an_interface_agrees_with_graphql(start_server, door):
    server = start_server(lease_seconds=86_400)  # No heartbeats are sent, and the CLI's cases can take over a minute.
    expected, expected_history = await play(server, doors.graphql)
    assert [(*case[:3], outcome) for case, (outcome, _) in zip(CASES, expected, strict=True)] == CASES
    results, history = await play(server, door)
    assert [(case, got, want) for case, got, want in zip(CASES, results, expected, strict=True) if got != want] == []
    assert history == expected_history
