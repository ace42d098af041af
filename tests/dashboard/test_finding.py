"""What a person looks for is on the screen."""

from playwright.async_api import expect

from tests.dashboard.browser import LAPTOP, PHONE, button, column, panel, tile, toast
from tests.dashboard.scenes import gate
from tests.support.calls import hire, must, new_card

CUT_OFF = "(all) => all.filter((each) => each.scrollWidth > each.clientWidth).map((each) => each.textContent)"


async def test_search_filters_and_the_graph_lead_to_the_card(browsers, team):
    await must(team, "configureBoard", paused=True)
    chain = [await new_card(team, "Link 0", assignee="ann", body="See #9911")]
    for number in range(1, 12):
        chain.append(await new_card(team, f"Link {number}", assignee="ann", blockedBy=chain[-1:]))
    await must(team, "commentOnCard", cardId=await new_card(team, "Loose end"), body="A walrus")
    page = await browsers.open(team)
    search, titles = page.get_by_label("Search cards"), page.locator(".tile-title")
    number = await tile(page, "Loose end").locator(".number").inner_text()
    for words, title in [(number[1:], "Loose end"), ("#9911", "Link 0"), ("loose walrus", "Loose end")]:
        await search.fill(words)
        await expect(titles).to_have_text([title])
    await button(page, "Clear").click()
    await page.get_by_label("Filter by assignee").select_option(label="Unassigned")
    await expect(titles).to_have_text(["Loose end"])

    await button(page, "New card").click()
    await page.get_by_label("Title").fill("Hidden by the filter")
    await page.get_by_label("Assignee", exact=True).select_option("bob")
    await button(page, "Create card").click()
    await button(toast(page), "Open it").click()
    await expect(panel(page)).to_contain_text("Hidden by the filter")

    await page.goto(f"{team.url}/#/board?card={chain[-1]}")
    await page.get_by_role("link", name="See graph").click()
    await expect(page.locator(".node", has_text="Link 11")).to_be_in_viewport()
    await search.fill("narwhal")
    await expect(page.get_by_role("heading", name="No match")).to_be_visible()
    assert (await page.locator(".empty").bounding_box())["width"] <= 380
    assert await page.locator(".empty-icon").evaluate("(icon) => icon.offsetWidth") < 60


async def test_a_gated_board_fits_a_laptop_and_a_long_name_fits_a_phone(browsers, org):
    team = await hire(org, "ann")
    await must(team, "renameAgent", name="lead", newName="engineering-manager-europe-west")
    await gate(team)
    await must(team, "cancelCard", cardId=await new_card(team, "Finished"), reason="No")
    await new_card(team, "Open")
    page = await browsers.open(team, viewport=LAPTOP)
    await expect(column(page, "Done")).to_be_in_viewport(ratio=1)
    assert await page.locator(".column-head, .column-head > *").evaluate_all(CUT_OFF) == []
    await tile(page, "Open").click()
    await expect(panel(page)).to_contain_text("Open")
    await button(page, "New card").click(trial=True)
    await page.keyboard.press("Escape")

    await page.set_viewport_size(PHONE)
    await page.get_by_label("Search cards").fill("finished")
    for control in [tile(page, "Finished"), button(page, "Sign out"), page.get_by_role("link", name="Insight")]:
        await expect(control).to_be_in_viewport(ratio=1)
    assert await page.locator("html, .sidebar").evaluate_all(CUT_OFF) == []
