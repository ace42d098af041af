"""Each thing that needs a person goes away with its button."""

import re
from datetime import UTC, datetime, timedelta

import asyncpg
from playwright.async_api import expect

from tests.dashboard.browser import PHONE, button, column, dialog, toast
from tests.dashboard.scenes import REVIEWERS, as_person, gate, hand_in, submitted
from tests.support.calls import end, must, new_card, read_card, take


async def test_a_parked_card_shows_its_reason_and_is_retried(browsers, team):
    card_id = await new_card(team, "Stuck", assignee="ann")
    page = await browsers.open(team, "/needs-you")
    await expect(page.get_by_text("Nothing needs you")).to_be_visible()
    session, ann = await take(team, "ann")
    await must(ann, "updateCard", cardId=card_id, status="BLOCKED", note="I need the **password**")
    await end(team, session)
    await expect(column(page, "Parked").locator(".markdown strong")).to_have_text("password")
    await expect(column(page, "Parked")).not_to_contain_text("**")
    await page.get_by_role("link", name="Stuck").click()
    await expect(page.locator(".panel .waiting .markdown strong")).to_have_text("password")
    await page.keyboard.press("Escape")
    await button(column(page, "Parked"), "Retry").click()
    assert (await take(team, "ann"))[0]["cardId"] == card_id
    await expect(column(page, "Parked")).to_have_count(0)


async def test_cards_that_are_stuck_on_another_board_are_listed_and_resolved(browsers, team):
    await must(team, "updateAgent", name="ann", board=True, roster=["bob"])
    ann = (await team.gql('{ agent(name: "ann") { id } }'))["agent"]["id"]
    await must(team, "ensureBoard", agentId=ann)
    page = await browsers.open(team, "/needs-you")
    await expect(page.get_by_text("Nothing needs you")).to_be_visible()
    card_id = await new_card(team, "Far away", board=ann, assignee="bob")
    session, bob = await take(team, "bob")
    await must(bob, "updateCard", cardId=card_id, status="BLOCKED", note="I need the password")
    await end(team, session)
    await expect(column(page, "Parked")).to_contain_text("I need the password")
    await expect(column(page, "Parked").get_by_role("link", name=re.compile("On ann.s board"))).to_be_visible()
    await expect(page).to_have_title(re.compile(r"^\(1\)"))
    await button(page, "Retry").click()
    await expect(column(page, "Parked")).to_have_count(0)

    await end(team, (await take(team, "bob"))[0])
    await must(team, "updateAgent", name="ann", budget={"microUsd": 0})
    await new_card(team, "Parked for the budget", board=ann, assignee="ann")
    await new_card(team, "Waits for the budget", board=ann, assignee="ann")
    await expect(column(page, "Over budget")).to_contain_text("ann has spent its budget")


async def test_questions_are_answered_in_place_on_a_phone(browsers, team):
    cards = {}
    for name, question in [("ann", "Which database?"), ("bob", "Which `port`?")]:
        cards[name] = await new_card(team, "Unsure", assignee=name)
        session, agent = await take(team, name)
        await must(agent, "askPerson", cardId=cards[name], question=question, options=["The usual", "Any"])
        await end(team, session)
    page = await browsers.open(team, "/needs-you", viewport=PHONE)
    await expect(page).to_have_title("(2) Needs you · Wakeboard")
    await expect(page.locator(".need code")).to_have_text("port")
    await page.locator(".need", has_text="Which port?").get_by_label("Your answer").fill("Port 5433")
    await button(page.locator(".need", has_text="Which database?"), "The usual").click()
    await expect(page).to_have_title("(1) Needs you · Wakeboard")
    await button(page, "Send answer").click()
    await expect(page).to_have_title("Needs you · Wakeboard")
    for name, answer in [("ann", "The usual"), ("bob", "Port 5433")]:
        found = await team.gql("query($id: ID!) { card(id: $id) { comments { nodes { body } } } }", id=cards[name])
        assert found["card"]["comments"]["nodes"][-1]["body"] == answer
        assert (await take(team, name))[0]["cardId"] == cards[name]


async def test_many_cards_are_retried_at_once_but_none_that_was_unticked_or_dealt_with(browsers, team):
    cards = {}
    for title in ["First", "Second", "Unticked", "Handed on"]:
        cards[title] = await new_card(team, title, assignee="ann")
        session, ann = await take(team, "ann")
        await must(ann, "updateCard", cardId=cards[title], status="BLOCKED", note="The service is down")
        await end(team, session)
    page = await browsers.open(team, "/needs-you")
    await button(page, "Retry 4 cards").click()
    await dialog(page).get_by_label("Unticked").uncheck()
    await must(team, "assignCard", cardId=cards["Handed on"], assignee="bob")
    await button(page, "Retry cards").click()
    await expect(toast(page)).to_contain_text("2 cards are back in line. 1 no longer needed it.")
    await expect(column(page, "Parked").get_by_role("listitem")).to_contain_text(["Unticked"])
    after = [await read_card(team, card_id) for card_id in cards.values()]
    assert [card["status"] for card in after] == ["TODO", "TODO", "BLOCKED", "TODO"]
    assert after[-1]["assignee"] == "bob"


async def test_a_wake_limit_is_lifted(browsers, team):
    await must(team, "configureBoard", maxWakes=1)
    card_id = await new_card(team, "Looping", assignee="ann")
    session, ann = await take(team, "ann")
    await must(ann, "assignCard", cardId=card_id, assignee="bob")
    await end(team, session)
    page = await browsers.open(team, "/needs-you")
    await button(column(page, "Wake limit reached"), "Allow more wakes").click()
    assert (await take(team, "bob"))[0]["cardId"] == card_id


async def test_a_budget_is_raised(browsers, team):
    await must(team, "updateAgent", name="ann", budget={"microUsd": 0})
    waiting = await new_card(team, "Parked for the budget", assignee="ann")
    await new_card(team, "Waits for the budget", assignee="ann")
    page = await browsers.open(team, "/needs-you")
    await button(column(page, "Over budget"), "Raise budget").click()
    await page.get_by_label("Dollars").fill("2.5")
    await button(page, "Save budget").click()
    assert (await take(team, "ann"))[0]["cardId"] == waiting
    assert await team.gql('{ agent(name: "ann") { budget { microUsd } } }') == {
        "agent": {"budget": {"microUsd": 2_500_000}}
    }


async def test_a_critical_card_shows_its_work_and_is_approved(browsers, team):
    await gate(team)
    card_id = await submitted(team, "Critical", "CRITICAL")
    for name in REVIEWERS:
        session, reviewer = await take(team, name)
        await must(reviewer, "reviewCard", cardId=card_id, revision=1, verdict="PASS", notes="Read it twice")
        await end(team, session)

    page = await browsers.open(await as_person(team), "/needs-you")
    await expect(column(page, "Waiting for a check")).to_contain_text("The patch")
    await button(page, "Record check").click()
    await button(dialog(page), "Record check").click()  # No result is chosen for the person.
    await expect(dialog(page).locator("select:invalid")).to_be_focused()
    await dialog(page).get_by_label("Tests").select_option("Passed")
    await button(dialog(page), "Record check").click()
    for shown in ["Critical risk", "The patch", "rex: Pass. Read it twice"]:
        await expect(column(page, "Approvals")).to_contain_text(shown)
    await expect(column(page, "Approvals")).to_contain_text("waits for a person")
    await button(column(page, "Approvals"), "Approve").click()
    await expect(column(page, "Approvals")).to_have_count(0)
    assert (await read_card(team, card_id))["status"] == "DONE"


async def test_a_low_eval_score_sends_the_card_back_under_the_persons_name(browsers, team):
    await gate(team)
    card_id = await submitted(team, "Scored", evalThreshold=0.8)
    for name in REVIEWERS:
        session, reviewer = await take(team, name)
        await must(reviewer, "reviewCard", cardId=card_id, revision=1, verdict="PASS")
        await end(team, session)
    page = await browsers.open(await as_person(team), "/needs-you")
    await button(page, "Record check").click()
    await page.get_by_label("Eval score (0.8 passes)").fill("0.5")
    await page.keyboard.press("Enter")
    assert (await take(team, "ann"))[0]["cardId"] == card_id
    document = "query($id: ID!) { card(id: $id) { comments { nodes { body author { name } } } } }"
    comments = (await team.gql(document, id=card_id))["card"]["comments"]["nodes"]
    assert [each["author"]["name"] for each in comments if "the eval scored 0.5" in each["body"]] == ["Pat"]


async def test_changes_are_approved_rejected_and_sent_back_from_their_rows_on_a_phone(browsers, team):
    cards = {}
    for title, head in [("Sound", "a"), ("Unwanted", "b"), ("Unfinished", "c")]:
        cards[title] = await new_card(team, title, assignee="ann")
        await hand_in(team, cards[title], head * 40, "diff --git a/a b/a\n@@ -0,0 +1 @@\n+a\n", [("a", 1, 0)])
    page = await browsers.open(await as_person(team), "/needs-you", viewport=PHONE)
    approvals = column(page, "Approvals").get_by_role("listitem")
    await expect(approvals).to_contain_text(["See the diff of 1 file. Its check passed."] * 3)
    sound = approvals.filter(has_text="Sound")
    await expect(sound).to_contain_text("approve commit aaaaaaaa before")
    await expect(sound.get_by_role("button")).to_have_text(["Reject", "Request changes", "Approve"])
    await button(sound, "Approve").click()
    await expect(approvals).to_have_count(2)
    for title, action in [("Unwanted", "Reject"), ("Unfinished", "Request changes")]:
        await button(approvals.filter(has_text=title), action).click()
        await dialog(page).get_by_role("textbox").fill("Not like this")
        await page.keyboard.press("Control+Enter")
        await expect(dialog(page)).to_have_count(0)
    await expect(approvals).to_have_count(0)
    waits = [(await read_card(team, cards[title]))["waiting"]["reason"] for title in ["Sound", "Unwanted"]]
    assert waits == ["LANDING", "PARKED"]
    assert (await take(team, "ann"))[0]["cardId"] == cards["Unfinished"]


async def test_an_agent_with_no_gateway_is_listed_until_one_starts_it(browsers, team, server):
    await new_card(team, "Waiting", assignee="ann")
    page = await browsers.open(team, "/needs-you")
    sql = await asyncpg.connect(server.database_url)
    await sql.execute("UPDATE sessions SET created_at = now() - interval '5m' WHERE organization_id = $1", team.id)
    await sql.close()
    stranded = column(page, "No worker")
    await expect(stranded).to_contain_text("Waiting")
    await button(stranded, "Start a worker").click()
    await expect(page.get_by_role("dialog")).to_contain_text("wakeboard worker")
    await take(team, "ann")
    await expect(page.get_by_text("Nothing needs you")).to_be_visible()


async def test_a_cooldown_is_shown_in_words_and_ended(browsers, team):
    card_id = await new_card(team, "Limited", assignee="ann")
    session, _ = await take(team, "ann")
    later = (datetime.now(UTC) + timedelta(hours=1)).isoformat()
    await must(team, "endSession", sessionId=session["id"], stopReason="rate_limited", retryAt=later)
    page = await browsers.open(team, "/")
    await expect(page.get_by_text("Agent is cooling down")).to_be_visible()
    await page.get_by_text("Limited", exact=True).click()
    await button(page, "Resume agent").click()
    assert (await take(team, "ann"))[0]["cardId"] == card_id
