import json

import pytest

from tests.support.agents import Run, mutate, run_of

BOARD_TOOLS = {"board_read", "board_write", "board_wait", "board_cancel"}
OURS = BOARD_TOOLS | {"list_agents", "delegate"}


async def create(run, title="A card", **fields):
    return (await run.call("board_write", op="create", title=title, **fields))["card"]["id"]


async def test_the_list_fits_the_caller(org, lead, ann):
    await mutate(org, "createAgent", name="reader", tools=["board_read"])
    key = await mutate(org, "createKey", "... on KeyCreated { token }", name="k", scopes=["agents:read"])

    assert OURS.intersection(await lead.tools()) == OURS
    assert OURS.intersection(await ann.tools()) == OURS - {"board_cancel", "delegate"}
    assert set(await (await run_of(org, "reader")).tools()) == {"board_read"}
    assert OURS.intersection(await (await run_of(org, "ann", shadow=True)).tools()) == {"board_read", "list_agents"}
    assert set(await Run("", org.using(key["token"])).tools()) == {"board_read", "list_agents"}


async def test_without_a_seat_there_are_no_board_tools(org):
    await mutate(org, "createAgent", name="alone")
    alone = await run_of(org, "alone")
    assert OURS.intersection(await alone.tools()) == {"list_agents"}
    assert (await alone.call("board_read"))["refusal"] == "no_board"
    assert (await alone.call("board_read", card_id="crd_x"))["refusal"] == "no_board"
    assert (await alone.call("board_write", op="create"))["refusal"] == "no_board"


async def test_a_tool_that_is_not_listed_is_refused(org, lead, ann):
    await mutate(org, "createAgent", name="reader", tools=["board_read"])
    reader = await run_of(org, "reader")
    card = await create(lead)
    assert (await reader.call("board_write", op="create", title="No"))["refusal"] == "not_allowed"
    assert (await ann.call("board_cancel", card_id=card, reason="No"))["refusal"] == "not_allowed"
    assert [(c["title"], c["status"]) for c in (await reader.call("board_read"))["cards"]] == [("A card", "todo")]


async def test_only_reads_say_that_they_are_read_only(lead):
    tools = await lead.tools()
    assert {name for name in OURS if tools[name]["annotations"]["readOnlyHint"]} == {"board_read", "list_agents"}


async def test_a_wait_on_finished_cards_does_not_promise_a_wake(lead):
    goal, finished = await create(lead, "Goal"), await create(lead, "Finished", status="done", body="Quick")
    assert "done already" in (await lead.call("board_wait", card_id=goal, blocked_by=[finished]))["next"]
    assert "End your turn" in (await lead.call("board_wait", card_id=goal, blocked_by=[await create(lead)]))["next"]


async def test_a_card_from_brief_to_done(lead, ann):
    card = await create(lead, body="The brief")
    assert (await lead.call("board_write", op="create", title="A card"))["created"] is False
    claimed = await ann.call("board_write", op="Update", card_id=card, status=" DOING ")
    assert (claimed["card"]["status"], claimed["card"]["assignee"]) == ("doing", "ann")

    refused = await lead.call("board_write", op="update", card_id=card, status="doing")
    assert (refused["refusal"], refused["holder"]) == ("already_claimed", "ann")
    assert (await ann.call("board_write", op="update", card_id=card, status="done"))["refusal"] == "missing_note"

    await ann.call("board_write", op="comment", card_id=card, body="Halfway")
    await ann.call("board_write", op="update", card_id=card, status="Done", body="The note")
    read = await lead.call("board_read", card_id=card, status="todo")
    assert (read["card"]["body"], read["card"]["note"], read["card"]["status"]) == ("The brief", "The note", "done")
    assert [(comment["author"], comment["body"]) for comment in read["comments"]] == [(ann.id, "Halfway")]


async def test_null_unassigns_and_no_assignee_is_refused(lead):
    card = await create(lead, assignee="BOB")
    assert (await lead.call("board_write", op="assign", card_id=card))["refusal"] == "missing_assignee"
    assert (await lead.call("board_write", op="assign", card_id=card, assignee=None))["card"]["assignee"] is None


async def test_blank_arguments_count_as_left_out(lead):
    await create(lead, card_id="", status="", assignee="", key="", blocked_by=[], body=None)
    assert len((await lead.call("board_read", card_id="", status="", owner="", after=""))["cards"]) == 1


async def test_pages_and_filters_follow_each_write(lead, ann):
    await create(lead, "One", body="Long prose")
    assert "Long prose" not in json.dumps(await lead.call("board_read"))
    await create(lead, "Two", assignee="bob")
    first = await ann.call("board_read", limit="1")
    second = await ann.call("board_read", limit=1, after=first["after"])

    assert [card["title"] for card in first["cards"] + second["cards"]] == ["One", "Two"]
    assert "after" not in second
    for run, name in ((lead, "lead"), (ann, "ann")):
        whole = await run.call("board_read")
        assert (whole["you"], len(whole["cards"])) == (name, 2)
    assert [card["title"] for card in (await ann.call("board_read", owner="Bob"))["cards"]] == ["Two"]
    assert (await ann.call("board_read", status="done"))["cards"] == []


async def test_a_card_shows_its_newest_comments_and_their_total(lead):
    card = await create(lead)
    async with lead.client() as client:
        for number in range(53):
            await client.call_tool("board_write", {"op": "comment", "card_id": card, "body": str(number)})
    read = await lead.call("board_read", card_id=card)
    assert [comment["body"] for comment in read["comments"]] == [str(number) for number in range(3, 53)]
    assert read["total_comments"] == 53


async def test_list_agents_says_who_is_busy(lead):
    listed = await lead.call("list_agents")
    assert listed["roster"] == ["ann"]
    assert {a["name"]: (a["description"], a["busy"]) for a in listed["agents"]} == {
        "ann": ("Writes.", False),
        "bob": ("", False),
        "lead": ("", True),
    }


@pytest.mark.parametrize(
    ("tool", "arguments", "cause"),
    [
        ("board_read", {"limit": 101}, "100"),
        ("board_read", {"limit": 10**30}, "limit"),
        ("board_read", {"after": "made-up"}, "cursor"),
        ("board_read", {"status": "open"}, "todo, doing, blocked, done"),
        ("board_write", {}, "op"),
        ("board_write", {"op": "delete"}, "create, detach, update"),
        ("board_write", {"op": "update", "note": "Would be lost"}, '"note"'),
        ("board_write", {"op": "create", "title": ["A"]}, "title"),
        ("board_write", {"op": "create", "title": "x" * 201}, "200"),
        ("delegate", {"to": "ann", "task": " "}, "task"),
    ],
)
async def test_bad_arguments_are_refused_with_their_cause(lead, tool, arguments, cause):
    refused = await lead.call(tool, **arguments)
    assert refused["refusal"] == "invalid_input"
    assert cause in refused["message"]


@pytest.mark.parametrize("odd", ["a\0b", "a\ud800b"], ids=["nul", "surrogate"])
async def test_unstorable_text_is_never_an_internal_error(lead, odd):
    card = await create(lead)
    calls = [("board_read", {name: odd}) for name in ("card_id", "status", "owner", "after", "limit", odd)]
    calls += [
        ("board_write", {"op": "create", "title": "New", name: odd}) for name in ("title", "body", "assignee", "key")
    ]
    calls += [
        ("board_write", {"op": "create", "title": "New", "blocked_by": [odd]}),
        ("board_write", {"op": "comment", "card_id": odd, "body": "Hello"}),
        ("board_wait", {"card_id": card, "blocked_by": [odd]}),
        ("board_cancel", {"card_id": card, "reason": odd}),
        ("list_agents", {"after": odd}),
    ]
    for tool, arguments in calls:
        answer = await lead.call(tool, **arguments)
        assert "refusal" in answer or answer["cards"] == [], (tool, arguments)


async def test_an_ended_session_is_told_to_stop(org, lead):
    await mutate(org, "cancelSession", sessionId=lead.id)
    assert await lead.tools() == {}
    assert (await lead.call("board_write", op="create", title="Late"))["refusal"] == "session_ended"
    assert (await lead.call("board_read"))["refusal"] == "session_ended"


async def test_a_list_by_owner_follows_the_team_while_the_board_stands_still(org, lead):
    await mutate(org, "editCard", cardId=await create(lead), assignee="bob", status="DONE", note="Done")
    assert len((await lead.call("board_read", owner="BOB"))["cards"]) == 1
    await mutate(org, "deleteAgent", name="bob")
    assert (await lead.call("board_read", owner="BOB"))["cards"] == []
