"""Rendering off the event loop, and once for each text."""

import asyncio
import sys
from weakref import WeakValueDictionary

from cachetools import LRUCache

from wakeboard.models.markdown.rendering import render

_CACHE_BYTES = 16 * 1024 * 1024


class Renderer:
    def __init__(self) -> None:
        # The text is the key, so an edit or a redaction can never meet an old result.
        self._rendered: LRUCache[tuple[str, str], tuple[str, str]] = LRUCache(_CACHE_BYTES, _bytes_of)
        self._board_turns: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()
        self._turn = asyncio.Lock()

    async def html(self, text: str, board_id: str) -> str:
        """One text is rendered at a time, and boards take turns, so a page of slow ones holds up only its own board."""
        key = board_id, text
        if text and key not in self._rendered:
            async with self._board_turns.setdefault(board_id, asyncio.Lock()), self._turn:
                if key not in self._rendered:
                    self._rendered[key] = text, await asyncio.to_thread(render, text, board_id)
        return text and self._rendered[key][1]


def _bytes_of(text_and_html: tuple[str, str]) -> int:
    return 400 + sum(map(sys.getsizeof, text_and_html))
