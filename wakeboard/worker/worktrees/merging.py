"""Merges that need no working files, and the commit that cards and the landing queue both start from."""

import re
from collections.abc import Sequence
from typing import NamedTuple
from weakref import WeakKeyDictionary

from wakeboard.worker.worktrees.git import GitError
from wakeboard.worker.worktrees.repository import Repository, Tips

_OLDEST_GIT = (2, 38)  # For `merge-tree --write-tree`.
# Bounds on the search for a squash. One that is not found is merged like any other commit.
_MOST_COMMITS = 2_000
_MOST_TRIAL_MERGES = 200


class Merged(NamedTuple):
    commit: str


class Conflicted(NamedTuple):
    """To resolve it, check out `ours` and merge `theirs`."""

    ours: str
    theirs: str
    paths: list[str]


class TreeMerge(NamedTuple):
    tree: str | None  # None if it conflicts.
    conflicts: list[str]


class _Commit(NamedTuple):
    id: str
    tree: str
    paths: frozenset[str]


_last_start: WeakKeyDictionary[Repository, tuple[Tips, Merged | Conflicted]] = WeakKeyDictionary()


async def starting_point(repository: Repository, base: str, land: str | None) -> Merged | Conflicted:
    """The newest `base`, merged with `land` if there is one. The same tips always give the same commit."""
    tips = Tips(base, land)
    if land is None or land == base:
        return Merged(base)
    last = _last_start.get(repository)
    if last is None or last[0] != tips:
        last = _last_start[repository] = tips, await _merge_base_into(repository, base, land)
    return last[1]


async def merge_trees(repository: Repository, ours: str, theirs: str) -> TreeMerge:
    try:
        output = await repository.git("merge-tree", "--write-tree", "--name-only", "--no-messages", "-z", ours, theirs)
    except GitError as error:
        if error.status == 1 and error.output:  # It has the same status, and no output, for a commit that is missing.
            return TreeMerge(None, list(dict.fromkeys(filter(None, error.output.split("\0")[1:]))))
        version = await repository.plumbing("version")
        if tuple(map(int, re.findall(r"\d+", version)[:2])) < _OLDEST_GIT:
            raise GitError(
                f"Landing needs git {_OLDEST_GIT[0]}.{_OLDEST_GIT[1]} or newer, and this is {version}."
            ) from None
        raise
    return TreeMerge(output.partition("\0")[0], [])


async def with_parents(repository: Repository, commit: str, parents: Sequence[str]) -> str:
    """A commit with the same files and other parents, which is how git is told what to take as a merge's base."""
    options = [word for parent in parents for word in ("-p", parent)]
    return await repository.plumbing("commit-tree", *options, "-m", "Follow the landing branch", f"{commit}^{{tree}}")


async def _merge_base_into(repository: Repository, base: str, land: str) -> Merged | Conflicted:
    if await repository.is_ancestor(base, land):
        return Merged(land)
    if await repository.is_ancestor(land, base):
        return Merged(base)
    squashed = await newest_squashed(repository, base, land)
    theirs = await with_parents(repository, base, [base, squashed]) if squashed else base
    merge = await merge_trees(repository, land, theirs)
    if merge.tree is None:
        return Conflicted(land, theirs, merge.conflicts)
    times = await repository.plumbing("rev-list", "--no-walk", "--timestamp", land, base)
    date = f"@{max(int(line.split()[0]) for line in times.splitlines())} +0000"
    commit = await repository.git(
        *("commit-tree", "-p", land, "-p", base, "-m", "Merge the base into the landing branch", merge.tree),
        env={"GIT_AUTHOR_DATE": date, "GIT_COMMITTER_DATE": date},
    )
    return Merged(commit)


async def newest_squashed(repository: Repository, base: str, land: str) -> str | None:
    """The newest commit of `land` whose changes `base` has held, though it does not descend from it.

    Each new commit of `base` is looked at, not only its tip, since the user may have edited the same lines since.
    """
    gained = (await _commits(repository, f"{land}..{base}", "first-parent"))[::-1]
    trees, trials = {commit.tree for commit in gained}, 0
    for landed in await _commits(repository, f"{base}..{land}", "combined"):
        if landed.tree in trees:
            return landed.id
        untouched = set(landed.paths)
        for commit in gained:
            untouched -= commit.paths
            # Only a commit that touches these files, once all of them have been touched, can be the squash.
            if untouched or landed.paths.isdisjoint(commit.paths) or trials == _MOST_TRIAL_MERGES:
                continue
            trials += 1
            if (await merge_trees(repository, commit.id, landed.id)).tree == commit.tree:
                return landed.id
    return None


async def _commits(repository: Repository, span: str, merges: str) -> list[_Commit]:
    """Newest first, each with the paths that it changed. No path starts with a slash, so that marks a commit."""
    options = [f"--max-count={_MOST_COMMITS}", "--first-parent", f"--diff-merges={merges}", "--no-renames"]
    output = await repository.plumbing("log", *options, "--name-only", "-z", "--format=%x00/%H %T", span, "--")
    commits = []
    for entry in output.split("\0/")[1:]:
        header, *paths = entry.split("\0")
        commit, tree = header.split()
        commits.append(_Commit(commit, tree, frozenset(filter(None, (path.lstrip("\n") for path in paths)))))
    return commits
