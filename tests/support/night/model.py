"""The night's scripted models. They act on what their briefings say, and keep their own record of what happened.

A model writes its card's file once, so work that Wakeboard loses stays lost. It does not run the check itself.
"""

import re
import threading
import time
from collections import Counter
from dataclasses import dataclass

from tests.support.landing import LAND
from tests.support.mock_model import Failure, MockModel, Shell, Tool, UsageLimit, Write
from tests.support.night.plan import Trouble
from tests.support.night.project import MISTAKE
from tests.support.repositories import git

# The worker says one of these each time that it addresses a coder: at the start of a run, and in a reminder.
_ADDRESSED = re.compile(r"You are in a git worktree on the branch wakeboard/(crd_\w+)|You ended your turn")
_CONFLICT = re.compile(r"has conflicts\. Edit (.*) to keep what both sides meant")
_TRIES = 3
_LONGEST_WAIT_SECONDS = 300


class Story:
    """What the models of both providers share. `strike(trouble)` restarts or kills a process."""

    def __init__(self, plan, checkout, strike):
        self.plan, self._checkout, self._strike = plan, checkout, strike
        self.cards = {}  # The plan's, by id.
        self.parked = []  # The ids that a look at the board shows.

        self.happened = Counter()  # By trouble.
        self.also_edits = {}  # By card: the card whose file it edits too.
        self.told_of_conflict, self.told_of_check, self.returned_by_lead = set(), set(), set()

        self._lock = threading.Condition()
        self._written, self._met = [], set()
        self._files_done = set()

    def lead(self):
        """It returns every parked card to its agent, which is the most that a lead can do."""
        for card_id in list(self.parked):
            self.returned_by_lead.add(card_id)
            yield from _update(card_id, status="todo")
        return "Noted."

    def coder(self, provider, card_id, prompt):
        card = self.cards[card_id]
        if not (yield from _update(card_id, status="doing")):
            return "The board does not let me claim the card."
        yield from self._write(provider, card, card.path, f"{card.line}\n" + f"{MISTAKE}\n" * card.fails_check)
        if other := self._pair_up(card):
            yield from self._write(provider, card, other.path, f"{card.line}\n")

        if conflicts := re.findall(r"features/\d+\.txt", " ".join(_CONFLICT.findall(prompt))):
            self.told_of_conflict.add(card)
            yield Shell(f"sed -i -E '/^(<<<<<<<|=======|>>>>>>>)/d' {' '.join(set(conflicts))}")
        if f"FAILED {card.path}" in prompt:
            self.told_of_check.add(card)
            yield Shell(f"sed -i '/^{MISTAKE}/d' {card.path}")

        if card.trouble and card not in self._met and (answer := self._meet(provider, card)):
            return answer
        if not (yield from _update(card_id, status="done", body="Finished")):
            return "The board does not let me finish the card."
        return "Finished."

    def _write(self, provider, card, path, text):
        while (card, path) not in self._files_done:
            # Not every team file gives Claude Code a shell.
            step = (
                Write(path, text) if provider.kind == "claude-code" else Shell(f"printf '{text}' > {path} && echo OK")
            )
            if re.search(r"\bOK\b|successfully|not been read yet", (yield step)):
                self._files_done.add((card, path))

    def _pair_up(self, card):
        """Give the card another's file to edit if a conflict is due. Whichever of the two lands second then has one."""
        with self._lock:
            if card not in self._written:
                due = sum(place <= len(self._written) for place in self.plan.conflicts_at)
                if due > len(self.also_edits) and (others := self._not_in_worktree_of(card)):
                    self.also_edits[card] = others[-1]
                self._written.append(card)
                self._lock.notify_all()
            # The agents' first cards are all open at once, however unevenly they have started.
            self._lock.wait_for(lambda: len(self._written) >= len(self.plan.agents), _LONGEST_WAIT_SECONDS)
            return self.also_edits.get(card)

    def _not_in_worktree_of(self, card):
        has_branch = git(self._checkout, "branch", "--list", LAND)
        landed = git(self._checkout, "ls-tree", "--name-only", LAND, "features/").split() if has_branch else []
        taken = {*self.also_edits, *self.also_edits.values(), *self._waited_on(card)}
        return [other for other in self._written if other not in taken and other.path not in landed]

    def _waited_on(self, card):
        blockers = [self.plan.cards[number] for number in card.blockers]
        return {*blockers, *(each for blocker in blockers for each in self._waited_on(blocker))}

    def _meet(self, provider, card):
        """The answer that the card's trouble puts in the place of the next step, if any."""
        self._met.add(card)
        self.happened[card.trouble] += 1
        seconds = self.plan.seconds.get(card.trouble)
        match card.trouble:
            case Trouble.FORGETFUL:
                return "That should do it."
            case Trouble.USAGE_LIMIT:
                lifts_at = round(time.time() + seconds)
                return provider.refuse_all(UsageLimit(lifts_at), lifts_at)
            case Trouble.API_ERRORS:
                return provider.refuse_all(Failure(500), time.time() + seconds)
            case Trouble.STALL:
                provider.closed.wait(seconds)
                return Failure(504)
        return self._strike(card.trouble)


def _update(card_id, **change):
    """Whether it went through. Like a real model, this one soon gives up on a board that does not answer."""
    for _ in range(_TRIES):
        if f'"id":"{card_id}"' in (yield Tool("board_write", op="update", card_id=card_id, **change)):
            return True
        time.sleep(1)
    return False


@dataclass
class _Turn:
    """A script under way, and what its next request will look like if nothing interrupts it."""

    steps: object
    times_addressed: int
    results: int


class Provider(MockModel):
    """The model behind one kind of CLI. Its script starts from the top whenever the worker addresses it."""

    def __init__(self, kind, story):
        super().__init__()
        self.kind, self._story = kind, story
        self._turns = {}  # By card id, and None for the lead's.
        self._outages = []

    def refuse_all(self, answer, until):
        self._outages.append((answer, until))
        return answer

    def next_step(self, prompt, results):
        if refusal := next((answer for answer, until in self._outages if time.time() < until), None):
            return refusal
        addressed = _ADDRESSED.findall(prompt)
        card_id = addressed[0] if addressed else None
        turn = self._turns.pop(card_id, None)
        goes_on = turn and (turn.times_addressed, turn.results) == (len(addressed), len(results))
        steps = turn.steps if goes_on else self._story.coder(self, card_id, prompt) if card_id else self._story.lead()
        try:
            step = steps.send(results[-1] if goes_on else None)
        except StopIteration as end:
            return end.value
        self._turns[card_id] = _Turn(steps, len(addressed), len(results) + 1)
        return step
