"""Turning a board's gates on and off."""

from collections.abc import Mapping
from typing import Any

import msgspec
from msgspec.structs import replace

from wakeboard.globs import leaves_root
from wakeboard.models import text
from wakeboard.models.agents.members import members
from wakeboard.models.boards.rules import open_board, sweep_by
from wakeboard.models.events.recording import record
from wakeboard.models.records.event import EVERYONE, EventKind, FieldChange
from wakeboard.models.records.gate_policy import Gating, Policy, Thresholds
from wakeboard.models.refusals import InvalidInput
from wakeboard.models.stages import scope
from wakeboard.models.stages.ranges import check_allowances, check_range
from wakeboard.models.unit_of_work import UnitOfWork

MOST_REVIEWERS = 20
LARGEST_CAP = 1_000
MOST_RETRIES = 100


def policy_from(values: Mapping[str, Any]) -> Policy:
    """What is left out, or None, takes its default."""
    given = _given(values)
    given["thresholds"] = Thresholds(**_given(given.get("thresholds", {})))
    policy = Policy(**given)
    check_range("reviews", policy.reviews, 1, 2)
    check_range("wip_in_progress", policy.wip_in_progress, 1, LARGEST_CAP)
    check_range("wip_in_review", policy.wip_in_review, 1, LARGEST_CAP)
    check_range("retry_ceiling", policy.retry_ceiling, 0, MOST_RETRIES)
    check_range("min_eval_threshold", policy.min_eval_threshold)
    for threshold in msgspec.structs.astuple(policy.thresholds):
        check_range("thresholds", threshold)
    check_allowances(policy.budget_tokens, policy.deadline_seconds)
    text.check_count("reviewers", policy.reviewers, MOST_REVIEWERS)
    ceiling = scope.clean_globs("ceiling", policy.ceiling)
    if not ceiling or any(map(leaves_root, ceiling)):
        raise InvalidInput('The ceiling is one or more globs below the project\'s root, such as "src/**".', "ceiling")
    return replace(policy, ceiling=ceiling)


def set_policy(uow: UnitOfWork, board_id: str, policy: Policy | None) -> None:
    board, _ = open_board(uow, board_id)
    if policy:
        policy = replace(policy, reviewers=tuple(agent.name for agent in members(uow, policy.reviewers)))
    if policy == board.gates:
        return
    gating = board.gating or Gating(policy=Policy())
    uow.put(replace(board, gating=replace(gating, policy=policy or gating.policy, enabled=policy is not None)))
    change = FieldChange("gates", msgspec.to_builtins(board.gates), msgspec.to_builtins(policy))
    record(uow, board_id, EventKind.BOARD_CHANGED, reason="configured", changes=(change,), affects=(EVERYONE,))
    sweep_by(uow, board_id, uow.now)


def _given(values: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in values.items() if value is not None}
