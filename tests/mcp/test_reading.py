import asyncio
import json

from tests.mcp.test_tools import create


async def listed(run, **filters):
    """The titles on every page, two at a time."""
    titles, page = [], {"after": ""}
    while "after" in page:
        page = await run.call("board_read", limit=2, after=page["after"], **filters)
        titles += [card["title"] for card in page["cards"]]
    return titles


async def test_a_list_has_open_cards_oldest_first_and_then_done_cards_newest_first(lead):
    goal = await create(lead, "Goal")
    for n in range(5):
        fields = {"assignee": "bob", "labels": ["db"], "parent_id": goal} if n != 2 else {}
        await create(lead, f"Done {n}", status="done", body="Indexed the orders" if fields else "Other", **fields)
    await create(lead, "Open", body="Index more", assignee="bob", labels=["db"], parent_id=goal)
    assert await listed(lead) == ["Goal", "Open", "Done 4", "Done 3", "Done 2", "Done 1", "Done 0"]
    filters = {"search": "index", "label": "db", "owner": "bob", "parent_id": goal}
    for chosen in [filters, *({name: value} for name, value in filters.items())]:
        assert await listed(lead, **chosen) == ["Open", "Done 4", "Done 3", "Done 1", "Done 0"], chosen
    assert await listed(lead, parent_id=goal, owner="ann") == []


async def test_a_list_has_the_start_of_each_note(lead):
    await create(lead, "Long", status="done", body="x" * 201)
    await create(lead, "Short", status="done", body="y" * 200, priority=3)
    short, long = (await lead.call("board_read"))["cards"]
    assert (short["note"], short["priority"], "note_cut" in short) == ("y" * 200, 3, False)
    assert (long["note"], long["note_cut"]) == ("x" * 200, True)
    refused = await lead.call("board_write", op="create", title="Urgent", priority=2**31)
    assert (refused["refusal"], refused["field"]) == ("invalid_input", "priority")


async def test_one_card_shows_all_its_blockers_and_its_children(lead):
    finished, still_open = await create(lead, "First", status="done", body="The result"), await create(lead, "Second")
    goal = await create(lead, "Goal", blocked_by=[finished, still_open])
    await create(lead, "Part", parent_id=goal, status="done", body="Built")
    read = await lead.call("board_read", card_id=goal)
    assert [(each["id"], each.get("note")) for each in read["blockers"]] == [
        (finished, "The result"),
        (still_open, None),
    ]
    assert [(each["title"], each["note"]) for each in read["children"]] == [("Part", "Built")]

    await asyncio.gather(*[create(lead, f"Part {n}", parent_id=goal) for n in range(50)])
    read = await lead.call("board_read", card_id=goal)
    assert [each["status"] for each in read["children"]] == ["todo"] * 50
    assert "It has 51" in read["more_children"]
    await lead.call("board_cancel", card_id=goal, reason="Dropped", with_children=True)
    assert await listed(lead, status="todo") == ["Second"]


async def test_a_long_thread_comes_in_bounded_pages_that_lose_nothing(lead):
    card = await create(lead)
    bodies = [f"{n} ".ljust(size, "x") for n, size in enumerate([10, 20_000, 9_000, 9_000, 9_000, 10])]
    for body in bodies:
        await lead.call("board_write", op="comment", card_id=card, body=body)
    read, page = [], {"before": ""}
    while "before" in page:
        page = await lead.call("board_read", card_id=card, before=page["before"])
        assert len(json.dumps(page)) < 22_000 and page["total_comments"] == 6
        read = [comment["body"] for comment in page["comments"]] + read
    assert read == bodies
