"""The file's boards, with their webhooks and gate policies."""

from typing import Any

import msgspec

from wakeboard.client.types import GatePolicy
from wakeboard.globs import normalised
from wakeboard.team.apply.changes import Change, Difference, action_for
from wakeboard.team.apply.state import Applying
from wakeboard.team.fields import fold
from wakeboard.team.gates import GatesSpec
from wakeboard.team.mistakes import Place

_THRESHOLDS = "thresholds."


async def open_boards(applying: Applying) -> None:
    """Boards come into being at first use, but a dashboard wants to follow one before that."""
    owners = {applying.team.board_owner(task) for task in applying.team.tasks}
    for index, spec in enumerate(applying.team.agents):
        if spec.ceo or spec.board or fold(spec.name) in owners:
            owner = applying.agents[fold(spec.name)]
            applying.accepted(("agents", index), await applying.client.board.ensure(owner.id))


async def apply_webhooks(applying: Applying) -> None:
    """A webhook gets the events from here on, whenever its worker starts."""
    last_applied = applying.last_applied
    for index, spec in enumerate(applying.team.webhooks):
        settings = spec.model_dump(include={"url", "secret_env", "events"})
        for owner in applying.team.webhook_boards(spec):
            result = await applying.client.webhooks.ensure(spec.name, applying.board_ref(owner))
            made = applying.accepted(("webhooks", index), result)
            webhook_id = made.webhook.id
            changed = last_applied.edited(webhook_id, settings)
            last_applied.remember(webhook_id, settings, announce=not applying.team.agents)
            action = action_for(created=made.created, changed=changed)
            applying.changes.append(Change("webhook", spec.name, action, webhook_id, changed))


async def apply_gates(applying: Applying) -> None:
    for owner, (place, spec) in applying.team.policies.items():
        await _apply_policy(applying, applying.board_ref(owner), place, spec)


async def _apply_policy(applying: Applying, ref: str | None, place: Place, spec: GatesSpec) -> None:
    client, last_applied = applying.client, applying.last_applied
    board = await client.board.get(ref)
    if board is None:  # The company board of a CEO that the file does not name, before its first use.
        applying.accepted(place, await client.board.configure(ref))
        board = await client.board.get(ref)
    assert board
    in_file = _flat(spec.as_input()) | {
        "reviewers": applying.names(spec.reviewers),
        "ceiling": spec.ceiling and list(normalised(spec.ceiling)),
    }
    remembered = in_file | {"reviewers": applying.ids(spec.reviewers)}
    from_file = [setting for setting, value in remembered.items() if last_applied.file_wins(board.id, setting, value)]
    # None stands for the server's default, which is not known here. So what changed shows only afterwards.
    before = after = _settings_of(board.gates)
    if from_file:
        wanted = (before or in_file) | {setting: in_file[setting] for setting in from_file}
        after = _settings_of(applying.accepted(place, await client.board.configure(ref, gates=_nested(wanted))).gates)
    changed = [setting for setting, value in before.items() if value != after[setting]]
    differences = [
        Difference(setting, value, in_file[setting])
        for setting, value in after.items()
        if in_file[setting] not in (None, value)
    ]
    if not after:
        differences.append(Difference("gates", "off", "on"))
    last_applied.remember(board.id, remembered)
    action = action_for(created=bool(after and not before), changed=changed)
    applying.changes.append(Change("gates", f"{board.owner.name}'s board", action, board.id, changed, differences))


def _settings_of(policy: GatePolicy | None) -> dict[str, Any]:
    return _flat(msgspec.to_builtins(policy)) if policy else {}


def _flat(policy: dict[str, Any]) -> dict[str, Any]:
    thresholds = {_THRESHOLDS + risk: value for risk, value in policy["thresholds"].items()}
    return {setting: value for setting, value in policy.items() if setting != "thresholds"} | thresholds


def _nested(settings: dict[str, Any]) -> dict[str, Any]:
    thresholds = {n.removeprefix(_THRESHOLDS): value for n, value in settings.items() if n.startswith(_THRESHOLDS)}
    return {n: value for n, value in settings.items() if not n.startswith(_THRESHOLDS)} | {"thresholds": thresholds}
