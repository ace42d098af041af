import re

from playwright.async_api import expect

from tests.dashboard.browser import button, column, tile, toast
from tests.support.calls import must, new_card, read_card, take


async def test_a_card_is_created_edited_assigned_and_cancelled(browsers, team):
    page = await browsers.open(team)
    await expect(page.get_by_text("No cards yet")).to_be_visible()
    await page.keyboard.press("c")
    await page.get_by_label("Title").fill("Write the post")
    await page.get_by_label("Brief").fill("Keep it short")
    await page.get_by_label("Priority").fill("2")
    await page.get_by_label("Labels").fill("docs; launch,")
    await button(page, "Create card").click()
    card = tile(column(page, "To do"), "Write the post")
    await expect(card).to_contain_text(re.compile("Priority 2.*docs.*launch.*Needs an assignee"))
    card_id = await card.get_attribute("id")

    await card.click()
    panel = page.get_by_role("complementary", name="Card")
    await button(panel, "Edit").click()
    await page.get_by_label("Title").fill("Write the launch post")
    await must(team, "editCard", cardId=card_id, body="Changed meanwhile")
    await button(page, "Save").click()
    await expect(panel.get_by_role("heading", name="Write the launch post")).to_be_visible()
    await expect(column(panel, "Brief")).to_contain_text("Changed meanwhile")

    await button(panel, "Assignee: Unassigned").click()
    await page.get_by_role("dialog").get_by_label("Assignee").select_option("ann")
    await button(page.get_by_role("dialog"), "Assign").click()
    session, _ = await take(team, "ann")
    assert session["cardId"] == card_id

    await button(panel, "Cancel card").click()
    await page.get_by_label("Reason").fill("Not this week")
    await button(page.get_by_role("dialog"), "Cancel card").click()
    await expect(column(panel, "Note")).to_contain_text("Not this week")
    await expect(tile(column(page, "Done"), "launch post")).to_contain_text("Cancelled")


async def test_cards_move_by_drag_and_by_keyboard(browsers, team):
    await must(team, "configureBoard", paused=True)
    first = await new_card(team, "First", assignee="ann")
    await new_card(team, "Second", assignee="bob")
    page = await browsers.open(team)
    await tile(page, "First").drag_to(column(page, "Done"))
    await page.get_by_label("Note").fill("Did it by hand")
    await button(page, "Finish card").click()
    await expect(tile(column(page, "Done"), "First")).to_be_visible()
    assert (await read_card(team, first))["note"] == "Did it by hand"

    await expect(page.get_by_role("dialog")).to_have_count(0)
    await tile(page, "First").focus()
    await page.keyboard.press("ArrowLeft")
    await page.keyboard.press("Shift+ArrowRight")
    await expect(tile(column(page, "Doing"), "Second")).to_be_focused()
    await page.keyboard.press("1")
    await expect(tile(column(page, "To do"), "Second")).to_be_focused()
    await page.keyboard.press("Enter")
    await expect(page.get_by_role("heading", name="Second")).to_be_visible()
    await page.keyboard.press("Escape")
    await expect(tile(page, "Second")).to_be_focused()


async def test_refusals_are_shown_in_words_and_lose_no_typing(browsers, team):
    first = (await must(team, "createCard", title="First"))["card"]["id"]
    await new_card(team, "Second", assignee="ann", blockedBy=[first])
    page = await browsers.open(team)
    first_number, second_number = [await tile(page, t).locator(".number").inner_text() for t in ["First", "Second"]]
    await tile(page, "Second").drag_to(column(page, "Doing"))
    await expect(toast(page)).to_contain_text(first_number)
    await expect(tile(column(page, "Blocked"), "Second")).to_contain_text(f"Waits on {first_number}")

    await tile(page, "First").press("e")
    await page.get_by_label("Brief").fill("A long thought")
    await page.get_by_label("Waits on").fill(second_number)
    await button(page, "Save").click()
    await expect(page.get_by_role("alert")).to_contain_text(second_number)
    await page.get_by_label("Waits on").fill("#999")
    await button(page, "Save").click()
    await expect(page.get_by_role("alert")).to_contain_text("no card #999")
    await expect(page.get_by_label("Brief")).to_have_value("A long thought")


async def test_pausing_and_filters_that_survive_a_reload(browsers, team):
    page = await browsers.open(team)
    await button(page, "Pause").click()
    await expect(page.get_by_text("This board is paused")).to_be_visible()
    await new_card(team, "Fix the login", assignee="ann", labels=["bug"])
    await new_card(team, "Fix the docs", assignee="ann")
    await new_card(team, "Fix the build", assignee="bob", labels=["bug"])
    await new_card(team, "Plan & ship?", assignee="ann", labels=["bug"])
    await expect(tile(page, "Board is paused")).to_have_count(4)

    await page.keyboard.press("/")
    await page.keyboard.type("THE fix")
    await expect(page.locator(".tile")).to_have_count(3)
    await page.get_by_label("Filter by assignee").select_option("ann")
    await page.get_by_label("Filter by label").select_option("bug")
    await page.reload()
    await expect(page.locator(".tile-title")).to_have_text(["Fix the login"])
    await page.get_by_label("Search cards").fill("& ship?")
    await expect(page.locator(".tile-title")).to_have_text(["Plan & ship?"])
    await button(page, "Resume").click()
    await take(team, "bob")


async def test_search_reaches_briefs_notes_and_comments(browsers, team):
    await new_card(team, "In a brief", body="Mind the walrus")
    await must(team, "editCard", cardId=await new_card(team, "In a note"), status="BLOCKED", note="A walrus is here")
    commented = await new_card(team, "In a comment")
    page = await browsers.open(team)
    await expect(page.locator(".tile")).to_have_count(3)
    await page.get_by_label("Search cards").press_sequentially("walrus")
    await expect(page.locator(".tile-title")).to_have_text(["In a brief", "In a note"])
    await must(team, "commentOnCard", cardId=commented, body="Another walrus")
    await expect(page.locator(".tile-title")).to_have_text(["In a brief", "In a comment", "In a note"])
    await page.get_by_label("Search cards").fill("narwhal")
    await expect(page.get_by_text("No card matches")).to_have_count(4)


async def test_a_gated_card_is_planned_refused_and_forced(browsers, team):
    await must(team, "configureBoard", gates={"wipInProgress": 1})
    await new_card(team, "Risky")
    page = await browsers.open(team)
    await tile(column(page, "Backlog"), "Risky").drag_to(column(page, "Planned"))
    await page.get_by_label("Acceptance criteria").fill("It works")
    await page.get_by_label("Worker").select_option("ann")
    await button(page, "Plan card").click()
    session, ann = await take(team, "ann")
    await must(ann, "updateCard", cardId=session["cardId"], status="DOING")
    await expect(column(page, "In progress")).to_contain_text("WIP 1/1")

    await tile(page, "Risky").drag_to(column(page, "Done"))
    await expect(toast(page)).to_contain_text("submits it for review")
    await tile(page, "Risky").click()
    await button(page, "Force stage").click()
    await page.get_by_role("dialog").get_by_label("Stage").select_option("Done")
    await page.get_by_label("Reason").fill("Hotfix")
    await button(page, "Force card").click()
    await expect(column(page, "Conversation")).to_contain_text(
        re.compile("refused a move of it to Done.*forced it to Done")
    )


async def test_the_first_board_appears_by_itself(browsers, org):
    page = await browsers.open(org)
    await expect(page.get_by_text("No board yet")).to_be_visible()
    await must(org, "createAgent", name="lead", ceo=True)
    await new_card(org, "Hello")
    await expect(tile(page, "Hello")).to_be_visible()
