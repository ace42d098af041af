"""The three nights that the `night` rows run. tests/support/night has the cards, the troubles and the audit."""

import sys
from collections.abc import Sequence
from dataclasses import replace

from benchmarks.harness.bench import Bench
from benchmarks.harness.results import Line, Sample, Series
from tests.released.install import RELEASE, released_checkout
from tests.support.night.audit import audit, audit_branches
from tests.support.night.plan import Plan, full_night, short_night
from tests.support.night.running import Morning, run_night
from tests.support.servers import WAKEBOARD

# Longer than a lease or the pause between two digests, after which that version has nothing left to wait for.
RELEASED_PATIENCE_SECONDS = 75


def once(name: str, value: float, problems: Sequence[str] = ()) -> Series:
    return Series(name, [Sample(value)], "; ".join(problems) or None)


def _plan(bench: Bench) -> Plan:
    return short_night() if bench.options.small else full_night()


async def _run(bench: Bench, name: str, plan: Plan, wakeboard: list[str] = WAKEBOARD, patience: float = 300) -> Morning:
    database, redis_url = await bench.storage.new_database(), bench.storage.services.redis_url
    morning = await run_night(plan, bench.new_folder(), database.url, redis_url, wakeboard=wakeboard, patience=patience)
    for title, counts in (("troubles", morning.story.happened), ("runs ended as", morning.stop_reasons)):
        print(f"{name}, {title}:", ", ".join(f"{each} ({n})" for each, n in counts.items()), file=sys.stderr)
    return morning


async def our_night(bench: Bench, *, faults: bool) -> tuple[list[Line], Line]:
    """The lines of its audit, and that of its time."""
    name, plan = ("the night", _plan(bench)) if faults else ("the night without faults", _plan(bench).without_faults())
    morning = await _run(bench, name, plan)
    result, story = audit(morning), morning.story
    landed = once("Wakeboard", result.landed_once, result.problems)
    lines = [
        Line(f"{name}: landed, each once, with no person's help", "cards", landed, at_least=len(plan.cards)),
        Line(f"{name}: red, of {result.moves} moves of the branch", "moves", once("", result.red_moves), at_most=0),
        Line(f"{name}: had a conflict", "cards", once("", len(story.told_of_conflict))),
        Line(f"{name}: failed the check at first", "cards", once("", len(story.told_of_check))),
        Line(f"{name}: parked, and returned by the lead", "cards", once("", len(story.returned_by_lead))),
    ]
    return lines, Line(f"{name}: until the last card landed", "s", once("without faults", morning.seconds))


async def released_night(bench: Bench) -> list[Line]:
    name, wakeboard = f"the night on {RELEASE}", [str(released_checkout() / ".venv/bin/wakeboard")]
    plan = replace(_plan(bench), agent_settings={})  # That version has no retries.
    morning = await _run(bench, name, plan, wakeboard, RELEASED_PATIENCE_SECONDS)
    branches = audit_branches(morning)
    figures = [
        ("together on one branch that passes the check", "cards", branches.most_on_one),
        ("called done, each on a branch of its own", "cards", len(morning.done)),
        ("called done, though the check fails", "cards", branches.done_but_failing),
        ("parked, and returned by the lead", "cards", len(morning.story.returned_by_lead)),
        ("until the last of them was done", "s", morning.seconds),
    ]
    return [Line(f"{name}: {what}", unit, once(RELEASE, value)) for what, unit, value in figures]
