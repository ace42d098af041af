"""Judges a night by what git holds and what the models saw. It takes the board's word for nothing."""

import subprocess
from collections import Counter, defaultdict
from dataclasses import dataclass
from itertools import pairwise

from tests.support.landing import LAND, landed_commits, positions_of_branch
from tests.support.night.project import CHECK
from tests.support.repositories import git


@dataclass
class Audit:
    landed_once: int  # Cards that have one commit on the branch, with all their work, after their blockers'.
    moves: int
    red_moves: int
    problems: list[str]


def audit(morning):
    story, checkout = morning.story, morning.checkout
    positions = positions_of_branch(checkout)
    red = failing(checkout, positions)
    unlanded = dict(_not_landed_once(story, checkout)) if positions else dict.fromkeys(story.cards, "it did not land")
    problems = [
        *(f"{card_id}: {why}" for card_id, why in unlanded.items()),
        *(f"the branch stood at {commit}, where the check fails" for commit in red),
        *(
            f"the branch moved from {older} to {newer}, which lacks it"
            for older, newer in pairwise(positions)
            if git(checkout, "merge-base", older, newer) != older
        ),
        *(f"{card_id} is not done on the board" for card_id in story.cards.keys() - morning.done),
        *_missing_troubles(story),
        *morning.mishaps,
    ]
    if positions and (strays := git(checkout, "diff", "--name-only", "main", LAND, "--", ":!features")):
        problems.append(f"the branch has changes that no card made: {strays}")
    return Audit(len(story.cards) - len(unlanded), len(positions), len(red), problems)


def _not_landed_once(story, checkout):
    order = [story.cards[card_id].number for card_id, _ in landed_commits(checkout)]
    lines = defaultdict(Counter)
    for found in git(checkout, "grep", "", LAND, "--", "features").splitlines():
        _, path, line = found.split(":", 2)
        lines[path][line] += 1
    for card_id, card in story.cards.items():
        paths = [each.path for each in (card, story.also_edits.get(card)) if each]
        if order.count(card.number) != 1:
            yield card_id, f"it has {order.count(card.number)} commits on the branch"
        elif any(lines[path][card.line] != 1 for path in paths):
            yield card_id, f"its work is not once in each of {paths}"
        elif not set(card.blockers) <= set(order[: order.index(card.number)]):
            yield card_id, "it landed before a card that it waited on"


def _missing_troubles(story):
    plan = story.plan
    for trouble, times in (Counter(card.trouble for card in plan.cards if card.trouble) - story.happened).items():
        yield f"{trouble} was planned {times} more times than it happened"
    if len(story.told_of_conflict) != len(plan.conflicts_at):
        yield f"{len(story.told_of_conflict)} cards had a conflict, not {len(plan.conflicts_at)}"
    if story.told_of_check != {card for card in plan.cards if card.fails_check}:
        yield f"the check was reported as failed for the cards {sorted(card.number for card in story.told_of_check)}"


def failing(checkout, commits):
    """Those on which the check fails, when it is run anew in a clone."""
    clone = checkout.with_name("audited")
    if not clone.exists():
        git(checkout, "clone", "--quiet", "--shared", checkout, clone)

    def fails(commit):
        git(clone, "checkout", "--quiet", "--force", "--detach", commit)
        return subprocess.run(CHECK, shell=True, cwd=clone, capture_output=True).returncode

    return [commit for commit in commits if fails(commit)]


@dataclass
class Branches:
    """What a version without a landing queue leaves: a branch for each card."""

    done_but_failing: int
    most_on_one: int  # The most cards whose work is together on one branch that passes the check.


def audit_branches(morning):
    story, checkout = morning.story, morning.checkout
    listed = git(checkout, "for-each-ref", "--format=%(refname:short) %(objectname)", "refs/heads")
    tips = dict(line.split() for line in listed.splitlines())
    red = set(failing(checkout, set(tips.values())))

    def cards_on(commit):
        lines = set(git(checkout, "grep", "-h", "", commit, "--", "features").splitlines())
        return sum(card.line in lines for card in story.cards.values())

    return Branches(
        done_but_failing=sum(tips.get(f"wakeboard/{card_id}") in red for card_id in morning.done),
        most_on_one=max(cards_on(tip) for tip in tips.values() if tip not in red),
    )
