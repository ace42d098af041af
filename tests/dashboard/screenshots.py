"""`python -m tests.dashboard.screenshots FOLDER` saves every view in light, in dark and on a phone."""

import asyncio
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.dashboard.browser import DESKTOP, LAPTOP, PHONE, running_browsers, settled
from tests.dashboard.showcase import Showcase
from tests.support import Org, Server
from tests.support.databases import Databases
from wakeboard.services import local_services

LOOKS = {
    "light": {"viewport": LAPTOP},
    "dark": {"viewport": DESKTOP, "color_scheme": "dark"},
    "phone": {"viewport": PHONE},
}


async def save_all(org, views, folder):
    async with running_browsers() as browsers:
        for look, options in LOOKS.items():
            for name, link in views.items():
                page = await browsers.open(org, link, device_scale_factor=2, **options)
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
