"""Mistakes that show only when sections are read together."""

from collections.abc import Callable, Iterable, Iterator
from graphlib import CycleError, TopologicalSorter

from wakeboard.globs import globs_within, normalised
from wakeboard.repositories import home_of
from wakeboard.team.fields import fold, suggestion
from wakeboard.team.mistakes import Mistake, Place
from wakeboard.team.runners import AcpRunner, CodexRunner
from wakeboard.team.spec import BudgetSpec, Team

_REVIEWERS = {1: "one reviewer", 2: "two reviewers"}


def unknown_agents(team: Team, mentions: Iterable[tuple[Place, str | None]]) -> Iterator[Mistake]:
    names = {fold(agent.name): agent.name for agent in team.agents}
    for place, name in mentions:
        if name is not None and fold(name) not in names:
            yield Mistake(place, f"This file has no agent named {name!r}.{suggestion(name, names.values())}")


def repeats(section: str, field: str, values: Iterable[str]) -> Iterator[tuple[Place, str]]:
    seen = set()
    for index, value in enumerate(values):
        if fold(value) in seen:
            yield (section, index, field), value
        seen.add(fold(value))


def task_order(team: Team) -> list[int]:
    """The tasks' indexes in the file's order, except that blockers come before the tasks that wait on them."""
    order: dict[int, None] = {}
    blockers = _blockers(team)
    for start in blockers:
        stack = [start]
        while stack:
            if missing := [blocker for blocker in blockers[stack[-1]] if blocker not in order]:
                stack.append(missing[0])
            else:
                order[stack.pop()] = None
    return list(order)


def _blockers(team: Team) -> dict[int, list[int]]:
    index_of = {fold(task.key): index for index, task in enumerate(team.tasks)}
    return {
        index: [index_of[fold(key)] for key in task.blocked_by if fold(key) in index_of]
        for index, task in enumerate(team.tasks)
    }


def _agents(team: Team) -> Iterator[Mistake]:
    for place, name in repeats("agents", "name", (agent.name for agent in team.agents)):
        yield Mistake(place, f"There is already an agent named {name!r}.")
    mentions: list[tuple[Place, str]] = []
    taken = {fold(agent.name) for agent in team.agents}
    for index, agent in enumerate(team.agents):
        place = ("agents", index)
        if agent.max_cards and not (agent.ceo or agent.board):
            message = f"`max_cards` is a limit of the board that an agent owns, and {agent.name!r} owns none."
            yield Mistake((*place, "max_cards"), message)
        if agent.was:
            if fold(agent.was) in taken:
                yield Mistake((*place, "was"), f"{agent.was!r} is already a `name` or a `was` in this file.")
            taken.add(fold(agent.was))
        if agent.ceo and team.ceo and agent is not team.ceo:
            yield Mistake((*place, "ceo"), f"Only one agent can be the CEO, and {team.ceo.name!r} is.")
        mentions += [((*place, "roster", n), name) for n, name in enumerate(agent.roster)]
        mentions += [((*place, "colleagues", "ask", n), name) for n, name in enumerate(agent.colleagues.ask or [])]
        if isinstance(agent.runner, CodexRunner) and agent.budget and agent.budget.tokens is None:
            message = "Codex reports tokens and no cost, so this budget would never stop it. Add `tokens`."
            yield Mistake((*place, "budget"), message)
        if isinstance(agent.runner, AcpRunner) and agent.budget:
            yield from _unmetered((*place, "budget"), agent.runner, agent.budget)
    yield from unknown_agents(team, mentions)


def _unmetered(place: Place, runner: AcpRunner, budget: BudgetSpec) -> Iterator[Mistake]:
    caps = {"tokens": budget.tokens, "cost": budget.usd}
    if not runner.reports:
        cure = 'If it does, say so in its runner: `reports = ["tokens", "cost"]`. If not, remove the budget.'
        yield Mistake(place, f"{runner.program} is not known to report usage, so a budget may never stop it. {cure}")
    elif all(caps[figure] is None for figure in runner.reports):
        figure, key = ("tokens", "tokens") if "tokens" in runner.reports else ("cost", "usd")
        yield Mistake(
            place, f"{runner.program} reports only {figure}, so this budget would never stop it. Add `{key}`."
        )


def _tasks(team: Team) -> Iterator[Mistake]:
    for place, key in repeats("tasks", "key", (task.key for task in team.tasks)):
        yield Mistake(place, f"There is already a task with the key {key!r}.")
    by_key = {fold(task.key): task for task in team.tasks}
    for index, task in enumerate(team.tasks):
        for n, key in enumerate(task.blocked_by):
            place = ("tasks", index, "blocked_by", n)
            if fold(key) not in by_key:
                yield Mistake(place, f"This file has no task with the key {key!r}.{suggestion(key, by_key)}")
            elif team.board_owner(by_key[fold(key)]) != team.board_owner(task):
                yield Mistake(place, f"{key!r} is on another board, and a card waits only on cards of its own.")
    for field in ("assignee", "board"):
        yield from unknown_agents(team, ((("tasks", n, field), getattr(t, field)) for n, t in enumerate(team.tasks)))
    try:
        TopologicalSorter(_blockers(team)).prepare()
    except CycleError as error:
        cycle = error.args[1][::-1]
        path = " -> ".join(team.tasks[index].key for index in cycle)
        yield Mistake(("tasks", cycle[0], "blocked_by"), f"These tasks wait on each other in a cycle: {path}.")


def _schedules(team: Team) -> Iterator[Mistake]:
    yield from unknown_agents(team, ((("schedules", n, "agent"), s.agent) for n, s in enumerate(team.schedules)))
    for place, key in repeats("schedules", "key", (schedule.identity for schedule in team.schedules)):
        yield Mistake(place, f"There is already a schedule known as {key!r}. Give this one a `key` of its own.")


def _gates(team: Team) -> Iterator[Mistake]:
    for index, agent in enumerate(team.agents):
        if agent.gates and not (agent.ceo or agent.board):
            yield Mistake(("agents", index, "gates"), f"{agent.name!r} has no board to gate. Give it `board = true`.")
        elif agent.gates and agent.ceo and team.gates:
            yield Mistake(("agents", index, "gates"), "The company board's policy is already given, under [gates].")
    for owner, (place, policy) in team.policies.items():
        yield from unknown_agents(team, (((*place, "reviewers", n), name) for n, name in enumerate(policy.reviewers)))
        reviews = policy.reviews or 2
        if len(set(map(fold, policy.reviewers))) < reviews:
            yield Mistake((*place, "reviewers"), f"Name at least {_REVIEWERS[reviews]}, or no card can pass review.")
        else:
            yield from plans_against(team, owner, policy.ceiling or ["**"], policy.reviewers, reviews)
    for index, task in enumerate(team.tasks):
        if task.plan and not task.assignee:
            yield Mistake(("tasks", index, "plan"), "A task with a plan needs an `assignee`.")


def plans_against(
    team: Team, owner: str | None, ceiling: list[str], reviewers: list[str], reviews: int
) -> Iterator[Mistake]:
    """The plans on one board that its policy would refuse, or could never let through review."""
    for index, task in enumerate(team.tasks):
        if task.plan is None or team.board_owner(task) != owner:
            continue
        for n, glob in enumerate(task.plan.scope or ()):
            if not globs_within(normalised([glob]), normalised(ceiling)):
                message = f"{glob!r} lies outside the board's ceiling, which is {', '.join(map(repr, ceiling))}."
                yield Mistake(("tasks", index, "plan", "scope", n), message)
        names = set(map(fold, reviewers))
        if task.assignee and fold(task.assignee) in names and len(names) <= reviews:
            message = (
                f"{task.assignee!r} cannot review its own work, which leaves this task without {_REVIEWERS[reviews]}."
            )
            yield Mistake(("tasks", index, "assignee"), message)


def _seats(team: Team) -> dict[str, set[str | None]]:
    """The owners of the boards on which each agent may sit.

    Which of several rosters wins depends on the order of hiring, which only the server knows.
    """
    leads: dict[str, set[str | None]] = {}
    for lead in team.agents:
        for name in lead.roster if lead.board else ():
            leads.setdefault(fold(name), set()).add(fold(lead.name))
    company = {fold(team.ceo.name) if team.ceo else None}
    agents = {fold(agent.name): agent for agent in team.agents}
    return {name: {name} if agent.ceo or agent.board else leads.get(name, company) for name, agent in agents.items()}


def _unseated(team: Team) -> Iterator[Mistake]:
    seats = _seats(team)
    cure = "An agent sits on its own board, else on one whose owner's `roster` names it, else on the CEO's."

    def sits_elsewhere(name: str | None, owner: str | None) -> bool:
        """An unknown name is a mistake of its own."""
        known = name is not None and fold(name) in seats and (owner is None or owner in seats)
        return known and owner not in seats[fold(name or "")]

    for owner, (place, policy) in team.policies.items():
        for n, name in enumerate(policy.reviewers):
            if sits_elsewhere(name, owner):
                message = f"{name!r} is not seated on this board, so it cannot review its cards."
                yield Mistake((*place, "reviewers", n), f"{message} {cure}")
    for index, task in enumerate(team.tasks):
        if sits_elsewhere(task.assignee, team.board_owner(task)):
            message = f"{task.assignee!r} is not seated on this task's board, so it would never be started on it."
            yield Mistake(("tasks", index, "assignee"), f"{message} {cure}")


def _webhooks(team: Team) -> Iterator[Mistake]:
    for place, name in repeats("webhooks", "name", (webhook.name for webhook in team.webhooks)):
        yield Mistake(place, f"There is already a webhook named {name!r}.")
    yield from unknown_agents(team, ((("webhooks", n, "board"), hook.board) for n, hook in enumerate(team.webhooks)))


def _notify(team: Team) -> Iterator[Mistake]:
    for place, name in repeats("notify", "url_env", (entry.identity for entry in team.notify)):
        yield Mistake(place, f"There is already an entry for {name!r}. Join the two, or give one a `name`.")


def _repositories(team: Team) -> Iterator[Mistake]:
    seen = set()
    for index, repository in enumerate(team.repositories):
        home = home_of(repository.path)
        if home in seen:
            yield Mistake(("repositories", index, "path"), f"There is already a table for the repository {home}.")
        seen.add(home)


def _github(team: Team) -> Iterator[Mistake]:
    proposing = [index for index, repository in enumerate(team.repositories) if repository.pull_request]
    for index in proposing[1:] if team.github else proposing:
        message = "`pull_request` needs a [github] table, and is for the one repository that it names."
        yield Mistake(("repositories", index, "pull_request"), message)
    if team.github is None:
        return
    owner, assignee, seats = team.github_board, team.github.assignee, _seats(team)
    if owner is None:
        yield Mistake(("github",), "This file has no CEO, so give the `board` on which issues become cards.")
    elif unknown := list(unknown_agents(team, [(("github", "board"), owner), (("github", "assignee"), assignee)])):
        yield from unknown
    elif seats[fold(owner)] != {fold(owner)}:
        yield Mistake(("github", "board"), f"{owner!r} owns no board. Give it `board = true`.")
    elif assignee and fold(owner) not in seats[fold(assignee)]:
        message = f"{assignee!r} is not seated on the board of {owner!r}, so it would never be started on an issue."
        yield Mistake(("github", "assignee"), message)


CHECKS: list[Callable[[Team], Iterator[Mistake]]] = [
    _agents,
    _tasks,
    _schedules,
    _gates,
    _unseated,
    _webhooks,
    _notify,
    _repositories,
    _github,
]
