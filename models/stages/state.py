"""Reaching a gated card's gate and its board's policy, for rules."""

from typing import Any

from msgspec.structs import replace

from wakeboard.models.records.card import Card
from wakeboard.models.records.gate import Gate
from wakeboard.models.records.gate_policy import Gating, Policy
from wakeboard.models.unit_of_work import UnitOfWork


def gate_of(card: Card) -> Gate:
    assert card.gate is not None, card.id
    return card.gate


def with_gate(card: Card, **changes: Any) -> Card:
    return replace(card, gate=replace(gate_of(card), **changes))


def gating_of(uow: UnitOfWork, board_id: str) -> Gating:
    gating = uow.board(board_id).gating
    assert gating is not None, board_id
    return gating


def policy_of(uow: UnitOfWork, card: Card) -> Policy:
    return gating_of(uow, card.board_id).policy


def update_gating(uow: UnitOfWork, board_id: str, **changes: Any) -> Gating:
    gating = replace(gating_of(uow, board_id), **changes)
    uow.put(replace(uow.board(board_id), gating=gating))
    return gating
