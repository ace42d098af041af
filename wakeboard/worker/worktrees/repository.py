"""One of the user's repositories: its branches, and the folder in which the worker keeps its worktrees."""

import asyncio
import hashlib
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from wakeboard.data_folders import shared_data_folder
from wakeboard.repositories import git_folders
from wakeboard.team.repositories import RepositorySpec
from wakeboard.worker.worktrees.git import GitError, Host, run_git, run_plumbing

# Where `fetch` puts the remote's branches. The user's own remote-tracking branches are left as they are.
FETCHED = "refs/wakeboard/remote"
_PUSH_OPTIONS = ["--quiet", "--no-verify", "--no-follow-tags", "--no-signed", "--recurse-submodules=no"]
_FETCH_ATTEMPTS = 5
_NETWORK_SECONDS = 300


def branch_of(subject_id: str) -> str:
    return f"wakeboard/{subject_id}"


def home_in(data_dir: Path, checkout: Path) -> Path:
    """It lies outside the checkout, or a tool that looks in parent folders would find the user's packages."""
    data_dir = data_dir.resolve()
    parent = shared_data_folder() if data_dir.is_relative_to(checkout) else data_dir
    return parent / "worktrees" / hashlib.sha256(bytes(checkout) + b"\0" + bytes(data_dir)).hexdigest()[:8]


class Tips(NamedTuple):
    base: str
    land: str | None  # None without `land`, and until something has landed.


class Repository:
    """Nothing here reads or writes the files or the index of the user's checkout. A failure raises `GitError`."""

    def __init__(self, host: Host, checkout: Path, spec: RepositorySpec) -> None:
        self.host, self.checkout, self.spec = host, checkout, spec
        self.hidden: tuple[Path, ...] = ()  # What its agents may not read, and so neither may the code that they write.
        self.runs_at_once = 0  # The most that its agents can have in worktrees.
        self.git_dir, self.common_dir = git_folders(checkout)
        self.home = home_in(host.data_dir, checkout)
        self.key = self.home.name
        self.package_cache = self.home / "cache"
        self._network = asyncio.Lock()

    async def git(
        self,
        *arguments: str,
        stdin: str = "",
        author: str = "wakeboard",
        env: Mapping[str, str] | None = None,
        limit: int | None = None,
    ) -> str:
        """For commands that need no working files. It has the user's credentials, and may move any branch."""
        sandbox = self.host.sandboxes.private() if self.host.confined else None
        return await run_git(
            self.host,
            self._place,
            arguments,
            env=self.host.env,
            extra_env=env,
            sandbox=sandbox,
            stdin=stdin,
            author=author,
            limit=limit,
        )

    async def plumbing(self, *arguments: str, stdin: str = "", git_dir: Path | None = None) -> str:
        """Only for commands that read or write refs and commits. They start no program, so they need no sandbox."""
        place = [f"--git-dir={git_dir}", "-C", str(git_dir)] if git_dir else self._place
        return await run_plumbing(place, arguments, env=self.host.env, stdin=stdin)

    @property
    def _place(self) -> list[str]:
        return [f"--git-dir={self.git_dir}", "-C", str(self.checkout)]

    async def commits(self, *names: str, git_dir: Path | None = None) -> list[str | None]:
        """The commit that each name stands for, or None. Give a branch as `refs/heads/NAME`."""
        if not names:
            return []
        asked = "".join(f"{name}^{{commit}}\n" for name in names)
        found = await self.plumbing("cat-file", "--batch-check=%(objectname)", stdin=asked, git_dir=git_dir)
        return [None if " " in line else line for line in found.splitlines()]

    async def commit(self, name: str) -> str | None:
        return (await self.commits(name))[0]

    async def is_ancestor(self, commit: str, of: str) -> bool:
        try:
            return commit == of or not await self.plumbing("merge-base", "--is-ancestor", commit, of)
        except GitError as error:
            if error.status != 1:
                raise
            return False

    async def move_branch(self, branch: str, new: str, old: str | None) -> None:
        """Compare and swap. With `old` as None, the branch must not exist yet."""
        await self.plumbing("update-ref", "--no-deref", "-m", "wakeboard", f"refs/heads/{branch}", new, old or "")

    async def delete_branch(self, branch: str, old: str | None = None) -> None:
        if await self.commit(f"refs/heads/{branch}"):
            await self.plumbing("update-ref", "--no-deref", "-d", f"refs/heads/{branch}", *filter(None, [old]))

    def remove_stale_lock(self, branch: str) -> None:
        """Git leaves one if it is killed while moving a branch. Only for a branch that nobody else can be moving."""
        with suppress(FileNotFoundError, NotADirectoryError):
            (self.common_dir / f"refs/heads/{branch}.lock").unlink()

    async def merge_base(self, one: str, other: str) -> str:
        return one if one == other else await self.plumbing("merge-base", one, other)

    async def checked_out_at(self, branch: str) -> list[Path]:
        """The working trees that are on this branch."""
        listed = await self.plumbing("worktree", "list", "--porcelain")
        entries = [entry.splitlines() for entry in listed.split("\n\n")]
        return [Path(lines[0].removeprefix("worktree ")) for lines in entries if f"branch refs/heads/{branch}" in lines]

    async def base_branch(self) -> str:
        """`base`, or else the branch that is checked out. A look at our own branches, or at none, changes nothing."""
        if self.spec.base:
            return self.spec.base
        name = await self.plumbing("branch", "--show-current")
        noted = self.home / "base"
        last = noted.read_text(errors="surrogateescape") if noted.exists() else ""
        if not name or name.startswith(branch_of("")) or (name == self.spec.land and last):
            return last or "HEAD"
        if name != last:
            self.home.mkdir(parents=True, exist_ok=True)
            noted.write_text(name, errors="surrogateescape")
        return name

    async def tips(self) -> Tips:
        """The newest `base` and `land`. With `remote`, those are the remote's as last fetched, where it has them."""
        base = await self.base_branch() if self.spec.base or self.spec.land or self.spec.remote else "HEAD"
        land = self.spec.land or base
        local = "HEAD" if base == "HEAD" else f"refs/heads/{base}"
        found = await self.commits(local, f"refs/heads/{land}", f"{FETCHED}/{base}", f"{FETCHED}/{land}")
        base_tip, land_tip = (found[2] or found[0], found[3] or found[1]) if self.spec.remote else found[:2]
        if not base_tip:
            lacks = f"no branch {base}" if self.spec.base else "no commit yet"
            raise GitError(f"{self.checkout} has {lacks} for a worktree to start from.")
        return Tips(base_tip, land_tip if self.spec.land else None)

    async def fetch(self) -> None:
        """Bring the remote's branches to `FETCHED`, if there is a remote."""
        options = ["--quiet", "--prune", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules", "--refmap="]
        for attempts_left in reversed(range(_FETCH_ATTEMPTS)):
            try:
                await self._with_remote("fetch", options, f"+refs/heads/*:{FETCHED}/*")
                return
            except GitError as error:
                # Another process that fetches into this clone, such as a second worker, moved a ref meanwhile.
                if not (attempts_left and "cannot lock ref" in str(error)):
                    raise

    async def push(self, commit: str, branch: str) -> None:
        """Move the remote's branch forward, if there is a remote. It is never forced."""
        await self._with_remote("push", _PUSH_OPTIONS, f"{commit}:refs/heads/{branch}")

    async def delete_remote_branch(self, branch: str, old: str | None = None) -> None:
        """If the remote still has it where it was when last fetched, and that is `old` if that is given."""
        if self.spec.remote and (found := await self.commit(f"{FETCHED}/{branch}")) and old in (None, found):
            ref = f"refs/heads/{branch}"
            try:
                await self._with_remote("push", [*_PUSH_OPTIONS, f"--force-with-lease={ref}:{found}"], f":{ref}")
            except GitError as error:
                if "stale info" not in str(error):  # Else another worker has deleted it, or pushed new work to it.
                    raise
            await self.plumbing("update-ref", "-d", f"{FETCHED}/{branch}")

    async def _with_remote(self, command: str, options: list[str], refspec: str) -> None:
        if not self.spec.remote:
            return
        try:
            async with self._network, asyncio.timeout(_NETWORK_SECONDS):
                await self.git(command, *options, self.spec.remote, refspec)
        except TimeoutError:
            raise GitError(f"git {command} got no answer from {self.spec.remote} in {_NETWORK_SECONDS} s.") from None
