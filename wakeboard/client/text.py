"""Making text that others wrote safe to print on a terminal."""

import re

_COLOUR_OR_CONTROL = re.compile(r"\x1b\[[0-9;]*m|[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
# JSON escapes the other controls by itself.
_OBEYED_IN_JSON = re.compile(r"[\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_TOOL_CHARACTERS = 2_000


def printable(text: str) -> str:
    """Without the characters that a terminal would obey. Tabs and line breaks stay."""
    return _COLOUR_OR_CONTROL.sub("", text)


def visible(text: str) -> str:
    """With those characters written as escapes instead, for a text in which every character matters."""
    return _COLOUR_OR_CONTROL.sub(lambda found: found[0].encode("unicode_escape").decode(), text)


def one_line(text: str) -> str:
    return " ".join(printable(text).split())


def printable_json(json: str) -> str:
    """The same values, with the characters that a terminal would obey written as escapes."""
    if json.isascii() and "\x7f" not in json:  # An export's pages are megabytes, and this is far quicker than a search.
        return json
    return _OBEYED_IN_JSON.sub(lambda found: f"\\u{ord(found[0]):04x}", json)


def output_as_text(kind: str, text: str, tool: str | None) -> str:
    """An entry of a run's output as a log shows it, with only the start of a tool's long arguments or result."""
    if kind in ("TOOL_CALL", "TOOL_RESULT"):
        text = text.strip() if len(text) <= _TOOL_CHARACTERS else f"{text[:_TOOL_CHARACTERS]}..."
        return f"> {tool} {text}\n" if kind == "TOOL_CALL" else f"< {text}\n"
    return text if kind == "PROGRAM" else f"{text}\n"
