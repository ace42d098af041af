"""Rules are pure functions of a unit of work, so these tests fill one by hand and need no database."""

from datetime import UTC, datetime

import pytest

from wakeboard.clock.sweep import sweep
from wakeboard.models.agents import rules as agents
from wakeboard.models.cards import creating, moving
from wakeboard.models.cards.gated_moves import through_gate
from wakeboard.models.cards.waiting import why_waiting
from wakeboard.models.ids import board_of, new_id
from wakeboard.models.named_queries.cards import CARD
from wakeboard.models.named_queries.sessions import SESSION
from wakeboard.models.records.caller import Caller, Scope
from wakeboard.models.records.card import Card
from wakeboard.models.records.session import Session, Usage
from wakeboard.models.refusals import Refusal
from wakeboard.models.sessions import running
from wakeboard.models.tuning import Tuning
from wakeboard.models.unit_of_work import UnitOfWork
from wakeboard.models.wiring import HANDLERS


class Everything(set):
    def __contains__(self, item):
        return True


class WholeDatabase(UnitOfWork):
    """Holds every record that there is, so nothing is left to load or to lock."""

    def __init__(self):
        super().__init__(datetime(2030, 1, 7, 9, tzinfo=UTC), Tuning(), Everything(), HANDLERS)
        self._known = Everything()

    def hold(self, lock_ids):
        pass


class MemoryBoard:
    """A lead's board, with the agents ann, bob, rex and ria."""

    def __init__(self):
        self.uow = WholeDatabase()
        self.key = Caller(
            id="key_1", name="operator", organization_id="org_1", token_hash="", key_id="key_1", scopes=tuple(Scope)
        )
        self.lead = self.apply(agents.hire, "lead", {"ceo": True})
        self.id = board_of(self.lead.id)
        for name in ("ann", "bob", "rex", "ria"):
            self.apply(agents.hire, name, {})

    def apply(self, rule, *arguments, by=None):
        """As on the write path: a refusal that is raised undoes the changes, and one that is returned keeps them."""
        self.uow.caller = by or self.key
        savepoint = self.uow.savepoint()
        try:
            result = rule(self.uow, *arguments)
        except Refusal:
            self.uow.roll_back(savepoint)
            raise
        if isinstance(result, Refusal):
            raise result
        return result

    def __getitem__(self, card):
        return self.uow.require(CARD(card.id))

    def create(self, **fields):
        return self.apply(creating.create, self.id, new_id("crd"), creating.Draft(title="A task", **fields))

    def move(self, card, status, note=None, by=None):
        def rule(uow, card):
            return moving.move(uow, card, status, note)

        if self[card].gate:
            return self.apply(through_gate, self[card], rule, status, by=by)
        return self.apply(rule, self[card], by=by)

    def sweep(self):
        """Returns the sessions that it queued."""
        before = {each.id for each in self.uow.changed()}
        self.apply(sweep, self.id)
        return [each for each in self.uow.changed() if isinstance(each, Session) and each.id not in before]

    def start(self, session):
        """Returns the caller that the run's token would give."""
        session = self.apply(running.start, self.uow.require(SESSION(session.id)), "attempt").session
        return Caller(
            id=session.id,
            name=session.agent,
            organization_id=session.organization_id,
            token_hash=session.token_hash,
            home=self.lead.id,
            session_id=session.id,
            agent_id=session.agent_id,
            root_id=session.root_id,
        )

    def run(self):
        (session,) = self.sweep()
        return self.start(session)

    def end(self, run, stop_reason="end_turn"):
        return self.apply(running.finish, self.uow.require(SESSION(run.session_id)), stop_reason, None, Usage())

    def waiting(self, card):
        card = self[card]
        cards = [each for each in self.uow.changed() if isinstance(each, Card) and each.id != card.id]
        in_flight = [each for each in cards if each.in_flight and each.assignee == card.assignee]
        waiting = why_waiting(card, self.uow.board(self.id), in_flight)
        return waiting and waiting.reason


@pytest.fixture
def board():
    return MemoryBoard()
