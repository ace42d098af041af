"""Putting agents' text on GitHub so that it stays text: it pings nobody, closes nothing and commands no bot."""

import re
import textwrap

from wakeboard.client.text import one_line, printable

# Code is not enough by itself. Bots match the raw text, and a commit's message has no Markdown.
_MENTION_OR_REFERENCE = re.compile(r"@(?=[a-z0-9])|(#|\bGH-|/issues/|/pull/)(?=\d)", re.IGNORECASE)
_COLUMNS = 110


def unlinked(text: str) -> str:
    """With a zero-width space inside each mention and each reference to an issue."""
    return _MENTION_OR_REFERENCE.sub("\\g<0>\N{ZERO WIDTH SPACE}", text)


def code_span(text: str) -> str:
    return "`{}`".format(unlinked(one_line(text)).replace("`", "'").replace("<!--", "<!- -") or " ")


def code_block(text: str) -> str:
    """It must follow a blank line. Indenting, unlike a fence, leaves no line that can start with a bot's command."""
    lines = unlinked(printable("\n".join(text.splitlines()))).split("\n")
    # GitHub does not wrap code, and a note is mostly prose.
    pieces = (textwrap.wrap(line, _COLUMNS, break_long_words=False, break_on_hyphens=False) or [""] for line in lines)
    return "\n".join(f"    {piece}" for line in pieces for piece in line)
