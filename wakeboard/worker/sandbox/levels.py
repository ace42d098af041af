"""The sandbox's levels, `private` and `workspace`, and what both keep from a program: all that is Wakeboard's own."""

import os
import re
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from wakeboard.data_folders import all_data_folders, recorded_data_folders, shared_data_folder
from wakeboard.services.programs import cache_dir
from wakeboard.services.sockets import database_sockets, runtime_folder
from wakeboard.team import Team
from wakeboard.team.mistakes import Mistake
from wakeboard.team.runners import LocalRunner
from wakeboard.worker.sandbox import repository
from wakeboard.worker.sandbox.acp_agents import state_folders
from wakeboard.worker.sandbox.bubblewrap import Sandbox, SandboxUnavailable, working_bubblewrap
from wakeboard.worker.sandbox.credentials import credential_paths
from wakeboard.worker.sandbox.mounts import ROOT, Mount, empty, hidden, protected, readable, writable
from wakeboard.worker.sandbox.repository import Worktree

# The sandbox has a /dev of its own, without disks or the user's terminals. These are devices that work may need.
_DEVICES = re.compile("dri|dxg|fuse|kfd|kvm|nvidia.*")
_MOVE_IT = "The sandbox hides that from runs, so move one of the two."
_EMPTIED = (Path("/tmp"), Path("/var/tmp"), Path("/run"), Path("/var/run"))


def check_sandbox(team: Team, data_dir: Path) -> bool:
    """Whether any of the team's runners needs the sandbox. Raises a `UserError` with the cure if it cannot have it."""
    runners = {
        index: agent.runner
        for index, agent in enumerate(team.agents)
        if isinstance(agent.runner, LocalRunner) and agent.runner.sandbox != "none"
    }
    if not runners:
        return False
    folders = _data_folders(data_dir)
    mistakes = [
        Mistake(("agents", index, "runner", key), f"{path} is in the data folder {folder}. {_MOVE_IT}")
        for index, runner in runners.items()
        for key, paths in (("cwd", [runner.cwd]), ("writable", runner.writable))
        for path in paths
        for folder in [folder for folder in folders if path.is_relative_to(folder)][:1]
    ]
    if mistakes:
        raise team.source.error(mistakes)
    try:
        working_bubblewrap()
    except SandboxUnavailable as error:
        names = ", ".join(team.agents[index].name for index in runners)
        raise SandboxUnavailable(
            f"The sandbox cannot start here, and these agents need it: {names}.\n{error}\n"
            'Or give their runners `sandbox = "none"`, which lets them read the admin key.'
        ) from None
    return True


class Sandboxes:
    """Makes the sandboxes of one worker. Each hides what is there at the time, so make one just before its use."""

    def __init__(self, team: Team, data_dir: Path) -> None:
        self.in_use = check_sandbox(team, data_dir)  # False if all runners say "none". Then it may not work here.
        # Resolved now, before a run has had the chance to point a link elsewhere.
        self._data_dir = data_dir.resolve()
        self._shared_folder = shared_data_folder()
        self._first_data_folders = set(map(str, _data_folders(data_dir)))
        self._cache = cache_dir().resolve()
        self._team_files = [Path(team.source.name).resolve()] if team.source.text else []

    def private(self) -> Sandbox:
        """The machine as its user sees it, except for what is Wakeboard's own, and other processes."""
        devices = [entry.path for entry in os.scandir("/dev") if _DEVICES.fullmatch(entry.name)]
        sandbox = Sandbox(working_bubblewrap(), (writable(ROOT), *self._own()))
        return sandbox.with_flags(*(word for path in devices for word in ("--dev-bind-try", path, path)))

    def workspace(
        self,
        folder: Path,
        env: Mapping[str, str],
        *,
        worktree: Worktree | None = None,
        passed: Collection[str] = (),
        uncovered: Collection[Path] = (),
    ) -> Sandbox:
        """Besides, only `folder`, or the `worktree` that it lies in, can be changed, and credentials are hidden.

        `env` says where those are. The ones that go with the `passed` variables stay, as do the `uncovered` paths.
        """
        work = repository.for_editing(worktree) if worktree else [writable(folder), *repository.around(folder)]
        kept = {os.path.realpath(path) for path in uncovered}
        secrets = [*map(hidden, credential_paths(env, passed)), *map(hidden, state_folders(folder, env))]
        mounts = [readable(ROOT), *map(empty, _EMPTIED), *work, *self._own()]
        mounts += [mount for mount in secrets if str(mount.path) not in kept]
        mounts.append(readable(Path("/etc/resolv.conf")))  # It is often a link into /run.
        return Sandbox(working_bubblewrap(), tuple(mounts), ("--unshare-ipc",))

    def committing(self, worktree: Worktree, env: Mapping[str, str]) -> Sandbox:
        """For the worker's own git in a worktree, whose files can make git run programs."""
        sandbox = self.workspace(worktree.folder, env, worktree=worktree)
        return sandbox.with_mounts(*repository.for_committing(worktree))

    def _own(self) -> Iterator[Mount]:
        folders = {*self._first_data_folders, *recorded_data_folders()}
        # Only what exists can be covered, and a server may fill these while the program runs.
        for folder, mode in ((self._data_dir, 0o700), (self._shared_folder, 0o700), (self._cache, 0o755)):
            with suppress(OSError):
                folder.mkdir(mode=mode, parents=True, exist_ok=True)
        yield from map(hidden, folders)
        yield from map(hidden, database_sockets(folders))
        yield empty(runtime_folder())  # Not read-only, so that an agent can start a Wakeboard of its own.
        yield from map(protected, [self._cache, working_bubblewrap(), *self._team_files])


def _data_folders(data_dir: Path) -> set[Path]:
    return {data_dir.resolve(), shared_data_folder(), *all_data_folders()}
