"""How many checks the search for a bad card takes, wherever in the stack it is. Git and the server are left out."""

from types import SimpleNamespace

import pytest

from wakeboard.worker.landing.rounds import Round
from wakeboard.worker.landing.stacking import Layer
from wakeboard.worker.worktrees import ShellResult

CARDS = 20


class Search(Round):
    """A commit is the tuple of the cards that it holds."""

    def __init__(self, bad):
        self.bad, self.checks, self.landed, self.sent_back, self._held_for = bad, 0, (), (), None

    async def empty_the_queue(self):
        while waiting := [number for number in range(CARDS) if number not in self.landed + self.sent_back]:
            tops = [(*self.landed, *waiting[: count + 1]) for count in range(len(waiting))]
            cards = [SimpleNamespace(id=number, change=SimpleNamespace(mends=False)) for number in waiting]
            await self._land_or_split(self.landed, list(map(Layer, cards, tops, tops)))

    async def _check(self, commit):
        self.checks += 1
        return ShellResult(self.bad not in commit, "")

    async def _land(self, layers, result):
        self.landed = layers[-1].top

    async def _send_back(self, card, cause, **details):
        self.sent_back += (card.id,)


@pytest.mark.parametrize("bad", range(CARDS))
async def test_one_bad_card_among_twenty_takes_at_most_eight_checks(bad):
    search = Search(bad)
    await search.empty_the_queue()
    assert (search.sent_back, search.landed) == ((bad,), tuple(number for number in range(CARDS) if number != bad))
    assert search.checks <= 8
