"""Playing a story on a server of its own, whose data is thrown away afterwards."""

import asyncio
from collections.abc import Callable
from contextlib import aclosing
from pathlib import Path
from tempfile import TemporaryDirectory

from wakeboard.client import AsyncClient, Event
from wakeboard.dashboard.link import sign_in_link
from wakeboard.demo.narrate import narrate
from wakeboard.demo.story import Story
from wakeboard.errors import UserError
from wakeboard.server.running import running_server
from wakeboard.settings import Settings
from wakeboard.team import apply_team
from wakeboard.worker import run_worker

STORY_SECONDS = 150
Say = Callable[[str], None]


async def play(story: Story, say: Say, *, port: int = 0, stay: bool = False) -> None:
    # Not read from the environment, which may name the user's own database.
    settings = Settings.model_construct(digest_seconds=1, digest_delay_seconds=0.5)
    say(f"{story.opening}\n")
    with TemporaryDirectory(prefix="wakeboard-demo-") as folder:
        data_dir = Path(folder)
        async with (
            running_server(settings, "127.0.0.1", [port], data_dir) as server,
            AsyncClient(server.url, server.token) as client,
            asyncio.TaskGroup() as tasks,
        ):
            say(f"The demo's server is at {server.url}")
            say(f"Watch it on the dashboard: {await sign_in_link(client)}\n")
            goal = (await apply_team(client, story.team))[-1].id
            worker = tasks.create_task(run_worker(server.url, server.token, story.team, data_dir))
            try:
                async with asyncio.timeout(STORY_SECONDS):
                    cursor = await _follow(client, say, until_done=goal)
            except TimeoutError:
                raise UserError(f"The demo did not reach its end within {STORY_SECONDS} seconds.") from None
            if story.closing:
                say(story.closing())
            await _sum_up(client, say)
            if stay:
                say(f"\nLook around on the dashboard: {await sign_in_link(client)}")
                say(f"\nThe server stays up until Ctrl-C. GraphiQL is at {server.url}/graphql. From another terminal:")
                say(f"  export WAKEBOARD_DATA={data_dir}\n  wakeboard logs {story.worth_reading}\n")
                await _follow(client, say, after=cursor)
            worker.cancel()


async def _follow(client: AsyncClient, say: Say, *, after: str | None = None, until_done: str | None = None) -> str:
    """Tell the board's events, from its first or from `after`, and return the last one's cursor."""

    def tell(event: Event) -> None:
        if line := narrate(event):
            say(line)

    if after is None:
        async for event in client.board.events():
            tell(event)
            after = event.cursor
    async with aclosing(client.board.watch(after=after)) as events:
        while True:
            event = await anext(events)
            tell(event)
            if event.snapshot and event.card_id == until_done and event.snapshot.status == "DONE":
                return event.cursor


async def _sum_up(client: AsyncClient, say: Say) -> None:
    cards = [card async for card in client.board.cards()]
    sessions = [session async for session in client.sessions.all() if session.started_at]
    done = sum(card.status == "DONE" for card in cards)
    failed = sum(session.status == "FAILED" for session in sessions)
    say(f"\n{done} of {len(cards)} cards are done, after {len(sessions)} runs, of which {failed} failed.")
    say("To describe a team of your own: wakeboard init")
