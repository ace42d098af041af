import random
import re

import pytest
from playwright.async_api import expect

from tests.dashboard.browser import DESKTOP, PHONE, button, column, settled, tile
from tests.dashboard.looks import flaws
from tests.support.calls import must, new_card, run_by_hand, sessions_of, take

# Samples each line, and names the cards that it runs behind.
CROSSED = """() => [...document.querySelectorAll(".edge")].flatMap((edge) => {
  const points = Array.from({ length: 200 }, (_, step) => edge.getPointAtLength((edge.getTotalLength() * step) / 200));
  const hides = (node) => ({ x, y }) => x > node.offsetLeft + 2 && x < node.offsetLeft + node.offsetWidth - 2
    && y > node.offsetTop && y < node.offsetTop + node.offsetHeight;
  return [...document.querySelectorAll(".node")].filter((node) => points.some(hides(node))).map((node) => node.title);
})"""


@pytest.mark.parametrize(("scheme", "viewport"), [("light", DESKTOP), ("dark", DESKTOP), ("light", PHONE)])
async def test_every_view_is_accessible_and_fits(browsers, showcase, scheme, viewport):
    page = await browsers.open(showcase.org, color_scheme=scheme, viewport=viewport)
    found = {}
    for name, link in showcase.views.items():
        await page.goto(f"{showcase.org.url}/#{link}")
        await settled(page)
        found[name] = await flaws(page)
    await page.keyboard.press("c")
    await expect(page.get_by_role("dialog")).to_be_visible()
    found["form"] = await flaws(page)
    page = await browsers.open(showcase.org, signed_in=False, color_scheme=scheme, viewport=viewport)
    await expect(page.get_by_label("Or paste a key")).to_be_visible()
    found["sign-in"] = await flaws(page)
    assert [f"{name}: {problem}" for name, problems in found.items() for problem in problems] == []


async def test_a_card_in_full_leads_to_its_run(browsers, showcase):
    page = await browsers.open(showcase.org, showcase.views["card"])
    await expect(tile(page, "Choose the usage tiers")).to_contain_text(re.compile(r"\$2.65.*researcher.*Working"))
    await expect(column(page, "Brief")).to_contain_text("Finance wants")
    await expect(column(page, "Holds up").get_by_role("listitem")).to_contain_text(["pricing page", "launch post"])
    await expect(column(page, "Conversation")).to_contain_text("Keep the free tier")
    await expect(column(page, "Conversation")).to_contain_text(
        re.compile("created it.*Card run.*researcher moved it to Doing")
    )
    await page.locator(".conversation .run").first.click()

    await expect(column(page, "Tree").locator(".person")).to_have_count(3)
    await expect(column(page, "Questions")).to_contain_text(re.compile(r"\$0.02.*count trials.*it is 6%"))
    notes = column(page, "Notes").get_by_role("listitem")
    await expect(notes.filter(has_text="This run")).to_contain_text(["replaced by 4", "replaces 2"])
    await page.get_by_label("Filter by kind").select_option("finding")
    await expect(notes).to_contain_text(["Four of five", "31%"])
    await page.get_by_label("Filter by agent").select_option("analyst")
    await expect(notes).to_have_text([re.compile("31%")])

    await page.goto(f"{showcase.org.url}/#{showcase.views['gated-card']}")
    await expect(column(page, "Reviews").get_by_role("listitem")).to_contain_text(["Pass", "Pass"])


async def test_the_graph_draws_each_tie_clear_of_the_cards(browsers, team):
    dice, ids, ties = random.Random(2), [], 0
    await new_card(team, "Tied to nothing")
    for number in range(25):
        blockers = dice.sample(ids, min(len(ids), dice.choice([1, 2, 3])))
        ids.append(await new_card(team, f"Card {number}.", blockedBy=blockers))
        ties += len(blockers)
    page = await browsers.open(team, "/graph")
    await expect(page.locator(".node")).to_have_count(25)
    await expect(page.locator(".edge")).to_have_count(ties)
    assert await page.evaluate(CROSSED) == []
    await page.get_by_role("link", name="Card 1.").click()
    await expect(column(page, "Waits on")).to_contain_text("Card 0.")


async def test_insight_charts_the_past_and_replays_it(browsers, showcase):
    page = await browsers.open(showcase.org, "/insight?days=30")
    await expect(
        page.get_by_role("group", name="Now: Done or cancelled 20, Blocked 5, Doing 4, To do 5.")
    ).to_be_visible()
    stats = (await showcase.org.gql("{ board { stats { usage { microUsd } } } }"))["board"]["stats"]
    await expect(page.locator(".figures")).to_contain_text(f"${stats['usage']['microUsd'] / 1e6:.2f}")
    await expect(column(page, "Cycle time").locator(".bar:visible")).to_have_count(13)

    replay = column(page, "Replay")
    await expect(replay.get_by_role("group").locator(".count")).to_have_text(["5", "4", "5", "20"])
    await replay.get_by_role("slider").press("Home")
    await expect(replay.get_by_role("group").locator(".count")).to_have_text(["1", "0", "0", "0"])
    await expect(replay).to_contain_text("operator created #1")
    await button(replay, "Play the replay").click()
    await expect(replay.get_by_role("group", name="Done").locator(".tile").first).to_be_visible()


async def test_the_team_shows_runs_and_spend_and_fires_a_schedule(browsers, team):
    await must(team, "updateAgent", name="ann", budget={"microUsd": 10_000_000, "period": "WEEK"})
    await must(team, "createSchedule", agent="bob", cron="0 9 29 2 *", prompt="Count the leap days")
    page = await browsers.open(team, "/team")
    session, ann = await run_by_hand(team, "ann")
    await must(ann, "heartbeat", sessionId=session["id"], usage={"microUsd": 2_500_000})
    await expect(page.get_by_role("meter")).to_have_attribute("aria-valuenow", "25")
    await expect(column(page, "Agents")).to_contain_text("$2.50 of $10.00")
    await button(column(page, "Schedules"), "Run now").click()
    assert (await take(team, "bob"))[0]["cause"] == "SCHEDULE"

    await column(page, "Agents").get_by_role("link", name="Started by hand").click()
    await expect(column(page, "Notes")).to_contain_text("No agent of this tree")
    await must(ann, "writeNote", text="Written while you watch")
    await expect(column(page, "Notes")).to_contain_text("Written while you watch")
    await button(page, "Stop run").click()
    await button(page.get_by_role("dialog"), "Stop run").click()
    await expect(column(page, "Tree")).to_contain_text("Cancelled")
    assert len(await sessions_of(team, "ann", "CANCELLED")) == 1


async def test_the_team_leads_with_who_is_running_and_names_a_card_of_another_board(browsers, team):
    await must(team, "updateAgent", name="ann", board=True, roster=["bob"])
    ann = (await team.gql('{ agent(name: "ann") { id } }'))["agent"]["id"]
    await must(team, "ensureBoard", agentId=ann)
    card_id = await new_card(team, "Far away", board=ann, assignee="bob")
    await must((await take(team, "bob"))[1], "updateCard", cardId=card_id, status="DOING")
    page = await browsers.open(team, "/team")
    first = column(page, "Agents").get_by_role("listitem").first
    await first.get_by_role("link", name="Far away").click()
    await page.locator(".card-link", has_text="Far away").click()
    await expect(page.get_by_role("complementary", name="Card")).to_contain_text("Far away")
    await expect(page.get_by_label("Board", exact=True).locator(":checked")).to_contain_text("ann")


async def test_watching_a_run_does_not_fill_the_audit_log(browsers, team):
    session, ann = await run_by_hand(team, "ann")
    await must(ann, "writeNote", text="Read once")
    page = await browsers.open(team, f"/session/{session['id']}")
    await expect(column(page, "Notes")).to_contain_text("Read once")
    for dollars in [1, 2]:
        await must(ann, "heartbeat", sessionId=session["id"], usage={"microUsd": dollars * 10**6})
        await expect(page.locator(".figures")).to_contain_text(f"${dollars}.00")
    entries = (await team.gql("{ auditLog { nodes { action } } }"))["auditLog"]["nodes"]
    assert sorted(entry["action"] for entry in entries) == ["MESSAGE_READ", "NOTES_READ", "OUTPUT_READ"]


async def test_the_theme_is_remembered_and_bad_links_say_so(browsers, team):
    page = await browsers.open(team, "/board?card=crd_none", color_scheme="light")
    await expect(page.get_by_text("No such card")).to_be_visible()
    await button(page, "Use the dark theme").click()
    await page.reload()
    await expect(page.locator("body")).to_have_css("background-color", "rgb(9, 9, 11)")
    for link, words in [("/session/x", "run"), ("/nowhere", "page"), ("/board?board=x", "board")]:
        await page.goto(f"{team.url}/#{link}")
        await expect(page.get_by_text(f"No such {words}")).to_be_visible()
