"""Adding up a run's usage. Agents report it for each model call, for each turn, or as the session's running total."""

from contextlib import suppress

import msgspec

from wakeboard.client import Usage
from wakeboard.worker.run import Run
from wakeboard.worker.runners.coding.events import Event, amount, table


class Tally:
    """An agent may use several of those ways for the same tokens, so each has its own sum, and the largest counts."""

    def __init__(self, run: Run, *, resumed: bool) -> None:
        self._run = run
        self._before = run.usage  # That of a first process, whose conversation could not be resumed.
        self._turns = self._calls = self._growth = self._totals = Usage()
        self._file = run.conversation.totals_file if run.conversation else None
        if self._file and resumed:
            with suppress(OSError, msgspec.DecodeError):
                self._totals = msgspec.json.decode(self._file.read_bytes(), type=Usage)
        self._keep_totals()

    def add_call(self, tokens: object, usd: object = 0) -> None:
        self._calls = _sum(self._calls, _usage(tokens, usd))
        self._report()

    def add_turn(self, tokens: object) -> None:
        self._turns = _sum(self._turns, _usage(tokens, 0))
        self._report()

    def note_totals(self, update: Event) -> None:
        """From a `usage_update`. Its totals span the earlier runs of a resumed session too."""
        cost, last = table(update.get("cost")), self._totals
        usd = cost.get("amount") if cost.get("currency") == "USD" else 0
        now = _usage(table(update.get("cumulativeUsage")).get("totalTokens"), usd)
        if now != Usage():
            growth = Usage(_growth(last.tokens, now.tokens), _growth(last.micro_usd, now.micro_usd))
            self._growth = _sum(self._growth, growth)
            self._totals = Usage(now.tokens or last.tokens, now.micro_usd or last.micro_usd)
            self._keep_totals()
            self._report()

    def _keep_totals(self) -> None:
        if self._file:
            with suppress(OSError):  # The conversation was erased meanwhile, or the disk is full.
                self._file.write_bytes(msgspec.json.encode(self._totals))

    def _report(self) -> None:
        sums = (self._calls, self._turns, self._growth)
        used = _sum(self._before, Usage(max(each.tokens for each in sums), max(each.micro_usd for each in sums)))
        self._run.report(tokens=used.tokens, micro_usd=used.micro_usd)


def _usage(tokens: object, usd: object) -> Usage:
    return Usage(int(amount(tokens)), round(amount(amount(usd) * 1_000_000)))


def _sum(first: Usage, second: Usage) -> Usage:
    return Usage(first.tokens + second.tokens, first.micro_usd + second.micro_usd)


def _growth(last: int, now: int) -> int:
    """A total that has gone down was reset."""
    return now - last if now >= last else now
