"""Archiving from the dashboard, and a run's reads of notes."""

from playwright.async_api import expect

from tests.dashboard.browser import button, panel, tile, toast
from tests.support.calls import must, new_card, run_by_hand


async def test_cards_are_archived_found_and_brought_back(browsers, team):
    cards = [await new_card(team, title, status="DONE", body="Done") for title in ("Plum", "Pear", "Fig")]
    await new_card(team, "Open")
    page = await browsers.open(team)
    titles, rows = page.locator(".tile-title"), page.locator(".row.archived .clip")
    await tile(page, "Plum").click()
    await button(panel(page), "Archive").click()
    await expect(button(panel(page), "Unarchive")).to_be_visible()
    await must(team, "commentOnCard", cardId=cards[0], body="Still followed")
    await expect(panel(page)).to_contain_text("Still followed")
    await expect(titles).to_have_text(["Open", "Fig", "Pear"])

    await page.goto(f"{team.url}/#/board?card=1")
    await expect(panel(page)).to_contain_text("Plum")
    await button(page, "Close card").click()
    await page.get_by_label("Search cards").fill("plum")
    await page.get_by_role("link", name="1 archived").click()
    await expect(rows).to_have_text(["Plum"])
    await page.get_by_label("Search cards").fill("")
    await button(page, "Archive old cards").click()
    await page.get_by_label("Done more than this many days ago").fill("0")
    await button(page.get_by_role("dialog"), "Archive").click()
    await expect(toast(page)).to_contain_text("Archived 2 cards.")
    await expect(rows).to_have_text(["Fig", "Pear", "Plum"])
    await button(page.locator(".row.archived", has_text="Pear"), "Unarchive").click()
    await expect(rows).to_have_text(["Fig", "Plum"])

    await button(page, "Archive board").click()
    await button(page.get_by_role("dialog"), "Archive board").click()
    await page.get_by_role("link", name="lead\u2019s board").click()
    await expect(page.locator(".banner")).to_contain_text("This board is archived")
    await expect(titles).to_have_text(["Open", "Pear"])
    await page.locator(".banner").get_by_role("link").click()
    await button(page, "Unarchive board").click()
    await expect(button(page, "Archive board")).to_be_visible()


async def test_a_runs_page_shows_when_it_wrote_and_read_notes(browsers, team):
    session, run = await run_by_hand(team, "ann")
    await run.gql("{ notes(input: {}) { total } }")
    await must(run, "writeNote", text="The cache is cold")
    page = await browsers.open(team)
    await page.goto(f"{team.url}/#/session/{session['id']}")
    await expect(page.locator(".timeline > li")).to_have_count(2)
    await run.gql("{ notes(input: {}) { total } }")
    await expect(page.locator(".timeline > li")).to_contain_text(
        ["was shown none", "The cache is cold", "Read 1 note, up to note 1"]
    )
