"""One of our worktrees as git knows it: making it, repairing it, and putting a commit's files in it."""

import asyncio
import logging
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from wakeboard.globs import paths_within
from wakeboard.worker.sandbox import Worktree, workspace_environment
from wakeboard.worker.worktrees import files
from wakeboard.worker.worktrees.git import GitError, run_git, split_paths
from wakeboard.worker.worktrees.repository import Repository
from wakeboard.worker.worktrees.shell import ShellResult, run_shell

log = logging.getLogger(__name__)
LOCK_REASON = b"Wakeboard reuses this worktree.\n"
_ESSENTIAL = {"commondir", "gitdir", "locked", "HEAD", "index", "reftable"}


class WorkingCopy:
    """Its path is fixed by its name. Whoever uses it must see to it that nothing else does at that time."""

    def __init__(self, repository: Repository, name: str, *, index: Path | None = None) -> None:
        self._index = {"GIT_INDEX_FILE": str(index)} if index else {}
        self.repository, self.name = repository, name
        self.folder = repository.home / "trees" / name
        self.git_dir = repository.common_dir / "worktrees" / f"wakeboard-{repository.key}-{name}"
        self.tree = Worktree(self.folder, self.git_dir, repository.checkout)

    async def git(self, *arguments: str, stdin: str = "", author: str = "wakeboard", limit: int | None = None) -> str:
        """Git in the sandbox, where it can write only this worktree, objects and the `wakeboard/*` branches.

        It is told both folders, so it never searches for a repository, and cannot find the user's checkout.
        """
        host = self.repository.host
        if not files.is_folder(self.folder):
            raise GitError(f"The worktree {self.folder} has been deleted.")
        env = workspace_environment(host.env) if host.confined else host.env
        sandbox = host.sandboxes.committing(self.tree, host.env) if host.confined else None
        place = [f"--git-dir={self.git_dir}", f"--work-tree={self.folder}", "-C", str(self.folder)]
        return await run_git(
            host,
            place,
            arguments,
            env=env,
            extra_env=self._index,
            sandbox=sandbox,
            stdin=stdin,
            author=author,
            limit=limit,
        )

    async def plumbing(self, *arguments: str, stdin: str = "") -> str:
        """As `Repository.plumbing`, with this worktree's HEAD."""
        return await self.repository.plumbing(*arguments, stdin=stdin, git_dir=self.git_dir)

    async def head(self) -> str | None:
        return (await self.repository.commits("HEAD", git_dir=self.git_dir))[0]

    async def detach(self, commit: str) -> None:
        """Point HEAD at a commit, and leave the files as they are."""
        await self.plumbing("update-ref", "--no-deref", "HEAD", commit)

    async def attach(self, branch: str) -> None:
        """Point HEAD at a branch. A start waits for this, so git is asked only where HEAD is not a plain file."""
        if (self.git_dir / "reftable").is_dir():
            await self.plumbing("symbolic-ref", "HEAD", f"refs/heads/{branch}")
        else:
            files.write(self.git_dir / "HEAD", f"ref: refs/heads/{branch}\n".encode())

    @property
    def is_linked(self) -> bool:
        return files.is_folder(self.folder) and files.holds(self.folder / ".git", self.link)

    @property
    def link(self) -> bytes:
        return b"gitdir: " + bytes(self.git_dir) + b"\n"

    def is_at_rest(self, commit: str) -> bool:
        """Whether git's record of it is whole, with HEAD on this commit and no operation under way."""
        if not (self.is_linked and all(files.holds(path, content) for path, content in self._linking.items())):
            return False
        names = {path.name for path in self.git_dir.iterdir()}
        is_on_commit = "reftable" in names or files.holds(self.git_dir / "HEAD", f"{commit}\n".encode())
        return is_on_commit and names <= {*_ESSENTIAL, "logs", "modules", "refs"}

    @property
    def _linking(self) -> dict[Path, bytes]:
        return {
            # A run cannot see the other worktrees, so its `git worktree prune` would drop them but for this.
            self.git_dir / "locked": LOCK_REASON,
            self.git_dir / "commondir": b"../..\n",
            self.git_dir / "gitdir": bytes(self.folder / ".git") + b"\n",
            self.folder / ".git": self.link,
        }

    def repair(self, commit: str) -> None:
        """Make the folder and git's record of it, as gitrepository-layout(5) has them. HEAD, if lost, is `commit`.

        `git worktree add` refuses a folder that has files, and `git worktree repair` trusts the folder's `.git`.
        """
        if not (self.repository.common_dir / "objects").is_dir():
            raise GitError(f"{self.repository.checkout} is no longer a git repository.")
        for folder in (self.folder, self.git_dir):
            if not files.is_folder(folder):
                files.remove(folder)
                folder.mkdir(parents=True)
            files.unlock(folder)
        wanted = self._linking | {self.repository.home / "checkout": bytes(self.repository.checkout)}
        if not _is_head(self.git_dir / "HEAD"):
            wanted[self.git_dir / "HEAD"] = f"{commit}\n".encode()
        for path, content in wanted.items():
            if not files.holds(path, content):
                files.write(path, content)
        if (self.repository.common_dir / "reftable").is_dir():
            (self.git_dir / "reftable").mkdir(exist_ok=True)
        for left in [*self.git_dir.glob("*.lock"), self.git_dir / "config.worktree"]:
            files.remove(left)

    async def reset(self, commit: str) -> None:
        """Make this a checkout of `commit` on no branch, whatever it was. Only the `keep` paths survive."""
        self.repair(commit)
        await asyncio.to_thread(self._forget)
        await self.detach(commit)
        try:
            flags = {entry[0] for entry in split_paths(await self.git("ls-files", "-v", "-z"))}
        except GitError:
            flags = {"unreadable"}
        if flags - {"H", "M"}:  # Git would skip the files that are marked as unchanged.
            files.remove(self.git_dir / "index")
        await self.git("read-tree", "--reset", "-u", commit)
        keep = self.repository.spec.keep
        await self.git("clean", "-ffdxq", *(f"--exclude=/{glob}" for glob in keep))

    def _forget(self) -> None:
        """Remove what `git clean` does not: unfinished operations, submodules, and a `.git` in a tracked folder."""
        for path in self.git_dir.iterdir():
            if path.name not in _ESSENTIAL:
                files.remove(path)
        for inner in list(self.inner_repositories()):
            files.remove(inner.parent if inner.is_file() else inner)

    def inner_repositories(self) -> Iterator[Path]:
        """Each `.git` below the top, outside the `keep` paths."""
        keep = self.repository.spec.keep
        for folder, folders, names in files.walk(self.folder):
            if folder != self.folder and ".git" in (*folders, *names):
                yield folder / ".git"
            here = folder.relative_to(self.folder)
            folders[:] = [name for name in folders if name != ".git" and not paths_within([str(here / name)], keep)]

    async def fill_submodules(self) -> str | None:
        """Bring each to the commit that the index names. Returns what went wrong, if anything did."""
        if not (self.folder / ".gitmodules").is_file():
            return None
        try:
            await self._update_submodules()
        except GitError as error:
            log.warning("%s", error)
            return f"The submodules could not be filled in: {error}"
        return None

    async def _update_submodules(self) -> None:
        """From the user's own clones where it can, which needs neither the network nor their credentials."""
        listed = split_paths(await self.git("config", "--file", ".gitmodules", "--list", "--name-only", "-z"))
        names = [key.removeprefix("submodule.").removesuffix(".path") for key in listed if key.endswith(".path")]
        clones = {name: self.repository.git_dir / "modules" / name for name in names if "=" not in name}
        local = [f"submodule.{name}.url={clone}" for name, clone in clones.items() if (clone / "HEAD").is_file()]
        # `--init` would write to the user's settings.
        update = ["-c", "submodule.active=.", "submodule", "update", "--quiet", "--checkout", "--recursive"]
        if local:
            with suppress(GitError):
                await self.git(
                    *(word for each in [*local, "protocol.file.allow=always"] for word in ("-c", each)), *update
                )
                return
            for name in clones:  # The user's clone lacks a commit, so ask where it came from.
                with suppress(GitError):
                    url = await self.repository.plumbing("config", "--get", f"submodule.{name}.url")
                    await self.git(
                        "config", "--file", f"{self.git_dir}/modules/{name}/config", "remote.origin.url", url
                    )
        await self.git(*update)

    async def set_up(self) -> ShellResult:
        line = self.repository.spec.setup
        return await run_shell(self.repository, self.tree, line) if line else ShellResult(True, "")

    def delete(self) -> None:
        files.remove(self.folder)
        files.remove(self.git_dir)


def _is_head(path: Path) -> bool:
    if not path.is_file() or path.is_symlink():
        return False
    text = path.read_bytes().strip()
    return text.startswith(b"ref: refs/") or (len(text) in (40, 64) and text.isalnum())
