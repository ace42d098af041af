"""Hermes Agent, as `hermes acp`."""

import re

from wakeboard.worker.runners.acp.process import AcpProcess
from wakeboard.worker.runners.coding.events import Event, amount

_API_FAILED = re.compile(r"(API call failed after \d+ retries: )?HTTP (?P<status>\d{3})\b|API call failed after")


class Hermes(AcpProcess):
    _tokens = 0

    def arguments(self) -> list[str]:
        return [*super().arguments(), "acp"]

    def on_turn_end(self, usage: Event) -> None:
        if total := int(amount(usage.get("totalTokens"))):  # Of all this process's turns.
            self.tally.add_turn(total - self._tokens)
            self._tokens = total
        elif found := _API_FAILED.match(self.last_words):  # It ends the turn as usual, and says the error as a reply.
            self.fail_with(int(found["status"] or 0), self.last_words)
