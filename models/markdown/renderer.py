"""Rendering off the event loop, once for each text, and for a bounded time in each request."""

import asyncio
import sys
import time
from weakref import WeakValueDictionary

from cachetools import LRUCache

from wakeboard.models.markdown.plain import as_written

_CACHE_BYTES = 16 * 1024 * 1024
SECONDS_FOR_A_REQUEST = 2.0


class Allowance:
    """The CPU time that one request may still spend on rendering."""

    def __init__(self) -> None:
        self.seconds_left = SECONDS_FOR_A_REQUEST
        self.turn = asyncio.Lock()


class Renderer:
    def __init__(self) -> None:
        # The text is the key, so an edit or a redaction can never meet an old result.
        self._rendered: LRUCache[tuple[str, str], tuple[str, str]] = LRUCache(_CACHE_BYTES, _bytes_of)
        self._board_turns: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()
        self._turn = asyncio.Lock()

    async def html(self, text: str, board_id: str, allowance: Allowance) -> str:
        """Once the allowance is spent, a text that is not in the cache is shown as it was written.

        One text is rendered at a time. Boards take turns, and so do a board's requests, so that a page of slow
        texts does not make a short request wait for all of them.
        """
        key = board_id, text
        if text and key not in self._rendered:
            async with allowance.turn:
                if allowance.seconds_left <= 0 and key not in self._rendered:
                    return as_written(text)
                async with self._board_turns.setdefault(board_id, asyncio.Lock()), self._turn:
                    if key not in self._rendered:
                        self._rendered[key] = text, await asyncio.to_thread(_render_within, allowance, text, board_id)
        return text and self._rendered[key][1]


def _render_within(allowance: Allowance, text: str, board_id: str) -> str:
    from wakeboard.models.markdown.rendering import render  # Its libraries take memory that many servers never need.

    began = time.thread_time()
    html = render(text, board_id)
    allowance.seconds_left -= time.thread_time() - began
    return html


def _bytes_of(text_and_html: tuple[str, str]) -> int:
    return 400 + sum(map(sys.getsizeof, text_and_html))
