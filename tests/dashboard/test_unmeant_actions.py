"""Nothing happens that the person did not ask for."""

from playwright.async_api import expect

from tests.dashboard.browser import PHONE, button, column, dialog, panel, tile, toast
from tests.dashboard.scenes import as_person, awaiting_approval, gate, hand_in
from tests.support.calls import must, new_card, read_card, sessions_of, take

PLAN = "query($id: ID!) { card(id: $id) { gate { stage criteria scope budgetTokens deadlineSeconds evalThreshold } } }"
# As in a browser that does not count taps in `detail`.
TAP = """(button, at) => {
  const lifted = new PointerEvent("pointerup", { bubbles: true, pointerType: "touch", clientX: 50, clientY: 50 });
  button.dispatchEvent(Object.defineProperty(lifted, "timeStamp", { value: at }));
  button.dispatchEvent(new MouseEvent("click", { bubbles: true, cancelable: true, detail: 1 }));
}"""
COUNT_CLICKS = "window.clicks = 0; void document.addEventListener('click', () => clicks++, true)"


async def test_a_double_click_approves_one_card_and_a_rejection_takes_a_reason(browsers, team):
    await gate(team)
    first, second = [await awaiting_approval(team, title) for title in ["First", "Second"]]
    page = await browsers.open(await as_person(team), "/needs-you")
    approve = button(page.get_by_role("main"), "Approve")
    await expect(approve).to_have_count(2)
    await approve.first.click()
    await expect(approve).to_have_count(1)
    # The second half of the double click arrives once the next row has slid under the pointer.
    await approve.hover()
    await page.mouse.down(click_count=2)
    await page.mouse.up(click_count=2)

    await button(page, "Reject").click()
    await page.get_by_label("Reason").fill("Not on a Friday")
    await button(page, "Reject card").click()
    await expect(dialog(page)).to_have_count(0)
    cards = [await read_card(team, card_id) for card_id in (first, second)]
    assert [card["status"] for card in cards] == ["DONE", "BLOCKED"]
    assert any("Not on a Friday" in comment["body"] for comment in cards[1]["comments"]["nodes"])


async def test_a_double_tap_and_a_held_key_each_act_once(browsers, team):
    cards = []
    for title in ["Tapped", "Pressed", "Untouched"]:
        cards.append(await new_card(team, title, assignee="ann"))
        await hand_in(team, cards[-1], "a" * 40, "diff --git a/a b/a\n", [("a", 0, 0)])
    page = await browsers.open(await as_person(team), "/needs-you", viewport=PHONE, has_touch=True)
    approve = button(page.get_by_role("main"), "Approve")
    await expect(approve).to_have_count(3)

    # The taps carry their own times, so they are 100 ms apart however long the first one's write takes.
    async def tap(seconds):
        await approve.first.evaluate(TAP, seconds * 1000)

    await tap(1)
    await expect(approve).to_have_count(2)
    await page.evaluate(COUNT_CLICKS)
    await tap(1.1)
    assert await page.evaluate("clicks") == 0

    await approve.first.focus()
    await page.keyboard.down("Enter")
    await expect(approve).to_have_count(1)
    await approve.focus()
    await page.keyboard.down("Enter")  # It has not been released, so this is a repeat.
    await page.keyboard.up("Enter")
    assert await page.evaluate("clicks") == 1
    waits = [(await read_card(team, card_id))["waiting"]["reason"] for card_id in cards]
    assert waits == ["LANDING", "LANDING", "APPROVAL"]

    await tap(3)
    await expect(approve).to_have_count(0)


async def test_a_choice_waits_to_be_confirmed_and_the_keyboard_keeps_its_place(browsers, team):
    await must(team, "createAgent", name="elsewhere", board=True)
    card_id = await new_card(team, "Labelled", labels=["Acme, Inc.", 'say "hi"; bye'])
    page = await browsers.open(team)
    await tile(page, "Labelled").press("Enter")
    assignee = button(panel(page), "Assignee: Unassigned")
    await assignee.press("ArrowDown")
    await assignee.press("Enter")
    await expect(dialog(page).get_by_role("option")).to_have_text(["Unassigned", "lead", "ann", "bob"])
    await page.keyboard.press("ArrowDown")
    await page.keyboard.press("Escape")
    await expect(assignee).to_be_focused()
    await expect(dialog(page)).to_have_count(0)

    await page.keyboard.press("e")
    labels = page.get_by_label("Labels")
    await labels.fill(f"{await labels.input_value()}, new")
    await labels.press("Enter")
    await expect(panel(page).locator(".label")).to_have_text(["Acme, Inc.", 'say "hi"; bye', "new"])
    assert await sessions_of(team) == []

    await must(team, "editCard", cardId=card_id, assignee="ann", status="DONE", note="Done")
    await expect(button(panel(page), "Status: Done")).to_be_visible()
    await page.keyboard.press("1")
    await dialog(page).get_by_label("Assignee").select_option("bob")
    await button(page, "Reopen card").click()
    assert (await take(team, "bob"))[0]["cardId"] == card_id
    assert await sessions_of(team, "ann") == []
    await expect(dialog(page)).to_have_count(0)
    await page.keyboard.press("Escape")
    await expect(tile(page, "Labelled")).to_be_focused()


async def test_planning_again_keeps_the_plan_and_offers_no_reviewer(browsers, team):
    await gate(team)
    card_id = await new_card(team, "Planned")
    plan = {"criteria": "It works", "scope": ["src/a,b/**", "docs"], "budgetTokens": 5000}
    plan |= {"deadlineSeconds": 100, "evalThreshold": 0.5}
    await must(team, "planCard", cardId=card_id, assignee="ann", **plan)
    await must(team, "forceCard", cardId=card_id, stage="BACKLOG", reason="Think again")
    page = await browsers.open(team)
    await tile(column(page, "Backlog"), "Planned").press("2")
    await expect(page.get_by_label("Worker").get_by_role("option")).to_have_text(["lead", "ann", "bob"])
    await button(page, "Plan card").click()
    await expect(tile(column(page, "Planned"), "Planned")).to_be_focused()
    await expect(toast(page)).to_be_empty()
    assert (await team.gql(PLAN, id=card_id))["card"]["gate"] == {"stage": "PLANNED", **plan}
