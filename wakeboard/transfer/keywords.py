import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache
from typing import Any


@lru_cache(maxsize=1024)
def keyword(text: str) -> str:
    """A heading or a status, without regard to letter case, width, spaces and punctuation."""
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKC", text).casefold())


def folded(text: str) -> str:
    """A key or a title, without regard to letter case and spacing. Its punctuation still counts."""
    return spaced(unicodedata.normalize("NFKC", text).casefold())


def respelled(members: dict[str, Any], names: Iterable[str]) -> dict[str, Any]:
    """A JSON object in which a member such as `Closed At` has the spelling that it has in `names`."""
    spellings = {keyword(name): name for name in names}
    return {spellings.get(keyword(name), name): value for name, value in members.items()}


def ungrouped(text: str) -> str:
    """An id without the thousands separators that a spreadsheet gave it."""
    return re.sub(r"\D", "", text) if re.fullmatch(r"\d{1,3}([,.'\u2019\s]\d{3})+", text) else text


def spaced(text: str) -> str:
    """With plain single spaces. A label with a no-break space would look like another, and not match it."""
    return " ".join(text.split())


def listed(cell: str) -> list[str]:
    return [part.strip() for part in re.split("[,;\n]", cell) if part.strip()]
