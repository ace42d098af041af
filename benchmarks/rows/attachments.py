"""Adding and fetching a small and a large file through each interface, and the memory that the server needs for it.

The files are random, so nothing can compress them. A command's time includes its start, and the dashboard's ends when
the file is listed or saved. An MCP request holds at most 1 MB and an answer 20,000 bytes of text, so there the large
text is smaller and is read in pages. A run moves larger files with curl, which is the HTTP line.
"""

import asyncio
import hashlib
import random
from collections import defaultdict
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from pathlib import Path
from subprocess import PIPE

import msgspec

from benchmarks.contenders.base import Board
from benchmarks.contenders.wakeboard import COMMAND, Wakeboard
from benchmarks.harness.bench import Bench
from benchmarks.harness.checks import expect
from benchmarks.harness.results import Line, Sample, Series
from benchmarks.rows.mcp_tools import seated, timed
from tests.dashboard.browser import Browsers, running_browsers
from tests.support import Org
from wakeboard.client import AsyncClient, accepted

ORDER = 93
SMALL, LARGE, LARGE_TEXT = 10 * 1024, 25 * 1024 * 1024, 900 * 1024
AT_ONCE = 8

# Adds a file to the card, and fetches it. Returns the bytes that came back, and the seconds that each step took.
RoundTrip = Callable[[Path], Awaitable[tuple[bytes, float, float]]]


class Interfaces:
    def __init__(self, server: Wakeboard, client: AsyncClient, browsers: Browsers, board: Board) -> None:
        self._server, self._client, self._browsers, self._board = server, client, browsers, board
        self._card = board.cards[0]

    async def http(self, file: Path) -> tuple[bytes, float, float]:
        data, path = file.read_bytes(), f"/attachments?card={self._card}&name=file"
        async with self._server.connections(1) as (connection,):
            added, adding = await timed(connection.send("POST", path, data))
            fetched, fetching = await timed(connection.send("GET", f"/attachments/{msgspec.json.decode(added)['id']}"))
        return fetched, adding, fetching

    async def python(self, file: Path) -> tuple[bytes, float, float]:
        added, adding = await timed(self._client.attachments.add(self._card, file))
        fetched, fetching = await timed(self._client.attachments.read(accepted(added).id))
        return fetched, adding, fetching

    async def command(self, file: Path) -> tuple[bytes, float, float]:
        added, adding = await timed(self._card_command("attach", self._card, str(file), "--json"))
        fetched, fetching = await timed(self._card_command("fetch", msgspec.json.decode(added)[0]["id"], "-"))
        return fetched, adding, fetching

    async def _card_command(self, *arguments: str) -> bytes:
        server = self._server
        env = {"HOME": str(server.home), "WAKEBOARD_URL": server.url, "WAKEBOARD_TOKEN": server.token}
        process = await asyncio.create_subprocess_exec(*COMMAND, "card", *arguments, env=env, stdout=PIPE)
        output, _ = await process.communicate()
        expect(process.returncode, 0)
        return output

    async def mcp(self, file: Path) -> tuple[bytes, float, float]:
        text, pages, fetching, offset = file.read_text(), [], 0.0, 0
        async with seated(self._server, self._board) as seat:
            write = seat.tool("board_write", op="attach", card_id=self._card, name="file", body=text)
            added, adding = await timed(write)
            while offset is not None:
                page, took = await timed(
                    seat.tool("board_read", attachment_id=added["attachment"]["id"], offset=offset)
                )
                pages.append(page["text"])
                fetching, offset = fetching + took, page.get("offset")
        return "".join(pages).encode(), adding, fetching

    async def dashboard(self, file: Path) -> tuple[bytes, float, float]:
        link = f"/board?board={self._board.id}&card={self._card}"
        page = await self._browsers.open(Org("", self._server.url, self._server.token), link)
        row = page.get_by_title(f"Download {file.name}")
        async with page.expect_file_chooser() as opening:
            await page.get_by_role("button", name="Attach", exact=True).click()

        async def add() -> None:
            await (await opening.value).set_files(file)
            await row.wait_for()

        async def save() -> Path:
            async with page.expect_download() as saving:
                await row.click()
            return await (await saving.value).path()

        _, adding = await timed(add())
        saved, fetching = await timed(save())
        fetched = saved.read_bytes()
        await page.context.close()  # Or it would work beside the other interfaces' turns.
        return fetched, adding, fetching

    async def clear(self) -> None:
        """A card has room for only ten large files."""
        for attachment in await self._client.attachments.on_card(self._card):
            expect(await self._client.attachments.delete(attachment.id), None)


@asynccontextmanager
async def peak_memory(server: Wakeboard, series: Series) -> AsyncIterator[None]:
    """Records how far the server's resident memory rises, in MB."""
    seen = [server.program.resident_bytes()]

    async def watch() -> None:
        while True:
            await asyncio.sleep(0.01)
            seen.append(server.program.resident_bytes())

    watching = asyncio.create_task(watch())
    try:
        yield
    finally:
        watching.cancel()
    series.samples.append(Sample((max(seen) - seen[0]) / 1e6))


async def many_at_once(server: Wakeboard, client: AsyncClient, file: Path) -> Series:
    """It comes first and runs once, because a process does not give memory back."""
    memory, (card,) = Series(Wakeboard.name), (await server.new_board(cards=1)).cards
    wanted = hashlib.sha256(file.read_bytes()).hexdigest()

    async def round_trip() -> None:
        added = accepted(await client.attachments.add(card, file))
        expect(hashlib.sha256(accepted(await client.attachments.read(added.id))).hexdigest(), wanted)

    async with peak_memory(server, memory):
        await asyncio.gather(*[round_trip() for _ in range(AT_ONCE)])
    return memory


def write_file(folder: Path, size: int, *, is_text: bool = False) -> Path:
    data = random.Random(size).randbytes(size)
    file = folder / (f"{size // 1024:,} KB" if size < 1024**2 else f"{size / 1024**2:g} MB")
    file.write_bytes(data.hex()[:size].encode() if is_text else data)
    return file


async def run(bench: Bench) -> list[Line]:
    folder, text_folder = bench.new_folder(), bench.new_folder()
    files = [write_file(folder, size) for size in (SMALL, bench.size(LARGE))]
    texts = [write_file(text_folder, size, is_text=True) for size in (SMALL, bench.size(LARGE_TEXT))]
    times: dict[str, Series] = defaultdict(lambda: Series(Wakeboard.name))
    async with (
        bench.fresh(Wakeboard(bench)) as server,
        server.awake(),
        AsyncClient(server.url, server.token) as client,
        running_browsers() as browsers,
    ):
        memory = await many_at_once(server, client, files[-1])
        board = await server.new_board(cards=1)
        through = Interfaces(server, client, browsers, board)
        ways: dict[str, tuple[RoundTrip, list[Path]]] = {
            "the dashboard": (through.dashboard, files),
            "HTTP": (through.http, files),
            "the Python client": (through.python, files),
            "the CLI": (through.command, files),
            "MCP": (through.mcp, texts),
        }
        for _ in range(bench.options.rounds):
            for name, (round_trip, sent) in ways.items():
                for file in sent:
                    fetched, adding, fetching = await round_trip(file)
                    expect(fetched, file.read_bytes())
                    times[f"attach {file.name} through {name}"].samples.append(Sample(adding * 1000))
                    times[f"fetch {file.name} through {name}"].samples.append(Sample(fetching * 1000))
            await through.clear()
    return [
        *(Line(work, "ms", series) for work, series in times.items()),
        Line(f"memory added by {AT_ONCE} transfers of {files[-1].name} at once", "MB", memory, at_most=50),
    ]
