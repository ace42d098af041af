import asyncio

from playwright.async_api import expect

from tests.dashboard.browser import button, column, connection, dialog, settled, tile
from tests.support.calls import end, must, new_card, take


async def test_two_browsers_see_each_others_changes(browsers, team):
    card_id = await new_card(team, "Shared")
    one, two = [await browsers.open(team, f"/board?card={card_id}") for _ in range(2)]
    await two.get_by_label("Add a comment").fill("Half a thought")

    await one.get_by_label("Add a comment").fill("From one")
    await button(one, "Comment").click()
    await expect(column(two, "Conversation")).to_contain_text("From one")
    await expect(one.get_by_label("Add a comment")).to_have_value("")
    await expect(two.get_by_label("Add a comment")).to_have_value("Half a thought")

    await button(two, "Assignee: Unassigned").click()
    await dialog(two).get_by_role("combobox").select_option("bob")
    await two.keyboard.press("Tab")
    await two.keyboard.press("Control+Enter")
    await expect(tile(one, "Shared")).to_contain_text("bob")


async def test_after_a_restart_the_page_equals_a_fresh_load(browsers, team, server, start_server):
    # The team's own server goes on writing while the browser's is down.
    fragile = start_server(database_url=server.database_url)
    first = await new_card(team, "First", assignee="ann")
    await new_card(team, "Second", blockedBy=[first])
    page = await browsers.open(team.on(fragile), f"/board?card={first}")
    await settled(page)

    fragile.kill()
    await expect(connection(page)).to_have_text("Reconnecting")
    session, ann = await take(team, "ann")
    await must(ann, "updateCard", cardId=first, status="DOING")
    await must(ann, "commentOnCard", cardId=first, body="While you were away")
    await must(ann, "heartbeat", sessionId=session["id"], usage={"microUsd": 1_500_000})
    await must(ann, "updateCard", cardId=first, status="DONE", note="Finished")
    await end(team, session)
    await must(team, "configureBoard", paused=True)
    await new_card(team, "Third", assignee="bob")
    await asyncio.to_thread(fragile.start)

    fresh = await browsers.open(team.on(fragile), f"/board?card={first}")
    await settled(fresh)
    await expect(tile(column(fresh, "Done"), "First")).to_contain_text("$1.50")
    await expect(connection(page)).to_have_text("Live")
    for part in [".page", ".panel [aria-label=Note]"]:
        await expect(page.locator(part)).to_have_text(await fresh.locator(part).text_content())
    history = ".conversation :is(.step > span, .markdown)"
    await expect(page.locator(history)).to_have_text(await fresh.locator(history).all_text_contents())


async def test_a_long_column_draws_only_what_is_scrolled_to(browsers, team):
    for start in range(0, 120, 20):
        await asyncio.gather(*[new_card(team, f"Card {number}.") for number in range(start, start + 20)])
    page = await browsers.open(team)
    await expect(column(page, "To do").locator(".count")).to_have_text("120")
    await expect(page.locator(".tile")).to_have_count(25)
    await page.locator(".tile").last.scroll_into_view_if_needed()
    await expect(page.locator(".tile")).to_have_count(50)
    await page.get_by_label("Search cards").fill("119.")
    await expect(page.locator(".tile-title")).to_have_text(["Card 119."])
