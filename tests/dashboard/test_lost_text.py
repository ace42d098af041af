"""What a person has typed is not lost, sent twice, or written over someone else's."""

import asyncio

from playwright.async_api import expect

from tests.dashboard.browser import button, dialog, panel, tile, toast
from tests.support.calls import must, new_card, read_card

TEXTS = "query($id: ID!) { card(id: $id) { title body labels } }"


async def lose_the_next_answer(page):
    """The server gets the next write, and the page does not hear back."""

    async def lose(route):
        if "mutation" not in route.request.post_data or lost:
            await route.fallback()
        else:
            lost.append(await route.fetch())
            await route.abort()

    lost = []
    await page.route("**/graphql", lose)


async def test_the_second_of_two_editors_is_told_and_keeps_their_text(browsers, team):
    card_id = await new_card(team, "Shared", body="The first brief")
    page = await browsers.open(team)
    await tile(page, "Shared").press("e")
    await page.get_by_label("Brief").fill("Mine")
    await page.keyboard.press("Escape")
    await must(team, "editCard", cardId=card_id, body="Theirs", labels=["theirs"])

    # The draft outlasts a reload, and still knows which version it began from.
    await page.reload()
    await tile(page, "Shared").press("e")
    await expect(page.get_by_label("Brief")).to_have_value("Mine")
    await must(team, "editCard", cardId=card_id, title="Renamed")
    await button(page, "Save").click()
    await expect(dialog(page).get_by_role("alert")).to_contain_text("BriefTheirs")
    await expect(page.get_by_label("Brief")).to_have_value("Mine")
    assert (await team.gql(TEXTS, id=card_id))["card"]["body"] == "Theirs"

    await button(page, "Save").click()
    await expect(dialog(page)).to_have_count(0)
    assert await team.gql(TEXTS, id=card_id) == {"card": {"title": "Renamed", "body": "Mine", "labels": ["theirs"]}}
    assert await page.evaluate("Object.keys(localStorage)") == ["wakeboard.key"]


async def test_a_failure_after_closing_is_reported_and_a_lost_answer_doubles_nothing(browsers, team):
    page = await browsers.open(team)
    await button(page, "New card").first.click()
    await page.get_by_label("Title").fill("Once")
    await page.get_by_label("Brief").fill("The first brief")
    closed = asyncio.Event()

    async def hold_writes(route):
        if "mutation" in route.request.post_data:
            await closed.wait()
        await route.fallback()

    await lose_the_next_answer(page)
    await page.route("**/graphql", hold_writes)
    await button(page, "Create card").click()
    await button(dialog(page), "Close").click()
    closed.set()
    await expect(toast(page)).to_contain_text("Not saved. The server cannot be reached.")
    await button(page, "Open the form").click()
    await expect(page.get_by_label("Brief")).to_have_value("The first brief")
    await page.get_by_label("Brief").fill("The amended brief")
    await button(page, "Create card").click()
    await button(toast(page), "Open it").click()
    await expect(panel(page)).to_contain_text("The amended brief")
    await expect(page.locator(".tile")).to_have_count(1)

    box = panel(page).get_by_role("textbox")
    await box.fill("Hello")
    await lose_the_next_answer(page)
    await button(panel(page), "Comment").click()
    await expect(panel(page).get_by_role("alert")).to_contain_text("cannot be reached")
    await page.reload()
    await expect(box).to_have_value("Hello")
    await box.fill("Hello again")
    await button(panel(page), "Comment").click()
    await expect(panel(page).get_by_role("alert")).to_contain_text("Your first version did arrive")
    await button(panel(page), "Discard draft").click()
    await expect(box).to_have_value("")
    await expect(panel(page).get_by_role("alert")).to_have_count(0)
    card = await read_card(team, await tile(page, "Once").get_attribute("id"))
    assert [comment["body"] for comment in card["comments"]["nodes"]] == ["Hello"]


async def test_a_draft_that_is_typed_over_does_not_replace_the_card_that_it_made(browsers, team):
    page = await browsers.open(team)
    await lose_the_next_answer(page)
    for title in ["Arrived unseen", "Another matter"]:
        await button(page, "New card").first.click()
        await page.get_by_label("Title").fill(title)
        await button(page, "Create card").click()
        await expect(tile(page, title)).to_be_visible()
        await page.keyboard.press("Escape")
    await expect(page.locator(".tile-title")).to_have_text(["Arrived unseen", "Another matter"])
