"""Real Chromium, signed in to a dashboard."""

import json
from contextlib import asynccontextmanager

from playwright.async_api import async_playwright, expect

from tests.support.node import chromium

QUIET = ["--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking"]
QUIET += ["--disable-component-update", "--disable-sync"]
DESKTOP, PHONE = {"width": 1440, "height": 900}, {"width": 390, "height": 800}
LAPTOP = {"width": 1280, "height": 800}

expect.set_options(timeout=45_000)


class Browsers:
    """Each page has storage of its own. `problems` are script errors, policy violations and calls to other hosts."""

    def __init__(self, browser):
        self._browser = browser
        self.problems = []

    async def open(self, org, link="/board", signed_in=True, wait="load", **options):
        stored = [{"name": "wakeboard.key", "value": json.dumps({"token": org.token})}] if signed_in else []
        state = {"cookies": [], "origins": [{"origin": org.url, "localStorage": stored}]}
        options = {"viewport": DESKTOP, "reduced_motion": "reduce", "storage_state": state} | options
        page = await (await self._browser.new_context(**options)).new_page()
        page.set_default_timeout(45_000)
        page.on("pageerror", lambda error: self.problems.append(error.stack or error.message))
        page.on("console", lambda line: "Content Security" in line.text and self.problems.append(line.text))
        own = (org.url, f"blob:{org.url}")
        page.on("request", lambda request: request.url.startswith(own) or self.problems.append(request.url))
        await page.goto(f"{org.url}/#{link}", wait_until=wait)
        return page


@asynccontextmanager
async def running_browsers():
    assert chromium(), "These tests need Chromium or Chrome on PATH."
    async with async_playwright() as playwright:
        browser = await playwright.chromium.launch(executable_path=chromium(), args=QUIET)
        try:
            yield Browsers(browser)
        finally:
            await browser.close()


def column(page, name):
    return page.get_by_role("region", name=name, exact=True)


def tile(within, title):
    return within.locator(".tile", has_text=title)


def button(within, name):
    return within.get_by_role("button", name=name, exact=True)


def panel(page):
    return page.get_by_role("complementary", name="Card")


def dialog(page):
    return page.get_by_role("dialog")


def connection(page):
    return page.get_by_role("status", name="Connection")


def toast(page):
    return page.get_by_role("status", name="Messages")


async def settled(page):
    """Wait until the view has all its data."""
    await page.evaluate("() => new Promise((drawn) => requestAnimationFrame(() => requestAnimationFrame(drawn)))")
    await expect(connection(page)).to_have_text("Live")
    await expect(page.locator("#app")).to_have_attribute("data-loading", "false")
    await expect(page.locator("[aria-busy=true]")).to_have_count(0)
