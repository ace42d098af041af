"""`python -m tests.dashboard.screenshots FOLDER` saves every view in light, in dark and on a phone.

`question-dark.png` is the README's picture.
"""

import asyncio
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.dashboard.browser import DESKTOP, LAPTOP, PHONE, running_browsers, settled
from tests.dashboard.scenes import hand_in, print_output
from tests.dashboard.showcase import Showcase
from tests.support import Org, Server
from tests.support.calls import end, must, new_card, sessions_of, take
from tests.support.databases import Databases
from wakeboard.services import local_services

LOOKS = {
    "light": {"viewport": LAPTOP},
    "dark": {"viewport": DESKTOP, "color_scheme": "dark"},
    "phone": {"viewport": PHONE},
}
LATEST_LINES = {
    "backend": "Running pytest tests/metering",
    "frontend": "Editing src/UsageBanner.tsx",
    "researcher": "Reading the last 90 days of usage",
    "writer": "Writing the section on webhooks",
}
PATCH = """diff --git a/billing/plans.py b/billing/plans.py
@@ -10,3 +10,3 @@ class Plan:
     name: str
-    seats: int
+    included_calls: int
     price: Decimal
"""
BRIEF = "Bill in whole thousands of calls, once #24 counts them. Keep `Invoice.total` a `Decimal`."
QUESTION = "Should 10,400 calls round up, or to the nearest thousand? Rounding up adds **1.9%** to revenue."


async def add_coding(org):
    """Live output, a change and a question, which only a running server takes. Returns links to their views."""
    for agent, line in LATEST_LINES.items():
        for session in await sessions_of(org, agent, "RUNNING"):
            await print_output(org, session, 0, f"{line}\n")
    await must(org, "createAgent", name="coder")
    coded = await new_card(org, "Price plans by usage", assignee="coder", labels=["billing"], priority=2)
    await hand_in(org, coded, "4c1d9e07" * 5, PATCH, [("billing/plans.py", 1, 1)], "coder")
    unsure = await new_card(org, "Round usage on invoices", assignee="coder", body=BRIEF)
    session, coder = await take(org, "coder")
    await must(coder, "askPerson", cardId=unsure, question=QUESTION, options=["Up", "Nearest"])
    await end(org, session)
    return {"change": f"/change/{coded}", "landing": "/landing", "question": f"/board?card={unsure}"}


async def save_all(org, views, folder):
    views = views | await add_coding(org)
    async with running_browsers() as browsers:
        for look, options in LOOKS.items():
            page = await browsers.open(org, device_scale_factor=2, **options)
            for name, link in views.items():
                await page.goto(f"{org.url}/#{link}")
                await settled(page)
                await page.screenshot(path=folder / f"{name}-{look}.png")
            await page.context.close()
        assert not browsers.problems, browsers.problems


if __name__ == "__main__":
    with TemporaryDirectory() as scratch, local_services(Path(scratch), durable=False) as services:
        database_url = services.postgres.url(Databases(services.postgres).create())
        showcase = asyncio.run(Showcase.build(database_url, services.redis_url))
        server = Server(Path(scratch), database_url, services.redis_url).start()
        try:
            org = Org(showcase.organization_id, server.url, showcase.token)
            asyncio.run(save_all(org, showcase.views, Path(sys.argv[1])))
        finally:
            server.stop()
