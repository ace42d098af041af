"""Checking that a view is accessible, and fits its window."""

from pathlib import Path

from tests.dashboard.browser import LAPTOP, PHONE
from tests.support.node import npm_packages

PACKAGE_JSON = Path(__file__).parents[2] / "frontend-contract" / "package.json"
SERIOUS = """async () => (await axe.run()).violations.filter(({ impact }) => ["serious", "critical"].includes(impact))
  .flatMap(({ id, nodes }) => nodes.map((node) => `${id}: ${node.html} ${node.failureSummary}`))"""
TOO_WIDE = "(all) => all.filter((each) => each.scrollWidth > each.clientWidth).map((each) => each.className)"


async def flaws(page):
    """What axe finds serious, and whatever scrolls sideways."""
    if not await page.evaluate("'axe' in window"):
        await page.evaluate((npm_packages(PACKAGE_JSON) / "axe-core" / "axe.min.js").read_text())
    frames = page.locator("html, .sheet, .panel-body, .page-head, .change, .output")
    return await page.evaluate(SERIOUS) + await frames.evaluate_all(TOO_WIDE)


async def assert_looks_right(page):
    """On a phone, and then on a laptop."""
    for viewport in [PHONE, LAPTOP]:
        await page.set_viewport_size(viewport)
        assert await flaws(page) == []
