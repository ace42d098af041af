"""The repositories that a team works in."""

from collections.abc import Iterator, Mapping
from pathlib import Path

from wakeboard.repositories import checkout_of
from wakeboard.team import Team
from wakeboard.team.mistakes import Mistake
from wakeboard.team.repositories import RepositorySpec
from wakeboard.team.runners import LocalRunner
from wakeboard.worker.guardian import Guardian
from wakeboard.worker.sandbox import Sandboxes
from wakeboard.worker.worktrees.git import GitError, Host
from wakeboard.worker.worktrees.repository import Repository


def check_repositories(team: Team) -> None:
    """Only a worker asks this, since the file may be applied from a machine that lacks the repositories."""
    mistakes = [
        Mistake(("repositories", index, "path"), f"{spec.path} is not in a git repository.")
        for index, spec in enumerate(team.repositories)
        if not (spec.path.is_dir() and checkout_of(spec.path))
    ]
    if mistakes:
        raise team.source.error(mistakes)


class Repositories:
    """A `Repository` lasts as long as the worker. Its `spec` changes when the team file is applied again."""

    def __init__(self, data_dir: Path, guardian: Guardian) -> None:
        self._data_dir, self._guardian = data_dir, guardian
        self._known: dict[Path, Repository] = {}
        self._listed: list[Repository] = []

    def adopt(self, team: Team, sandboxes: Sandboxes, env: Mapping[str, str]) -> None:
        runners = [agent.runner for agent in team.agents if isinstance(agent.runner, LocalRunner)]
        self._host = Host(self._data_dir, self._guardian, sandboxes, env, confined=sandboxes.in_use or not runners)
        places = [spec.path for spec in team.repositories]
        places += [runner.cwd for runner in runners if runner.workspace == "git-worktree"]
        self._listed = list(dict.fromkeys(self.at(place) for place in places if checkout_of(place)))
        specs = {self.at(spec.path): spec for spec in team.repositories}
        for repository in self._known.values():
            repository.host = self._host
            repository.spec = specs.get(repository) or RepositorySpec(path=repository.checkout)
            inside = [runner for runner in runners if runner.cwd.is_relative_to(repository.checkout)]
            caps = [runner.max_concurrent for runner in inside if runner.workspace == "git-worktree"]
            repository.runs_at_once = min(sum(caps), team.worker.max_concurrent)
            repository.hidden = tuple(path for runner in inside for path in runner.hidden)

    def __iter__(self) -> Iterator[Repository]:
        """Those with a table in the team file, and those in which an agent has worktrees."""
        return iter(self._listed)

    def at(self, folder: Path) -> Repository:
        """The repository that holds this folder. One without a table has the default settings."""
        checkout = checkout_of(folder)
        if not checkout:
            raise GitError(f"{folder} is not a git repository, and lies in none.")
        if checkout.top not in self._known:
            self._known[checkout.top] = Repository(self._host, checkout.top, RepositorySpec(path=checkout.top))
        return self._known[checkout.top]
