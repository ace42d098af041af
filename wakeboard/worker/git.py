"""The git commands behind a card's worktree."""

import os
import shutil
from contextlib import suppress
from pathlib import Path

from wakeboard.worker.process import Input, run_process
from wakeboard.worker.run import Run, RunFailed
from wakeboard.worker.sandbox import Sandbox, Worktree, workspace_environment


def branch_of(subject_id: str) -> str:
    return f"wakeboard/{subject_id}"


class Git:
    """Runs git with a run's environment, in the user's checkout or in a worktree. A failure raises `RunFailed`.

    An agent's files can make git run programs, through `.gitattributes` or a nested repository. So git is confined
    whenever any of the team's agents is, since one agent's run also commits what another has left.
    """

    def __init__(self, run: Run) -> None:
        self._run = run

    async def __call__(self, place: Path | Worktree, *arguments: str, author: str = "wakeboard") -> str:
        # No hooks: an agent can edit them in its sandbox, and here they would run outside it.
        settings = ["core.hooksPath=/dev/null", "core.fsmonitor=false", "commit.gpgSign=false"]
        settings += ["maintenance.auto=false", "gc.auto=0"]  # It would go into the background, and be ended there.
        settings += [f"user.name={author}", "user.email=wakeboard@localhost"]
        settings += ["rerere.enabled=false"]  # Its records are read-only in the sandbox.
        argv = ["git", *(part for each in settings for part in ("-c", each))]
        env = {name: value for name, value in self._run.env.items() if name != "WAKEBOARD_TOKEN"}
        folder = place.folder if isinstance(place, Worktree) else place
        if isinstance(place, Worktree):
            argv += [f"--git-dir={place.git_dir}", f"--work-tree={folder}"]
            env = workspace_environment(env) if self._run.sandboxes.in_use else env
        output, errors = bytearray(), bytearray()
        try:
            status = await run_process(
                [*argv, "-C", str(folder), *arguments],
                cwd=Path("/"),
                env=env,
                stdin=Input(),
                stdout=output.extend,
                stderr=errors.extend,
                guardian=self._run.guardian,
                sandbox=self._sandbox_for(place),
            )
        except OSError as error:
            raise RunFailed("workspace_failed", f"Cannot start git: {error.strerror}.") from None
        if status:
            said = (errors or output).decode(errors="replace").strip()
            raise RunFailed("workspace_failed", f"git {arguments[0]} failed in {folder}: {said}")
        return output.decode(errors="surrogateescape").rstrip("\n")

    def _sandbox_for(self, place: Path | Worktree) -> Sandbox | None:
        sandboxes = self._run.sandboxes
        if not sandboxes.in_use:
            return None
        return sandboxes.committing(place, self._run.env) if isinstance(place, Worktree) else sandboxes.private()

    async def succeeds(self, place: Path | Worktree, *arguments: str) -> bool:
        try:
            await self(place, *arguments)
        except RunFailed:
            return False
        return True

    async def worktrees(self, root: Path) -> dict[str, Worktree]:
        """The worktrees that we made, each under the name of its branch."""
        trees = {}
        common_dir = (root / await self(root, "rev-parse", "--git-common-dir")).resolve()
        home = _home(root).resolve()
        # `git worktree list` reads the same files, but does not say which is whose.
        for record in common_dir.glob("worktrees/*/gitdir"):
            with suppress(OSError):
                folder = (record.parent / os.fsdecode(record.read_bytes().rstrip(b"\n"))).parent.resolve()
                if folder.parent == home and folder.is_dir():
                    trees[branch_of(folder.name)] = Worktree(folder, record.parent, root)
        return trees

    async def add_worktree(self, root: Path, branch: str, name: str) -> Worktree:
        home = _home(root)
        home.mkdir(parents=True, exist_ok=True)
        (home / ".gitignore").write_text("*\n")
        if await self.succeeds(root, "rev-parse", "--verify", f"refs/heads/{branch}"):
            # The folder was deleted and the branch kept. Git may still have the folder on its books.
            await self.succeeds(root, "worktree", "remove", str(home / name))
            await self(root, "worktree", "add", "--no-checkout", str(home / name), branch)
            tree = (await self.worktrees(root))[branch]
            try:
                await self(tree, "reset", "--hard")  # These files are an agent's, so they are checked out confined.
            except BaseException:
                shutil.rmtree(tree.folder, ignore_errors=True)  # Or the missing files would be committed as deleted.
                raise
            return tree
        if not await self.succeeds(root, "rev-parse", "--verify", "HEAD"):
            raise RunFailed("workspace_failed", f"{root} has no commit yet for a worktree to start from.")
        await self(root, "worktree", "add", "--no-track", "-b", branch, str(home / name), "HEAD")
        return (await self.worktrees(root))[branch]

    async def commit_all(self, tree: Worktree, branch: str, author: str) -> None:
        """Leaves alone a merge or rebase in progress, whose conflict markers must not become a commit."""
        status = (await self(tree, "status", "--porcelain=v2", "--branch")).splitlines()
        changes = [line for line in status if not line.startswith("#")]
        if changes and f"# branch.head {branch}" in status and not any(line.startswith("u ") for line in changes):
            await self(tree, "add", "--all")
            await self(tree, "commit", "--message", f"Work on {tree.folder.name}", author=author)

    async def bring_in(self, tree: Worktree, branch: str, its_tree: Worktree | None, author: str) -> list[str]:
        """Merge a finished blocker's branch, and return what to tell the agent about it."""
        if its_tree:
            # Finishing a card wakes those that wait on it at once, maybe before its own run has exited and committed.
            await self.commit_all(its_tree, branch, author)
        if not await self.succeeds(tree, "rev-parse", "--verify", f"refs/heads/{branch}"):
            return []
        if not await self.succeeds(tree, "rev-parse", "--verify", "MERGE_HEAD"):
            if await self.succeeds(tree, "merge", "--no-edit", "--ff", branch):
                return [f"The branch {branch}, of a card that this one waited on, is merged in."]
            await self.succeeds(tree, "merge", "--abort")
        return [f"The branch {branch}, of a card that this one waited on, does not merge cleanly. Merge it yourself."]


def _home(root: Path) -> Path:
    return root / ".wakeboard" / "worktrees"
