"""Formats statuses, counts and money, the same way for every command."""

from wakeboard.cli.output import Styled
from wakeboard.client import Usage

_COLOURS = {
    **dict.fromkeys(["TODO", "PLANNED", "QUEUED"], "cyan"),
    **dict.fromkeys(["DOING", "IN_PROGRESS", "RUNNING", "CHECKING"], "yellow"),
    **dict.fromkeys(["BLOCKED", "FAILED", "FAIL", "BLOCK"], "red"),
    **dict.fromkeys(["DONE", "COMPLETED", "PASS", "LANDED"], "green"),
    **dict.fromkeys(["IN_REVIEW", "APPROVAL"], "magenta"),
}


def word(name: str) -> str:
    return name.lower().replace("_", " ")


def state(name: str) -> Styled:
    return Styled(word(name), _COLOURS.get(name, "dim"))


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def dollars(micro_usd: int) -> str:
    return f"${micro_usd / 1e6:,.{4 if 0 < micro_usd < 10_000 else 2}f}"


def spend(usage: Usage) -> str:
    """Empty if nothing was used."""
    parts = [usage.micro_usd and dollars(usage.micro_usd), usage.tokens and count(usage.tokens, "token")]
    return ", ".join(part for part in parts if part)
