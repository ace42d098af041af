"""What the page says has happened, or would help, is so."""

import re

from playwright.async_api import expect

from tests.dashboard.browser import button, column, dialog, panel, toast
from tests.dashboard.scenes import gate, submitted
from tests.support.calls import end, must, new_card, run_by_hand, take

FOR_AGENTS = re.compile(r"ses_|crd_|exit_1|BigInt|board's owner")


async def test_each_parked_card_is_offered_what_would_start_it(browsers, team):
    async def show(card_id):
        await page.goto(f"{team.url}/#/board?card={card_id}")
        return panel(page).locator(".waiting")

    page = await browsers.open(team)
    waiting = await show(await new_card(team, "Nobody's", status="BLOCKED"))
    await expect(waiting.get_by_role("button")).to_have_text(["Cancel card", "Assign"])

    await must(team, "createSchedule", agent="bob", cron="0 9 29 2 *", prompt="Count")
    (schedule,) = (await team.gql("{ schedules { nodes { id } } }"))["schedules"]["nodes"]
    await must(team, "fireSchedule", scheduleId=schedule["id"])
    session, _ = await take(team, "bob")
    await end(team, session, "exit_1")
    await must(team, "configureBoard", paused=True)
    waiting = await show(session["cardId"])
    await expect(waiting).to_contain_text("the program exited with status 1")
    await expect(waiting).not_to_contain_text(FOR_AGENTS)
    await button(waiting, "Retry").click()
    await expect(toast(page)).to_have_text("Nothing started. The board is paused.")
    await must(team, "configureBoard", paused=False)
    await button(waiting, "Retry").click()
    assert (await take(team, "bob"))[0]["cause"] == "SCHEDULE"

    await must(team, "updateAgent", name="ann", budget={"microUsd": 0})
    await button(await show(await new_card(team, "Costly", assignee="ann")), "Raise budget").click()
    await page.get_by_label("Dollars").fill("1e20")
    await button(page, "Save budget").click()
    await expect(dialog(page).get_by_role("alert")).to_have_text("A number is too large, or is not a whole number.")
    await page.get_by_label("Dollars").fill("5")
    await button(page, "Save budget").click()
    session, ann = await take(team, "ann")
    await must(ann, "updateCard", cardId=session["cardId"], status="DONE", note="Done")
    await end(team, session)

    await gate(team)
    card_id = await submitted(team, "Reviewed")
    await end(team, (await take(team, "rex"))[0], "exit_1")
    await button(await show(card_id), "Review again").click()
    assert (await take(team, "rex"))[0]["cardId"] == card_id


async def test_figures_name_their_parts_and_the_replay_shows_the_moment_that_it_names(browsers, team):
    await must(team, "cancelCard", cardId=await new_card(team, "Dropped"), reason="No")
    for number in range(21):
        await new_card(team, f"Card {number}", status="DONE", body="Done")
    session, ann = await run_by_hand(team, "ann")
    await must(ann, "heartbeat", sessionId=session["id"], usage={"tokens": 1200, "microUsd": 2_000_000})
    page = await browsers.open(team, "/insight?at=23")
    replay, slider = column(page, "Replay"), page.get_by_role("slider")
    await expect(replay.get_by_role("group", name="Done")).to_be_in_viewport()
    await expect(page.locator(".figures")).to_contain_text(
        re.compile(r"21and 1 cancelled.*\$2.00\$2.00 of it on no card.*Tokens1.2K")
    )
    await button(replay, "2 more").click()
    await replay.locator(".tile", has_text=re.compile("Dropped.*Cancelled")).click()
    await expect(panel(page)).to_contain_text("as it is now")
    await page.keyboard.press("Escape")

    await column(page, "Tokens").get_by_role("img", name="1.2K tokens").press("ArrowLeft")
    await expect(page.locator(".day:focus .tip")).to_contain_text("0 tokens")
    await expect(page.locator(".day:focus .tip")).to_be_visible()

    await slider.press("Home")
    await expect(replay).to_contain_text("Event 1 ")
    await slider.hover(position={"x": 6, "y": 8})
    box = await slider.bounding_box()
    await page.mouse.down()
    for x in (box["width"] / 2, 6):
        await page.mouse.move(box["x"] + x, box["y"] + 8)
    await page.mouse.up()
    await button(replay, "Play the replay").click()
    await expect(replay).to_contain_text("Card 0")

    await page.route("**/graphql", lambda route: route.abort())
    await slider.press("End")
    await expect(replay).to_contain_text("The server cannot be reached.")
    await expect(replay.locator(".tile")).to_have_count(0)
