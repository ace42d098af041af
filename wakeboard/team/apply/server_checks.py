"""Mistakes that show only against the server. They are looked for before anything is changed."""

from wakeboard.team.apply.agents import appoints_ceo
from wakeboard.team.apply.state import Applying
from wakeboard.team.checks import plans_against
from wakeboard.team.fields import fold
from wakeboard.team.mistakes import Mistake
from wakeboard.team.origin import are_related, describe


async def refuse_another_repositorys_team(applying: Applying) -> None:
    """Their cards are about the other repository, and would be worked on and committed in this one."""
    if applying.take_over:
        return
    team, last_applied = applying.team, applying.last_applied
    for index, spec in enumerate(team.agents):
        agent = applying.agents.get(fold(spec.name))
        entry = last_applied.entries.get(agent.id) if agent else None
        if entry and not are_related(entry.team_file, last_applied.team_file):
            if team.name:
                cure = "Give this team a `name` that no other has, and leave out --data and WAKEBOARD_DATA"
            else:
                cure = 'Put a line such as `name = "my-project"` at the top of this file'
            message = (
                f"On this server, {spec.name!r} was last applied from {describe(entry.team_file)}, which is in an "
                f"unrelated repository. Its cards would be worked on in this one. {cure}: `wakeboard serve` then "
                "gives it a board of its own. If it is the same team and has moved here, "
                "apply or serve it once with --take-over."
            )
            raise team.source.error([Mistake(("agents", index), message)])


async def check_against_server(applying: Applying) -> None:
    team, mistakes = applying.team, []
    listed = {fold(agent.name) for agent in team.agents}
    other_ceo = next((agent for name, agent in applying.agents.items() if agent.ceo and name not in listed), None)
    if team.ceo and other_ceo and appoints_ceo(applying):
        message = f"{other_ceo.name!r} is this server's CEO. To replace it, list it in this file without `ceo`."
        mistakes.append(Mistake(("agents", team.agents.index(team.ceo), "ceo"), message))
    if not team.ceo and not other_ceo:
        message = "There is no company board for this task. Make an agent the CEO, or name a `board` by its owner."
        mistakes += [Mistake(("tasks", index), message) for index, task in enumerate(team.tasks) if not task.board]
        message = "There is no company board to follow. Make an agent the CEO, or name a `board` by its owner."
        hooks = [index for index, webhook in enumerate(team.webhooks) if None in team.webhook_boards(webhook)]
        mistakes += [Mistake(("webhooks", index), message) for index in hooks]
        if team.gates:
            mistakes.append(Mistake(("gates",), "There is no company board to gate. Make an agent the CEO."))
    mistakes += await _policies_without_rights(applying) + await _plans_against_server(applying)
    if mistakes:
        raise team.source.error(mistakes)


async def _policies_without_rights(applying: Applying) -> list[Mistake]:
    places = [place for place, _ in applying.team.policies.values()]
    if not places or "admin" in (await applying.client.viewer()).scopes:
        return []
    return [Mistake(place, "Applying a gate policy needs a key with the admin scope.") for place in places]


async def _plans_against_server(applying: Applying) -> list[Mistake]:
    """Those on boards whose policy the file leaves as it is."""
    team, mistakes = applying.team, list[Mistake]()
    planned = {index: team.board_owner(task) for index, task in enumerate(team.tasks) if task.plan}
    message = "Only a card of a gated board has a plan. Add a [gates] section, or take the plan out."
    for owner in set(planned.values()) - set(team.policies):
        exists = owner is None or owner in applying.agents
        board = await applying.client.board.get(applying.board_ref(owner)) if exists else None
        if board and board.gates:
            mistakes += plans_against(team, owner, board.gates.ceiling, board.gates.reviewers, board.gates.reviews)
        else:
            mistakes += [Mistake(("tasks", index, "plan"), message) for index in planned if planned[index] == owner]
    return mistakes
