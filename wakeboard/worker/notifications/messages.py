"""What notifications say. They are plain text, and whatever people or agents wrote passes through `inert`."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from wakeboard.client import Usage
from wakeboard.client.needs_you import Need, Report
from wakeboard.client.text import one_line

_HEADINGS = {
    "CANNOT_WORK": "Cannot work",
    "NO_WORKER": "No worker",
    "LANDING_HELD": "Held",
    "SYNC_PROBLEM": "Sync",
    "PAUSED": "Paused",
    "OVER_BUDGET": "Over budget",
    "QUESTION": "Question",
    "APPROVAL": "To approve",
    "CHECK": "Needs a check",
    "PLAN": "Needs a plan",
    "UNASSIGNED": "Needs an assignee",
    "NO_SESSION": "No run",
    "WAKE_LIMIT": "At its wake limit",
    "PARKED": "Parked",
}
_TITLE_CHARACTERS, _DETAIL_CHARACTERS = 100, 300

# Chat services read markup even in plain text, and each escapes it differently. So each character that opens any is
# replaced by one that looks like it, and a zero-width space breaks up mentions, channel names and links.
_LOOK_ALIKES = str.maketrans(
    {
        "<": "\N{SINGLE LEFT-POINTING ANGLE QUOTATION MARK}",
        ">": "\N{SINGLE RIGHT-POINTING ANGLE QUOTATION MARK}",
        "[": "\N{FULLWIDTH LEFT SQUARE BRACKET}",
        "]": "\N{FULLWIDTH RIGHT SQUARE BRACKET}",
        "*": "\N{ASTERISK OPERATOR}",
        "~": "\N{TILDE OPERATOR}",
        "|": "\N{DIVIDES}",
        "`": "'",
        "\\": "\N{REVERSE SOLIDUS OPERATOR}",
    }
)
_EMPHASIS = re.compile(r"(?<![^\W_])_|_(?![^\W_])")
_MENTION_OR_LINK = re.compile(r"[@#\N{FULLWIDTH COMMERCIAL AT}]|:(?=//)|\bwww(?=\.)", re.IGNORECASE)


def inert(text: str, most: int = _TITLE_CHARACTERS) -> str:
    """One line of at most this many characters, which pings nobody and is no markup."""
    line = one_line(text)
    line = line if len(line) <= most else f"{line[: most - 1]}…"
    line = _EMPHASIS.sub("\N{FULLWIDTH LOW LINE}", line.translate(_LOOK_ALIKES))
    return _MENTION_OR_LINK.sub("\\g<0>\N{ZERO WIDTH SPACE}", line)


class Message(NamedTuple):
    title: str
    entries: Sequence[str]
    # Where to see them all, and how many more there are than `entries`.
    link: str
    unlisted: int = 0

    def body_within(self, room: int) -> str:
        """As many whole entries as fit in this many bytes, and a count of the rest."""
        body = self.link
        for shown in range(len(self.entries) + 1):
            rest = len(self.entries) - shown + self.unlisted
            ending = [f"{'And ' if shown else ''}{rest:,} {'more' if shown else 'in all'}: {self.link}"] if rest else []
            longer = "\n\n".join([*self.entries[:shown], *ending])
            if len(longer.encode()) > room:
                break
            body = longer or body
        return body


class Finished(NamedTuple):
    board_id: str
    card_id: str
    title: str
    note: str | None


class Wording:
    def __init__(self, dashboard_url: str) -> None:
        self._url = dashboard_url.rstrip("/")

    def news(self, needs: Sequence[Need], finished: Sequence[Finished], finished_count: int) -> Message:
        parts = [
            needs and ("1 thing needs you" if len(needs) == 1 else f"{len(needs)} things need you"),
            finished_count and f"{_count(finished_count, 'card')} done",
        ]
        return Message(
            f"Wakeboard: {', '.join(str(part) for part in parts if part)}",
            [*map(self._need, needs), *map(self._finished, finished)],
            self._link("needs-you" if needs else "board"),
            finished_count - len(finished),
        )

    def report(self, report: Report) -> Message:
        needs = report.needs_you
        summary = [
            f"From {report.since:%Y-%m-%d %H:%M} to {report.until:%Y-%m-%d %H:%M} UTC",
            f"Finished: {_count(report.completed, 'card')}, of which {report.landed:,} landed",
            f"Cost: {_cost(report.usage)}, in {_count(report.runs, 'run')}",
            f"Recovered by itself: {_count(report.recovered, 'run')}",
            f"Needs you: {needs.count}{'+' * needs.has_more}",
        ]
        finished = [Finished(card.board_id, card.id, card.title, None) for card in report.cards]
        return Message(
            "Wakeboard: report",
            ["\n".join(summary), *map(self._need, needs.items), *map(self._finished, finished)],
            self._link("needs-you" if needs.count else "board"),
            needs.count - len(needs.items) + report.completed - len(finished),
        )

    def test(self) -> Message:
        return Message("Wakeboard: test", [f"Notifications will arrive here.\n{self._link('needs-you')}"], self._url)

    def _need(self, need: Need) -> str:
        link = self._card_link(need.board_id, need.card_id) if need.card_id else self._link("needs-you")
        question = need.card and need.card.question
        detail = f"{need.message} ({' / '.join(question.options)})" if question and question.options else need.message
        return _entry(_HEADINGS.get(need.kind, "Needs you"), need.title, detail, link)

    def _finished(self, card: Finished) -> str:
        return _entry("Done", card.title, card.note, self._card_link(card.board_id, card.card_id))

    def _card_link(self, board_id: str | None, card_id: str) -> str:
        return self._link(f"board?board={board_id or ''}&card={card_id}")

    def _link(self, view: str) -> str:
        return f"{self._url}/#/{view}"


def _entry(heading: str, title: str, detail: str | None, link: str) -> str:
    """No line begins with another's text, which could make it a heading, a quotation or a bot's command."""
    quoted = [f"“{inert(detail, _DETAIL_CHARACTERS)}”"] if detail else []
    return "\n".join([f"{heading}: {inert(title)}", *quoted, link])


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def _cost(usage: Usage) -> str:
    return f"${usage.micro_usd / 1e6:,.2f} and {_count(usage.tokens, 'token')}"
