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
    assert (await http.post(f"/v1/sessions/{session['id']}/cancel")).json()["status"] == "cancelled"
    assert fault(await http.post(f"/v1/sessions/{session['id']}/cancel"))[::4] == (409, "session_ended")
    assert (await http.get(f"/v1/agents/{http.ann['id']}")).json() == http.ann


async def test_a_wrong_path_or_method_is_told_so_before_a_token_is_asked_for(org):
    async with org.using(None).http() as http:
        for path in ("/v1/", "/v1/nothing", "/v1/me/"):
            assert fault(await http.get(path))[:3] == (404, "not_found", "not_found")
        response = await http.delete("/v1/boards/any/cards")
    assert fault(response)[:3] == (405, "invalid_request", "method_not_allowed")
    assert response.headers["allow"] == "GET, POST"
