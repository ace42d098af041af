"""What stands between a visit and the first cards."""

import re

from playwright.async_api import expect

from tests.dashboard.browser import tile
from tests.support.calls import new_card


async def test_the_first_cards_need_one_query_and_no_other_views_code(browsers, team):
    await new_card(team, "First")
    page = await browsers.open(team)
    await expect(tile(page, "First")).to_be_visible()

    async def only_the_opening(route):
        await (route.continue_() if "query BoardOpening" in route.request.post_data else route.abort())

    await page.route("**/graphql", only_the_opening)
    await page.route(re.compile(r"/views/(card|graph|insight|session|team)\.js"), lambda route: route.abort())
    await page.reload()
    await expect(tile(page, "First")).to_be_visible()


async def test_the_page_names_its_modules_and_an_unchanged_file_is_not_sent_again(team):
    async with team.http() as http:
        modules = re.findall(r'modulepreload" href="static/([^"]+)', (await http.get("/")).text)
        assert {"contract/store.js", "parts/components.js", "views/board.js"} <= set(modules)
        assert "views/insight.js" not in modules
        tag = (await http.get("/static/styles.css")).headers["etag"]
        assert (await http.get("/static/styles.css", headers={"If-None-Match": tag})).status_code == 304
        assert (await http.get("/static/main.js", headers={"If-None-Match": tag})).status_code == 200
        assert (await http.get("/static/missing.js")).status_code == 404


async def test_a_tile_that_is_not_drawn_again_still_follows_the_address(browsers, team):
    await new_card(team, "Kept")
    page = await browsers.open(team)
    await expect(tile(page, "Kept")).to_be_visible()
    await page.get_by_label("Search cards").fill("other")
    await expect(tile(page, "Kept")).to_have_count(0)
    await page.get_by_label("Search cards").fill("kep")
    await tile(page, "Kept").click()
    await expect(tile(page, "Kept")).to_have_attribute("aria-current", "true")
    await expect(page.get_by_label("Search cards")).to_have_value("kep")
