"""A note before it is written: checked, tidied, and comparable with others."""

import hmac
import re
from collections.abc import Sequence
from typing import NamedTuple, Self

import msgspec

from wakeboard.models.records.agent import fold
from wakeboard.models.refusals import InvalidInput
from wakeboard.models.text import check_count, check_filled

LONGEST_TEXT = 4_000
MOST_TAGS = 8
LONGEST_TAG = 64
_LONGEST_GIST = 160
_KIND = re.compile(r"\w[\w-]{0,31}")
_WIDE_STOPS = "\u3002\uff01\uff1f"
# Only sentence punctuation is stripped: the last character of "C#", "50%" or "f()" is part of the meaning.
_CLOSING = f" .!?,;:\u2026\u3001\uff0c\uff0e\uff1a\uff1b\u061f\u0964{_WIDE_STOPS}"
_SENTENCE = re.compile(rf".*?(?:[.!?](?= )|[{_WIDE_STOPS}]|$)")


class Draft(NamedTuple):
    text: str
    kind: str
    tags: tuple[str, ...]

    @classmethod
    def checked(cls, text: str, kind: str | None, tags: Sequence[str]) -> Self:
        check_filled("text", text, LONGEST_TEXT)
        kind = fold(kind or "") or "note"
        if not _KIND.fullmatch(kind):
            raise InvalidInput("A kind is one word of at most 32 characters, such as finding.", "kind")
        check_count("tags", tags, MOST_TAGS)
        for tag in tags:
            check_filled("tags", tag, LONGEST_TAG)
            if len(tag.strip().splitlines()) > 1:
                raise InvalidInput("A tag is one line.", "tags")
        return cls(text, kind, tuple(dict.fromkeys(map(fold, tags))))

    def digest(self, secret: str) -> str:
        """A keyed hash, so that someone who sees a digest cannot test a guess at the text against it."""
        words = " ".join(fold(self.text).split())
        said = [self.kind, sorted(self.tags), words.rstrip(_CLOSING) or words]
        return hmac.digest(secret.encode(), msgspec.json.encode(said), "sha256").hex()

    @property
    def gist(self) -> str:
        first_line = " ".join(self.text.strip().splitlines()[0].split())
        sentence: str = _SENTENCE.findall(first_line)[0]
        return sentence if len(sentence) <= _LONGEST_GIST else f"{sentence[: _LONGEST_GIST - 3]}..."
