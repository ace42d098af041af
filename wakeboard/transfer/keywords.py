import re
import unicodedata


def keyword(text: str) -> str:
    """A heading or a status, without regard to letter case, width, spaces and punctuation."""
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKC", text).casefold())
