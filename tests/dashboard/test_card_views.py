"""A card's conversation, a live run, a change and the landing queue."""

import asyncio
import re

from playwright.async_api import expect

from tests.dashboard.browser import button, column, connection, dialog, panel, settled, tile, toast
from tests.dashboard.looks import assert_looks_right
from tests.dashboard.scenes import as_person, hand_in, print_output
from tests.support.calls import call, end, must, new_card, read_card, take

BRIEF = """## Goal
Serve the **API**, as in #{other}. See https://docs.example/ports and ![the plan](https://docs.example/plan.png).

| port | use |
| ---: | --- |
| 443 | <b>public</b> |

```python
def serve(port=443):  # Not 80
    return listen("0.0.0.0", port)
```"""
PATCH = """diff --git a/src/my app.py b/src/my app.py
--- a/src/my app.py\t
+++ b/src/my app.py\t
@@ -9,3 +9,3 @@ def serve():
     start()
--- old rule
+    listen("<b>\u202e")  # A comment that is long enough to need a second line on a phone, and on a laptop as well
     stop()
diff --git "a/caf\\303\\251.png" "b/caf\\303\\251.png"
new file mode 100644
Binary files /dev/null and "b/caf\\303\\251.png" differ
"""
FILES = [("src/my app.py", 1, 1), ("café.png", None, None)]


async def test_a_card_reads_as_a_conversation(browsers, team):
    other = await new_card(team, "Buy a certificate")
    number = (await team.gql("query($id: ID!) { card(id: $id) { number } }", id=other))["card"]["number"]
    card_id = await new_card(team, "Open a port", body=BRIEF.format(other=number), assignee="ann")
    page = await browsers.open(await as_person(team), f"/board?card={card_id}")
    brief, entries = column(page, "Brief"), page.locator(".conversation > .entry")
    await expect(brief.get_by_role("cell")).to_have_text(["443", "<b>public</b>"])
    await expect(brief.locator("[data-token=k]")).to_have_text(["def", "return"])
    await expect(brief.get_by_role("link", name="the plan")).to_have_attribute("href", "https://docs.example/plan.png")

    session, ann = await take(team, "ann")
    await must(ann, "updateCard", cardId=card_id, status="DOING", note="First *finding*")
    await must(ann, "askPerson", cardId=card_id, question="Which port?", options=["80", "443"])
    await end(team, session)
    await expect(button(panel(page), "443")).to_be_visible()
    await assert_looks_right(page)
    await button(panel(page), "443").press("Enter")
    await expect(entries.last).to_contain_text(re.compile(r"Pat.*Answer.*443\s*Not delivered yet"))

    session, ann = await take(team, "ann")
    await must(ann, "updateCard", cardId=card_id, status="DOING", note="Second finding")
    await expect(panel(page)).to_contain_text("A reply goes into ann\u2019s run")
    box = panel(page).get_by_role("textbox")
    await box.fill("Only a remark")
    await box.press("Control+Enter")
    await expect(box).to_have_value("")
    await box.fill("Use `8443`")
    for key in ["Tab", "Tab", "Enter"]:
        await page.keyboard.press(key)
    await expect(entries.last).to_contain_text(re.compile(r"Reply.*Use 8443\s*Not delivered yet"))
    await expect(entries.last).to_be_in_viewport()
    assert (await call(ann, "updateCard", cardId=card_id, status="DONE"))["code"] == "unread_reply"
    await expect(entries.last).to_contain_text("Delivered just now")

    await must(team, "cancelCard", cardId=card_id, reason="Not needed")
    texts = ["First finding", "Which port?", "443", "Second finding", "Only a remark", "Use 8443", "Not needed"]
    await expect(entries.locator(".markdown")).to_contain_text(texts)
    await expect(entries.locator(".delivery")).to_have_count(2)
    await expect(page.locator(".conversation .run")).to_contain_text(["Completed", "Stopped by"])
    await expect(panel(page).locator(".properties")).to_contain_text(re.compile(r"Took\d+[sm]"))
    await assert_looks_right(page)

    await asyncio.gather(*[must(team, "commentOnCard", cardId=other, body="Again") for _ in range(60)])
    await brief.get_by_role("link", name=f"#{number}").press("Enter")
    await expect(panel(page).get_by_role("heading", name="Buy a certificate")).to_be_visible()
    await expect(entries).to_have_count(50)
    await button(page, "Show earlier").click()
    await expect(entries).to_have_count(60)
    await expect(button(page, "Show earlier")).to_have_count(0)


async def test_a_run_is_watched_through_a_restart_then_fails_and_another_is_stopped(
    browsers, team, server, start_server
):
    fragile = start_server(database_url=server.database_url)
    card_id = await new_card(team, "Build it", assignee="ann")
    session, ann = await take(team, "ann")

    async def renew_lease():
        await must(team, "heartbeat", sessionId=session["id"])

    await must(ann, "updateCard", cardId=card_id, status="DOING")
    await print_output(team, session, 0, *[f"line {number}\n" for number in range(600)])
    page = await browsers.open((await as_person(team)).on(fragile), f"/board?card={card_id}")
    await expect(tile(page, "Build it")).to_contain_text("line 599")
    await assert_looks_right(page)
    await renew_lease()
    await panel(page).get_by_role("link", name="Watch").press("Enter")
    output = page.get_by_role("group", name="Lines of output")
    await expect(output).to_contain_text("line 599")
    await renew_lease()

    called = {"kind": "TOOL_CALL", "tool": "Bash", "text": '{"command": "make \\"all\\"", "timeout": 5}'}
    said, result = {"kind": "SAID", "text": "Building <b>now</b>"}, {"kind": "TOOL_RESULT", "text": "ok\n" * 3}
    await print_output(team, session, 600, "\x1b[32m10%\r10", "0%\x1b[0m\n", said, called, result)
    await expect(output.get_by_text("Building <b>now</b>")).to_be_in_viewport()
    await expect(output).to_contain_text('Bash make "all"')
    await expect(output).not_to_contain_text("timeout")
    await output.locator("summary", has_text="Bash").press("Enter")
    await expect(output).to_contain_text("timeout: 5")
    await must(ann, "writeNote", text="For every tree", scope="BOARD")
    await expect(column(page, "Notes")).to_contain_text(re.compile("Board-wide.*For every tree"))
    await assert_looks_right(page)
    await renew_lease()

    # A reader who has scrolled up stays where they are, and misses nothing that is printed while the server is away.
    while "line 0\n" not in await output.text_content():
        await output.press("Home")
        await page.evaluate("() => new Promise(requestAnimationFrame)")
    fragile.kill()
    await expect(connection(page)).to_have_text("Reconnecting")
    await print_output(team, session, 605, {"kind": "SAID", "text": "Meanwhile"})
    await asyncio.to_thread(fragile.start)
    await renew_lease()
    await expect(output.get_by_text("Meanwhile")).to_have_count(1)
    await expect(output.get_by_text("Meanwhile")).not_to_be_in_viewport()
    printed = "".join(await output.locator(".lines > pre").all_text_contents())
    assert printed == "".join(f"line {number}\n" for number in range(600)) + "100%\n"
    await button(page, "Follow").press("Enter")
    await expect(output.get_by_text("Meanwhile")).to_be_in_viewport()

    await must(team, "updateAgent", name="ann", retries=0)
    await print_output(team, session, 606, "Traceback (most recent call last):\n", "KeyError: 'port'\n")
    await end(team, session, "exit_1")
    await expect(column(page, "Failure")).to_contain_text(re.compile("exited with status 1.*KeyError", re.DOTALL))
    await assert_looks_right(page)
    await page.go_back()
    await expect(panel(page).get_by_role("group", name="Last lines")).to_contain_text("KeyError: 'port'")
    link = panel(page).get_by_role("link", name="See the failed run")
    await expect(link).to_have_attribute("href", re.compile(session["id"]))
    await assert_looks_right(page)

    await button(panel(page), "Retry").click()
    session, _ = await take(team, "ann")
    await button(panel(page), "Stop").click()
    await button(dialog(page), "Stop run").click()
    await page.locator(".conversation .run", has_text="Stopped by Pat").click()
    await expect(page.locator(".sheet > .meta")).to_contain_text("Stopped by Pat")

    reader = team.using((await must(team, "createKey", name="wall", scopes=["agents:read"]))["token"])
    wall = await browsers.open(reader, f"/session/{session['id']}")
    for name in ["Output", "Result"]:
        await expect(column(wall, name)).to_contain_text("lacks the content:read scope")


async def test_a_change_is_read_sent_back_approved_and_queued(browsers, team):
    card_id = await new_card(team, "Listen on a port", assignee="ann")
    await hand_in(team, card_id, "a" * 40, PATCH, FILES)
    page = await browsers.open(await as_person(team), f"/board?card={card_id}")
    await expect(column(page, "Change")).to_contain_text(re.compile("Needs approval.*Check passed.*2 files"))
    await page.get_by_role("link", name="See the diff").press("Enter")
    diff = column(page, "Diff")
    await expect(diff.locator("summary")).to_have_text(["src/my app.py+1 \u22121", "café.pngnewbinary"])
    await expect(diff.locator("del")).to_have_text("-- old rule")
    await expect(diff.locator("ins")).to_contain_text('listen("<b>⟨U+202E⟩")')
    await expect(diff.locator("ins")).to_have_attribute("data-number", "   10")
    await expect(page.get_by_role("group", name="The check\u2019s output")).to_have_text("12 passed")
    await assert_looks_right(page)

    await button(page, "Request changes").press("Enter")
    await dialog(page).get_by_role("textbox").fill("Keep the old rule")
    await page.keyboard.press("Control+Enter")
    await expect(button(page, "Approve")).to_have_count(0)
    long_line = "".join(f"+line {number} of a diff that is longer than most are\n" for number in range(5_000))
    await hand_in(
        team, card_id, "b" * 40, f"diff --git a/big b/big\n@@ -0,0 +1,5000 @@\n{long_line}", [("big", 5_000, 0)]
    )
    # Nobody approves a commit that they have not been shown.
    await expect(button(page, "Show the new diff")).to_be_visible()
    await expect(button(page, "Approve")).to_have_count(0)
    await button(page, "Show the new diff").click()
    await expect(diff.locator("ins")).to_have_count(5_000)
    await button(page, "Approve").press("Enter")
    await expect(toast(page)).to_contain_text("Approved")
    assert (await read_card(team, card_id))["waiting"]["reason"] == "LANDING"

    await page.get_by_role("link", name="See the queue").click()
    queue = column(page, "main")
    await expect(queue.get_by_role("listitem")).to_contain_text(re.compile("Listen on a port.*Queued to land"))
    turn = {"queue": "main", "holder": "test"}
    await must(team, "claimLandingQueue", **turn)
    await must(team, "holdLandingQueue", **turn, reason="CHECK_FAILS", message="The branch fails.", output="1 failed")
    await expect(queue).to_contain_text(re.compile("Nothing can land.*The branch fails.*1 failed"))
    await assert_looks_right(page)
    await must(team, "resumeLandingQueue", **turn)
    hand_ins = [{"cardId": card_id, "head": "b" * 40, "commit": "c" * 40}]
    await must(team, "reserveChanges", **turn, handIns=hand_ins)
    await expect(queue).to_contain_text("Being checked")
    await must(team, "landChanges", queue="main", handIns=hand_ins)
    await expect(queue).to_contain_text("No card waits to land")
    await settled(page)
