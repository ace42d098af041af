"""The file's tasks, each of which is a card."""

from itertools import pairwise

from wakeboard.client import Card, Refusal
from wakeboard.team.apply.changes import Change, action_for
from wakeboard.team.apply.last_applied import Comparison
from wakeboard.team.apply.state import Applying
from wakeboard.team.checks import task_order
from wakeboard.team.fields import fold
from wakeboard.team.mistakes import Place
from wakeboard.team.spec import TaskSpec


async def apply_tasks(applying: Applying) -> None:
    for index in task_order(applying.team):
        await _apply(applying, ("tasks", index), applying.team.tasks[index])


async def _apply(applying: Applying, place: Place, task: TaskSpec) -> None:
    client, key = applying.client, fold(task.key)
    blockers = list(dict.fromkeys(applying.cards[fold(blocker)].id for blocker in task.blocked_by))
    result = await client.board.create(
        task.title,
        key=key,
        board=applying.board_ref(applying.team.board_owner(task)),
        body=task.body,
        assignee=task.assignee,
        blocked_by=blockers,
        priority=task.priority,
        labels=task.labels,
    )
    made = applying.accepted(place, result)
    card = applying.cards[key] = made.card
    edits, differences = _compare(applying, task, card, blockers)
    changed: list[str] = []
    if edits and not made.created:
        edited = await client.board.edit(card.id, expected_version=card.version, **edits)
        while isinstance(edited, Refusal) and await _undo_old_order(applying, edited):
            edited = await client.board.edit(card.id, expected_version=card.version, **edits)
        # A conflict means that work on the card began just now, and from then on the board is in charge of it.
        if not (isinstance(edited, Refusal) and edited.code == "version_conflict"):
            edited = applying.cards[key] = applying.accepted(place, edited)
            changed += edits if edited.version != card.version else []
    # A card from before the board was gated has no stage, and one past BACKLOG is the board's to manage.
    if task.plan and task.assignee and card.gate and card.gate.stage == "BACKLOG":
        planned = await client.gates.plan(card.id, assignee=task.assignee, **task.plan.as_arguments())
        applying.cards[key] = applying.accepted((*place, "plan"), planned)
        changed += [] if made.created else ["plan"]
    action = action_for(created=made.created, changed=changed)
    applying.changes.append(Change("task", task.key, action, card.id, changed, differences))


def _compare(applying: Applying, task: TaskSpec, card: Card, blockers: list[str]) -> Comparison:
    """How a card differs from its task. Once an agent has been woken on it, the file has no more say."""
    if _has_begun(card):
        return Comparison({}, [])
    written = task.model_dump(include={"title", "body", "priority"}) | {
        "labels": task.labels and list(dict.fromkeys(task.labels)),
        "assignee": task.assignee and applying.names([task.assignee])[0],
        "blocked_by": list(dict.fromkeys([*card.blockers, *blockers])),
    }
    remembered = written | {"assignee": task.assignee and applying.ids([task.assignee])[0], "blocked_by": blockers}
    applying.last_applied.remember(card.id, remembered)
    in_file = {setting: value for setting, value in written.items() if value is not None}
    on_server = {setting: getattr(card, setting) for setting in in_file} | {"blocked_by": card.blockers}
    return applying.last_applied.compare(card.id, in_file, on_server, remembered)


async def _undo_old_order(applying: Applying, refusal: Refusal) -> bool:
    """The file has put two tasks the other way round. Returns whether a link of the old order could be dropped."""
    if refusal.code != "dependency_cycle":
        return False
    tasks = {applying.cards[key].id: task for task in applying.team.tasks if (key := fold(task.key)) in applying.cards}
    for card_id, blocker_id in pairwise(refusal.details["path"]):
        task = tasks[card_id]
        if all(applying.cards[fold(key)].id != blocker_id for key in task.blocked_by):
            card = await applying.client.board.card(card_id)
            if card is None or _has_begun(card):
                return False
            kept = [each for each in card.blockers if each != blocker_id]
            return bool(await applying.client.board.edit(card_id, expected_version=card.version, blocked_by=kept))
    return False


def _has_begun(card: Card) -> bool:
    return bool(card.wake_count or card.started_at or card.status == "DONE")
