"""The rule of Needs you, on boards to which random things have happened."""

from collections import Counter
from datetime import timedelta

import pytest

from tests.rules.conftest import MemoryBoard
from tests.support.random_team import RandomTeam
from wakeboard.models.needs_you.items import NeedAction, NeedKind
from wakeboard.models.needs_you.queries import read_needs
from wakeboard.models.records.caller import SYSTEM
from wakeboard.models.records.card import Card, Outcome
from wakeboard.models.records.change import ChangeState
from wakeboard.models.records.organization import Organization
from wakeboard.models.reports.queries import read_report
from wakeboard.models.wiring import open_store

BOARDS = {
    "plain": {"gated": False, "lands": False},
    "gated": {"gated": True, "lands": False},
    "landing": {"gated": False, "lands": True},
    "gated and landing": {"gated": True, "lands": True},
}
SEEDS = 30
RESTARTS = {NeedAction.RETRY, NeedAction.REPLY, NeedAction.REVIEW_AGAIN}


def story(seed, kind, offered):
    """Yields the team after each step. It fails where the rule does not hold, or an action does not work."""
    team = RandomTeam(MemoryBoard(), seed, **BOARDS[kind])
    for _ in range(70):
        team.random_step()
        yield team
    if seed % 4 == 0:
        team.unserved.add("queue")
    cancelled = cancelled_by_people(team)

    for _ in range(80):
        team.come_to_rest()
        yield team
        if not (needs := team.needs()):
            break
        need = team.random.choice(needs)
        action = team.random.choice([each for each in need.actions if each is not NeedAction.CANCEL])
        offered.update([need.kind, action])
        team.act(need, action)
        team.sweep()
        if action in RESTARTS and need.kind in (NeedKind.PARKED, NeedKind.WAKE_LIMIT):
            assert need.card_id not in [card.id for card in team.open_cards() if card.parked], (seed, need, action)

    assert not team.needs(), seed
    assert not [card for card in team.open_cards() if card.assignee], seed
    assert cancelled_by_people(team) == cancelled, seed


def cancelled_by_people(team):
    """A landing queue cancels its own mending card once that is not needed."""
    return {card.id for card in team.records(Card) if card.outcome is Outcome.CANCELLED and card.title == "A task"}


def test_an_empty_list_means_that_all_assigned_work_finishes_and_the_offered_actions_get_there():
    offered = Counter()
    for kind in BOARDS:
        for seed in range(SEEDS):
            for _ in story(seed, kind, offered):
                pass
    # A sync's problems hold back no card, and are tested with the sync.
    assert set(offered) == {*NeedKind, *NeedAction} - {NeedAction.CANCEL, NeedKind.SYNC_PROBLEM, NeedAction.MEND_SYNC}


@pytest.mark.parametrize(("kind", "seed"), [(kind, seed) for seed, kind in enumerate(BOARDS)])
async def test_the_queries_find_all_that_the_rule_would_see_in_the_whole_database(database_url, redis_url, kind, seed):
    saved, listed = {}, 0
    clock = MemoryBoard().uow
    created_at = clock.now
    async with open_store(database_url, redis_url, now=lambda: clock.now) as store:
        for step, team in enumerate(story(seed, kind, Counter())):
            if step < 70 and step % 5:
                continue
            clock, organization_id = team.uow, team.person.organization_id
            organization = Organization(id=organization_id, name="Test", created_at=created_at)
            records = [each for each in (organization, *clock.changed()) if each.table and saved.get(each.id) != each]
            saved |= {each.id: each for each in records}
            await store.write(SYSTEM, organization_id, lambda uow, records=records: list(map(uow.add, records)))
            assert (await read_needs(store, team.person)).items == team.needs(), step
            listed += len(team.needs())
        report = await read_report(store, team.person, since=created_at, until=clock.now + timedelta(seconds=1))
    completed = [card for card in team.records(Card) if card.outcome is Outcome.COMPLETED]
    landed = [card for card in completed if card.change and card.change.state is ChangeState.LANDED]
    assert listed and bool(landed) == team.lands
    assert (report.completed, report.landed) == (len(completed), len(landed))
