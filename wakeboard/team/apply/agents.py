"""The file's agents: renaming, creating and changing them, and reporting those that have left it."""

from typing import Any

import msgspec

from wakeboard.client import Agent
from wakeboard.team.apply.changes import Change, action_for
from wakeboard.team.apply.last_applied import Comparison
from wakeboard.team.apply.state import Applying
from wakeboard.team.fields import fold
from wakeboard.team.mistakes import Mistake, Place
from wakeboard.team.spec import AgentSpec

_COLLEAGUES = "colleagues."
_DEFAULT_MAX_CARDS = 500


async def find_renamed(applying: Applying) -> None:
    """Changes nothing on the server yet, but lets the checks find each agent under the name in the file."""
    agents = applying.agents
    for index, spec in enumerate(applying.team.agents):
        if spec.was is None or fold(spec.was) not in agents:
            continue
        namesake = agents.get(fold(spec.name))
        if namesake is None:
            agents[fold(spec.name)] = agents.pop(fold(spec.was))
        elif applying.last_applied.is_new(namesake.id, "was", fold(spec.was)):
            message = (
                f"The server has both {spec.was!r} and {spec.name!r}, so one cannot be renamed to the other. Delete "
                f"{spec.name!r} with `wakeboard team remove` and apply again, or take `was` out to keep both."
            )
            raise applying.team.source.error([Mistake(("agents", index, "was"), message)])


def appoints_ceo(applying: Applying) -> bool:
    """Whether this apply gives the file's CEO that role, which it does not if a person has moved it since."""
    if applying.team.ceo is None:
        return False
    agent = applying.agents.get(fold(applying.team.ceo.name))
    return agent is None or applying.last_applied.file_wins(agent.id, "ceo", True)


async def apply_agents(applying: Applying) -> None:
    client, before, appointing = applying.client, dict(applying.agents), appoints_ceo(applying)
    # The CEO is first, so that every later agent has a seat at once; only an outgoing CEO must precede it.
    outgoing = {name for name, agent in before.items() if agent.ceo}
    specs = sorted(enumerate(applying.team.agents), key=lambda e: (fold(e[1].name) not in outgoing, not e[1].ceo))
    await _rename(applying)
    for index, spec in specs:
        name = fold(spec.name)
        if name not in before:
            result = await client.team.create(spec.name, **_own_settings(spec))
        elif appointing and before[name].ceo != spec.ceo:
            result = await client.team.update(spec.name, ceo=spec.ceo)
        else:
            continue
        applying.agents[name] = applying.accepted(("agents", index), result)
    # Rosters and colleagues name other agents, so they wait until all exist.
    for index, spec in specs:
        await _update(applying, ("agents", index), spec, before.get(fold(spec.name)))


async def _rename(applying: Applying) -> None:
    renamed = False
    for index, spec in enumerate(applying.team.agents):
        agent = applying.agents.get(fold(spec.name))
        if agent and fold(agent.name) != fold(spec.name):
            applying.accepted(("agents", index, "was"), await applying.client.team.rename(agent.name, spec.name))
            renamed = True
    if renamed:  # Others' rosters have followed.
        applying.agents = {fold(agent.name): agent async for agent in applying.client.team.all()}


async def _update(applying: Applying, place: Place, spec: AgentSpec, before: Agent | None) -> None:
    last_applied, agent = applying.last_applied, applying.agents[fold(spec.name)]
    ask = spec.colleagues.ask
    in_file = _own_settings(spec) | {
        "roster": applying.names(spec.roster),
        "colleagues.ask": ask and applying.names(ask),
        "colleagues.answer": spec.colleagues.answer,
        "colleagues.maxQuestions": spec.colleagues.max_questions,
        "colleagues.timeoutSeconds": round(spec.colleagues.timeout),
        "colleagues.crew": spec.colleagues.crew,
    }
    by_id = {"roster": applying.ids(spec.roster), "colleagues.ask": ask and applying.ids(ask)}
    colleagues = {_COLLEAGUES + name: value for name, value in msgspec.to_builtins(agent.colleagues).items()}
    updates, differences = last_applied.compare(agent.id, in_file, msgspec.structs.asdict(agent) | colleagues, by_id)
    if updates:
        fields = {setting: value for setting, value in updates.items() if setting not in colleagues}
        if len(fields) < len(updates):  # The API takes them only all together.
            fields["colleagues"] = {n.removeprefix(_COLLEAGUES): updates.get(n, v) for n, v in colleagues.items()}
        result = await applying.client.team.update(spec.name, **fields)
        agent = applying.agents[fold(spec.name)] = applying.accepted(place, result)

    limit = await _apply_card_limit(applying, place, spec, agent)
    updates, differences = updates | limit.updates, differences + limit.differences

    workers_own = {"runner": _runner_as_written(applying, spec), "instructions": spec.instructions}
    changed = []
    if before:
        changed += [setting for setting in ("name", "ceo") if getattr(before, setting) != getattr(agent, setting)]
        changed += [setting for setting in updates if setting not in changed]
        changed += last_applied.edited(agent.id, workers_own)
    remembered = in_file | by_id | workers_own | {"was": spec.was and fold(spec.was), "max_cards": spec.max_cards}
    last_applied.remember(agent.id, remembered, announce=True)
    action = action_for(created=before is None, changed=changed)
    applying.changes.append(Change("agent", agent.name, action, agent.id, changed, differences))


async def _apply_card_limit(applying: Applying, place: Place, spec: AgentSpec, agent: Agent) -> Comparison:
    """A file that is silent on it leaves it to people, unless it has just taken a limit of its own away."""
    last_applied, written = applying.last_applied, {"max_cards": spec.max_cards}
    if spec.max_cards is None and not last_applied.edited(agent.id, written):
        return Comparison({}, [])
    board = applying.accepted(place, await applying.client.board.configure(agent.id))
    in_file = {"max_cards": spec.max_cards or _DEFAULT_MAX_CARDS}
    comparison = last_applied.compare(agent.id, in_file, {"max_cards": board.max_cards}, written)
    if comparison.updates:
        applying.accepted(place, await applying.client.board.configure(agent.id, **comparison.updates))
    return comparison


def _own_settings(spec: AgentSpec) -> dict[str, Any]:
    """Those that name no other agent."""
    return {
        "description": spec.description,
        "ceo": spec.ceo,
        "board": spec.board,
        "budget": spec.budget.as_budget() if spec.budget else None,
        "retries": spec.retries_or_default,
        "tools": spec.tools and list(dict.fromkeys(spec.tools)),
    }


def _runner_as_written(applying: Applying, spec: AgentSpec) -> str | None:
    """Without defaults or the file's own folder, so that a new release or another clone is not a changed runner."""
    if spec.runner is None:
        return None
    written, path = spec.runner.model_dump_json(exclude_unset=True), applying.team.source.path
    return written.replace(str(path.resolve().parent), ".") if path else written


async def resume_changed_runners(applying: Applying) -> None:
    """What made the agent cool down may just have been mended. By now the workers have been told of the change."""
    for change in applying.changes:
        if change.kind == "agent" and "runner" in change.changed:
            applying.accepted(("agents",), await applying.client.team.resume(change.name))


async def report_agents_that_left(applying: Applying) -> None:
    """No worker of this file runs them any more, so their open cards would wait in silence."""
    client, listed = applying.client, {fold(spec.name) for spec in applying.team.agents}
    left = [
        agent
        for name, agent in applying.agents.items()
        if name not in listed and applying.last_applied.came_from_this_file(agent.id)
    ]
    boards = [board.id async for board in client.board.all()] if left else []
    for agent in left:
        if applying.last_applied.is_new(agent.id, "runner", None):  # Also tells the workers, if no agent is left.
            applying.last_applied.remember(agent.id, {"runner": None})
        count = 0
        for board in boards:
            async for _ in client.board.cards(board, status=["TODO", "DOING", "BLOCKED"], assignee=agent.name):
                count += 1
        if count:
            note = (
                f"It has left the file, and still has {count} open {'card' if count == 1 else 'cards'}. Reassign "
                f'{"it" if count == 1 else "them"}, or give the agent that replaces it `was = "{agent.name}"`.'
            )
            applying.changes.append(Change("agent", agent.name, "unlisted", agent.id, note=note))
