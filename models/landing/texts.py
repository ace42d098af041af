"""Storing a change's patch and its check's output."""

from wakeboard.models.cards.hand_ins import change_of, with_change
from wakeboard.models.landing.inputs import Bounded
from wakeboard.models.records.card import Card
from wakeboard.models.records.change import Check
from wakeboard.models.records.landing import ChangeText
from wakeboard.models.stages.state import with_gate
from wakeboard.models.unit_of_work import UnitOfWork


def with_patch(uow: UnitOfWork, card: Card, patch: Bounded) -> Card:
    return with_change(card, patch_id=_store(uow, card, "patch", patch), patch_cut=patch.cut)


def with_check(uow: UnitOfWork, card: Card, passed: bool, output: Bounded) -> Card:
    """On a gated card in review, this is the result of its tests."""
    check = Check(change_of(card).head or "", passed, _store(uow, card, "output", output), output.cut)
    if card.gate and card.is_submitted:
        card = with_gate(card, tests_passed=passed)
    return with_change(card, check=check)


def _store(uow: UnitOfWork, card: Card, kind: str, value: Bounded) -> str:
    """privacy/erasure.py finds the row by the form of this id."""
    place = {"organization_id": card.organization_id, "board_id": card.board_id}
    return uow.put(ChangeText(id=f"{card.id}:{kind}", text=value.text, created_at=uow.now, **place)).id
