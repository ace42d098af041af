"""The Team and Report pages, which follow the server without asking it."""

import re
from datetime import UTC, datetime, timedelta

import asyncpg
from playwright.async_api import expect

from tests.dashboard.browser import PHONE, button, column, dialog, settled, toast
from tests.support.calls import end, must, new_card, run_by_hand, take


async def schedules_of(team):
    return (await team.gql("{ schedules { nodes { id agent prompt cron paused } } }"))["schedules"]["nodes"]


async def test_a_schedule_is_made_edited_paused_and_deleted_and_a_cooldown_is_ended(browsers, team):
    page = await browsers.open(team, "/team")
    schedules = column(page, "Schedules")
    await button(page, "New schedule").click()
    await dialog(page).get_by_label("Agent").select_option("bob")
    await dialog(page).get_by_label("Prompt").fill("Count the leap days")
    await dialog(page).get_by_label("Cron line").fill("mornings")
    await button(page, "Create schedule").click()
    await expect(dialog(page).get_by_role("alert")).to_contain_text("cron")
    await dialog(page).get_by_label("Cron line").fill("0 9 29 2 *")
    await button(page, "Create schedule").click()

    await button(schedules, "Edit the schedule").click()
    (made,) = await schedules_of(team)
    await must(team, "updateSchedule", scheduleId=made["id"], cron="0 8 29 2 *")
    await dialog(page).get_by_label("Prompt").fill("Count them twice")
    await button(page, "Save schedule").click()
    await button(schedules, "Pause").click()
    await expect(schedules).to_contain_text("Paused")
    both_edits = {"agent": "bob", "prompt": "Count them twice", "cron": "0 8 29 2 *", "paused": True}
    assert await schedules_of(team) == [made | both_edits]
    await button(schedules, "Resume").click()
    await expect(schedules).to_contain_text("Next in")

    await must(team, "updateAgent", name="bob", budget={"microUsd": 0})
    await button(schedules, "Run now").click()
    await expect(toast(page)).to_contain_text(re.compile("Nothing started.*budget"))
    await expect(schedules).to_contain_text(re.compile("Nothing started last time.*budget"))
    await button(schedules, "Delete the schedule").click()
    await button(page, "Delete schedule").click()
    await expect(schedules).to_contain_text("No schedules")

    card_id = await new_card(team, "Limited", assignee="ann")
    session, _ = await take(team, "ann")
    later = (datetime.now(UTC) + timedelta(hours=2)).isoformat()
    await must(team, "endSession", sessionId=session["id"], stopReason="rate_limited", retryAt=later)
    await expect(column(page, "Agents")).to_contain_text("usage limit was reached. It tries again in 2h")
    await button(page, "Resume ann").click()
    assert (await take(team, "ann"))[0]["cardId"] == card_id


async def test_spend_adds_up_by_period_and_runs_are_paged_and_filtered_on_a_phone(browsers, team, server):
    budget = {"microUsd": 10_000_000, "tokens": 4000, "period": "MONTH"}
    await must(team, "updateAgent", name="ann", roster=["bob"], budget=budget)
    old, _ = await run_by_hand(team, "bob")
    await must(team, "endSession", sessionId=old["id"], stopReason="exit_1", usage={"microUsd": 4_000_000})
    sql = await asyncpg.connect(server.database_url)
    await sql.execute("UPDATE sessions SET ended_at = now() - interval '3 days' WHERE id = $1", old["id"])
    await sql.close()
    for _ in range(24):
        await end(team, (await run_by_hand(team, "bob"))[0])
    root, ann = await run_by_hand(team, "ann")
    await must(ann, "heartbeat", sessionId=root["id"], usage={"microUsd": 1_000_000})
    await must(ann, "createSession", agent="bob", message="Help")
    child, _ = await take(team, "bob")
    await must(team, "endSession", sessionId=child["id"], stopReason="end_turn", usage={"tokens": 3000})

    page = await browsers.open(team, "/team", viewport=PHONE)
    await expect(page.get_by_role("meter", name="Dollar budget")).to_have_attribute("aria-valuenow", "10")
    await expect(page.get_by_role("meter", name="Token budget")).to_have_attribute("aria-valuenow", "75")
    lines = column(page, "Spend").locator("tbody tr, tfoot tr")
    today = ["bob 25 — 3,000", "Still running $1.00 0", "Total 25 $1.00 3,000"]
    await expect(lines).to_have_text(today, use_inner_text=True)
    await page.get_by_label("Period").select_option("Last 7 days")
    await expect(lines.last).to_have_text("Total 26 $5.00 3,000", use_inner_text=True)

    runs = column(page, "Runs").get_by_role("listitem")
    await expect(runs).to_have_count(25)
    await button(page, "Older runs").click()
    await expect(runs).to_have_count(2)
    await page.get_by_label("Runs of", exact=True).select_option("ann")
    await expect(runs).to_contain_text(["Running"])
    await page.get_by_label("Runs of", exact=True).select_option("bob")
    await page.get_by_label("Status of runs").select_option("Failed")
    await expect(runs).to_contain_text(["exited with status 1"])
    assert await runs.locator(".run-about").evaluate("(text) => text.scrollWidth <= text.clientWidth")


async def test_the_report_follows_the_night(browsers, team):
    page = await browsers.open(team, "/needs-you")
    await page.get_by_role("link", name="Report").click()
    await expect(column(page, "Finished")).to_contain_text("No card was completed")
    for title, status in [("Shipped", "DONE"), ("Stuck", "BLOCKED")]:
        card_id = await new_card(team, title, assignee="ann")
        session, ann = await take(team, "ann")
        await must(ann, "updateCard", cardId=card_id, status=status, note=f"{title} at *dawn*")
        await must(team, "endSession", sessionId=session["id"], stopReason="end_turn", usage={"microUsd": 1_250_000})
    await expect(column(page, "Finished").get_by_role("listitem")).to_contain_text(["Shipped at dawn"])
    await expect(column(page, "Spend").locator("tfoot")).to_contain_text("$2.50")
    await expect(page.locator(".figures")).to_contain_text("Spend$2.50")
    await column(page, "Needs you now").get_by_role("link", name="Parked").click()
    await expect(column(page, "Parked")).to_contain_text("Stuck at dawn")


async def test_an_idle_page_sends_no_requests(browsers, showcase):
    page = await browsers.open(showcase.org)
    await page.clock.install()
    await page.reload()
    sent = []
    page.on("request", lambda request: sent.append(request.post_data or request.url))

    async def requests_in_seven_seconds():
        """Of the page's own time, which passes at once. The limit is the socket's patience for an answer to a ping."""
        sent.clear()
        await page.clock.run_for(7_000)
        await settled(page)
        return list(sent)

    for link in [*showcase.views.values(), "/board?q=the"]:
        await page.goto(f"{showcase.org.url}/#{link}")
        await settled(page)
        # The first reads may still be going out. A page that polls is never quiet, however often it is tried.
        for _ in range(5):
            if not await requests_in_seven_seconds():
                break
        assert sent == [], link
