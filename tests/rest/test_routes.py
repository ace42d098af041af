import pytest

from tests.support.calls import hire, must, run_by_hand


@pytest.fixture
async def http(org):
    await hire(org, "ann")
    async with org.http() as client:
        client.lead, client.ann = (await client.get("/v1/agents")).json()["data"]
        client.cards = f"/v1/boards/{client.lead['id']}/cards"
        yield client


def fault(response):
    error = response.json()["error"]
    assert error["request_id"] == response.headers["x-request-id"]
    return response.status_code, error["type"], error["code"], error["param"], error["message"].partition(":")[0]


async def test_a_board_is_ensured_and_counted(http):
    made = [await http.post("/v1/boards", json={"agent_id": http.lead["id"]}) for _ in range(2)]
    assert [response.status_code for response in made] == [201, 200]
    await http.post(http.cards, json={"title": "One", "status": "blocked"})
    board = (await http.get(f"/v1/boards/{made[0].json()['id']}")).json()
    assert (board["object"], board["agent_id"]) == ("board", http.lead["id"])
    assert board["cards"] == {"todo": 0, "doing": 0, "blocked": 1, "done": 0}
    assert board["created_at"].endswith("Z")


async def test_a_card_is_created_edited_and_commented_on(http):
    first, again = [await http.post(http.cards, json={"title": "One", "key": "k"}) for _ in range(2)]
    card = first.json()
    assert (first.status_code, again.status_code, again.json()) == (201, 200, card)
    assert (card["object"], card["status"], card["body"], card["note"]) == ("board_card", "todo", "", None)
    path = f"{http.cards}/{card['id']}"
    done = (await http.patch(path, json={"status": "done", "note": "Did it", "assignee": "ANN"})).json()
    assert (done["status"], done["assignee"], done["title"]) == ("done", "ann", "One")
    assert (await http.patch(path, json={"assignee": None})).json()["assignee"] is None
    comment = await http.post(f"{path}/comments", json={"body": "Thanks"})
    assert (comment.status_code, comment.json()["object"]) == (201, "board_comment")
    assert comment.json()["author"] == (await http.get("/v1/me")).json()["id"]
    assert (await http.get(f"{path}/comments")).json() == {
        "data": [comment.json()],
        "has_more": False,
        "next_cursor": None,
    }


async def test_pages_hold_twenty_in_column_order(http):
    for n in range(21):
        await http.post(http.cards, json={"title": str(n), "status": "todo" if n else "blocked"})
    page = (await http.get(f"/v1/agents/{http.lead['id']}/board")).json()
    assert ([card["title"] for card in page["data"]], page["has_more"]) == ([str(n) for n in range(1, 21)], True)
    for query in ({"after": page["next_cursor"]}, {"status": "blocked", "limit": 100}):
        assert [card["title"] for card in (await http.get(http.cards, params=query)).json()["data"]] == ["0"]


async def test_bad_input_is_400_and_names_its_parameter(http):
    card = (await http.post(http.cards, json={"title": "One"})).json()["id"]
    path = f"{http.cards}/{card}"
    for response, param, code in [
        (await http.get(http.cards, params={"limit": 101}), "limit", "invalid_input"),
        (await http.get(http.cards, params={"limit": 0}), "limit", "invalid_input"),
        (await http.get(http.cards, params={"after": "made-up"}), "after", "invalid_input"),
        (await http.get(http.cards, params={"assignee": "a\0"}), None, "invalid_input"),
        (await http.get(path, params={"colour": "red"}), "colour", "invalid_input"),
        (await http.post(f"{path}/comments", json={"body": "x", "author": "me"}), "author", "invalid_input"),
        (await http.post(http.cards, json={}), "title", "missing_title"),
        (await http.post(http.cards, json={"title": " "}), "title", "missing_title"),
        (await http.post(http.cards, json={"title": "a\0"}), "title", "invalid_input"),
        (await http.post(http.cards, content=b'{"title": "\xff"}'), None, "invalid_input"),
        (await http.patch(path, json={"assignee": "nobody"}), "assignee", "unknown_member"),
        (await http.patch(path, json={"blocked_by": ["crd_0"]}), "blocked_by", "unknown_card"),
        (await http.patch(path, json={"blocked_by": [card]}), "blocked_by", "dependency_cycle"),
    ]:
        assert fault(response) == (400, "invalid_request", "validation_failed", param, code)


async def test_the_other_failures(http, org):
    card = (await http.post(http.cards, json={"title": "One"})).json()["id"]
    path, elsewhere = f"{http.cards}/{card}", f"/v1/boards/{http.ann['id']}/cards/{card}"
    assert fault(await http.patch(path, json={"status": "done"})) == (
        409,
        "conflict",
        "state_conflict",
        None,
        "missing_note",
    )
    for response in [
        await http.get(elsewhere),
        await http.patch(elsewhere, json={"title": "Two"}),
        await http.post(f"{elsewhere}/comments", json={"body": "x"}),
        await http.get("/v1/boards/brd_0"),
        await http.post("/v1/sessions/ses_0/cancel"),
        await http.get("/v1/nothing"),
    ]:
        assert fault(response)[:3] == (404, "not_found", "not_found")
    assert (await http.delete(path)).headers["allow"] == "GET, PATCH"
    assert fault(await http.get(path, headers={"authorization": ""}))[:3] == (401, "authentication", "unauthorized")
    reader = org.using((await must(org, "createKey", name="reader", scopes=["agents:read"]))["token"])
    for caller in (reader, (await run_by_hand(org, "ann"))[1]):
        assert (await http.get(path, headers=caller.headers)).status_code == 200
        assert fault(await http.patch(path, json={}, headers=caller.headers))[:3] == (403, "permission", "forbidden")


async def test_a_session_is_created_read_and_cancelled(http):
    created = await http.post("/v1/sessions", json={"agent_id": http.ann["id"], "message": "Go"})
    session = created.json()
    assert (created.status_code, session["agent"], session["status"], session["message"]) == (
        201,
        "ann",
        "queued",
        "Go",
    )
    assert (await http.get(f"/v1/sessions/{session['id']}")).json() == session
    first, again = [(await http.post(f"/v1/sessions/{session['id']}/cancel")).json() for _ in range(2)]
    assert (first["status"], again) == ("cancelled", first)
    assert (await http.get(f"/v1/agents/{http.ann['id']}")).json() == http.ann


async def test_a_wrong_path_or_method_is_told_so_before_a_token_is_asked_for(org):
    async with org.using(None).http() as http:
        for path in ("/v1/", "/v1/nothing", "/v1/me/"):
            assert fault(await http.get(path))[:3] == (404, "not_found", "not_found")
        response = await http.delete("/v1/boards/any/cards")
    assert fault(response)[:3] == (405, "invalid_request", "method_not_allowed")
    assert response.headers["allow"] == "GET, POST"


async def test_sessions_are_listed_with_their_cost_end_and_metadata(org, http):
    async def create(agent, **fields):
        return await http.post("/v1/sessions", json={"agent_id": agent["id"], "message": "Go", **fields})

    first, second, _ = [(await create(each, metadata={"n": 1})).json() for each in (http.ann, http.ann, http.lead)]
    await must(org, "startSession", sessionId=first["id"], attempt="1")
    await must(org, "endSession", sessionId=first["id"], stopReason="end_turn", usage={"microUsd": 1234})
    listed = (await http.get("/v1/sessions", params={"agent_id": http.ann["id"]})).json()["data"]
    assert [(each["id"], each["consumed_micro_usd"], bool(each["ended_at"]), each["metadata"]) for each in listed] == [
        (second["id"], 0, False, {"n": 1}),
        (first["id"], 1234, True, {"n": 1}),
    ]
    assert (await http.get("/v1/sessions", params={"status": "completed"})).json()["data"] == listed[1:]
    too_late = (await http.post(f"/v1/sessions/{first['id']}/cancel")).json()
    assert too_late == listed[1] | {"message": "Go", "result": None}
    assert fault(await create(http.ann, metadata={"board": {}}))[::3] == (400, "metadata")


async def test_erasure_takes_a_callers_metadata_too(org, http):
    made = await must(org, "createSession", agent="ann", message="Go", subject="kim", metadata={"mail": "kim@x"})
    await must(org, "eraseSubject", subject="kim")
    assert (await http.get(f"/v1/sessions/{made['session']['id']}")).json()["metadata"] == {}


async def test_a_write_that_wakes_a_card_names_the_session(http):
    request = {"json": {"title": "One", "assignee": "ann"}, "headers": {"Idempotency-Key": "k"}}
    created, repeated = [(await http.post(http.cards, **request)).json() for _ in range(2)]
    in_line = (await http.post(http.cards, json={"title": "Two", "assignee": "ann"})).json()
    assert (repeated, in_line["woken_session_id"]) == (created, None)
    assigned = (await http.patch(f"{http.cards}/{in_line['id']}", json={"assignee": "lead"})).json()
    for card in (created, assigned):
        session = (await http.get(f"/v1/sessions/{card['woken_session_id']}")).json()
        assert (session["card_id"], session["agent"], card["wake_count"]) == (card["id"], card["assignee"], 1)


async def test_cards_have_labels_and_a_priority_and_a_history(http):
    card = (await http.post(http.cards, json={"title": "One", "labels": ["a", "b"], "priority": 3})).json()
    await http.post(http.cards, json={"title": "Two"})
    assert (card["labels"], card["priority"]) == (["a", "b"], 3)
    assert (await http.get(http.cards, params={"label": "b"})).json()["data"] == [card]
    path, events = f"{http.cards}/{card['id']}", f"/v1/boards/{card['board_id']}/events"
    assert fault(await http.patch(path, json={"priority": 2**31}))[::3] == (400, "priority")
    assert fault(await http.get(events, params={"since": "2027"}))[::3] == (400, "since")
    cursor = (await http.get(events)).json()["data"][-1]["cursor"]
    assert (await http.patch(path, json={"labels": None})).json()["labels"] == []
    (edit,) = (await http.get(events, params={"after": cursor})).json()["data"]
    assert (edit["kind"], edit["changes"]) == ("edited", [{"field": "labels", "before": ["a", "b"], "after": []}])
    assert [event["number"] for event in (await http.get(f"{path}/events")).json()["data"]] == [1, 3]
    assert (
        len((await http.get(events, params={"kind": "created", "until": "2999-01-01T00:00:00Z"})).json()["data"]) == 2
    )


async def test_boards_are_listed_paused_and_archived_and_so_are_cards(http):
    async def listed(path, **params):
        return len((await http.get(path, params=params)).json()["data"])

    board = http.cards.removesuffix("/cards")
    assert (await http.patch(board, json={"paused": True})).json()["paused"]
    new = [{"title": "Plum", "status": status, "body": "Done"} for status in ("done", "done", "todo")]
    first, _, still_open = [f"{http.cards}/{(await http.post(http.cards, json=each)).json()['id']}" for each in new]
    assert fault(await http.post(f"{still_open}/archive"))[::4] == (409, "still_open")
    assert (await http.post(f"{first}/archive")).json()["archived_at"]
    assert [await listed(http.cards, **each) for each in ({}, {"archived": "only"}, {"search": "plum"})] == [2, 1, 3]
    batch = await http.post(f"{board}/archive_cards", json={"done_before": "2999-01-01T00:00:00Z"})
    assert batch.json() == {"count": 1, "has_more": False}
    assert (await http.post(f"{board}/archive")).json()["archived_cards"] == 2
    assert [await listed("/v1/boards", **each) for each in ({}, {"archived": "only"})] == [0, 1]
    assert (await http.post(f"{board}/unarchive")).json()["archived_at"] is None
    assert (await http.post(f"{first}/unarchive")).json()["archived_at"] is None
    batch = await http.post(f"{board}/unarchive_cards", json={"archived_since": "2000-01-01T00:00:00Z"})
    assert (batch.json()["count"], await listed(http.cards)) == (1, 3)
