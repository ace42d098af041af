"""What stands between a visit and the first cards."""

import asyncio
import re

from playwright.async_api import expect

from tests.dashboard.browser import dialog, tile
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


async def test_a_key_that_is_pressed_before_the_forms_have_arrived_is_not_lost(browsers, team):
    await new_card(team, "First")
    page = await browsers.open(team)
    pressed = asyncio.Event()

    async def hold(route):
        await pressed.wait()
        await route.continue_()

    await page.route("**/lazy-views.js", hold)
    await page.reload(wait_until="commit")
    await tile(page, "First").press("e")
    pressed.set()
    await expect(dialog(page).get_by_label("Title")).to_have_value("First")


async def test_the_page_names_its_modules_and_only_the_page_is_ever_checked_again(team):
    async with team.http() as http:
        page = await http.get("/")
        (folder,) = set(re.findall(r'"(static/\w+)/', page.text))
        modules = set(re.findall(f'modulepreload" href="{folder}/([^"]+)', page.text))
        assert {"contract/store.js", "parts/components.js", "views/board.js"} <= modules
        assert not {"views/insight.js", "parts/form.js", "actions/write.js"} & modules
        lazy = await http.get(f"/{folder}/views/lazy-views.js")
        assert 'import "../parts/charts.js";' in lazy.text
        assert "immutable" in lazy.headers["cache-control"]
        assert page.headers["cache-control"] == "no-cache"
        assert (await http.get("/", headers={"If-None-Match": page.headers["etag"]})).status_code == 304
        assert (await http.get("/", headers={"If-None-Match": '"older"'})).status_code == 200
        for missing in [f"/{folder}/missing.js", "/static/0123456789abcdef/main.js"]:
            assert (await http.get(missing)).status_code == 404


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
