"""Where a card's branch starts, and whose work it must hold before its agent is started."""

import asyncio
from collections.abc import Iterable
from functools import partial
from typing import Any

from wakeboard.client import AsyncClient
from wakeboard.client.changes import Change
from wakeboard.worker.lease import persist
from wakeboard.worker.worktrees.card_trees import CardTrees, Start
from wakeboard.worker.worktrees.git import GitError
from wakeboard.worker.worktrees.links import link_of
from wakeboard.worker.worktrees.merging import merge_trees
from wakeboard.worker.worktrees.repository import Repository, branch_of

_BLOCKER = "query($id: ID!) { card(id: $id) { id outcome blockers change { base head landedHead landedAs } } }"


async def plan_for_card(
    trees: CardTrees,
    reader: AsyncClient,
    change: Change,
    start: Start,
    blockers: list[str],
    others: Iterable[Repository],
) -> Start:
    """`start` has the newest commit. `others` are the worker's repositories, in which a blocker may have worked."""
    repository, newest, also = (
        trees.repository,
        start.newest,
        [start.unmerged] if start.unmerged and change.mends else [],
    )
    needs = []
    for card_id, commit, has_landed in await _work_of(trees, reader, blockers):
        if not await repository.commit(commit):
            if any([await other.commit(commit) for other in others]):
                continue
            raise GitError(
                f"This card waited on {card_id}, whose work (commit {commit}) is not in {repository.checkout}."
                " Fetch it, or remove that blocker. Workers on several machines need `remote` to share cards."
            )
        if has_landed:
            needs.append(commit)
        elif not repository.spec.land and (merged := await _merged(repository, newest, commit)):
            newest = merged  # So that the blocker's changes do not count as this card's.
            needs.append(commit)
        else:
            also.append(commit)
    return Start(
        newest,
        unmerged=start.unmerged,
        also=also,
        needs=needs,
        update=change.sent_back is not None or change.mends,
        afresh=start.afresh,
        reported=(change.base, change.head) if change.base and change.head else None,
        landed=change.landed_head,
    )


async def _work_of(trees: CardTrees, reader: AsyncClient, blockers: list[str]) -> list[tuple[str, str, bool]]:
    """Each finished blocker's commit, and whether it has landed. One that has none stands for its own blockers."""
    found, seen = [], set(blockers)
    while blockers:
        reads = (persist(partial(reader.execute, _BLOCKER, {"id": card_id})) for card_id in blockers)
        cards = [data["card"] for data in await asyncio.gather(*reads)]
        blockers = []
        for card in (card for card in cards if card and card["outcome"] == "COMPLETED"):
            if work := await _commit_of(trees, card):
                found.append((card["id"], *work))
            else:
                blockers += [card_id for card_id in card["blockers"] if card_id not in seen]
                seen.update(blockers)
    return found


async def _commit_of(trees: CardTrees, card: dict[str, Any]) -> tuple[str, bool] | None:
    repository, change = trees.repository, card["change"]
    if change and change["landedAs"] and change["head"] in (change["landedHead"], change["base"]):
        return change["landedAs"], True
    if not change and link_of(repository, card["id"]).exists():  # An earlier version may have left work uncommitted.
        async with trees.hold(card["id"]):
            await trees.release(card["id"])
    head = await repository.commit(f"refs/heads/{branch_of(card['id'])}")
    if change and change["head"]:
        is_added_to = (
            head and await repository.commit(change["head"]) and await repository.is_ancestor(change["head"], head)
        )
        head = head if is_added_to else change["head"]
    return (head, False) if head and not (change and head == change["base"]) else None


async def _merged(repository: Repository, ours: str, theirs: str) -> str | None:
    """None if this takes a worktree, as a conflict does."""
    if await repository.is_ancestor(theirs, ours):
        return ours
    if await repository.is_ancestor(ours, theirs):
        return theirs
    try:
        tree = (await merge_trees(repository, ours, theirs)).tree
    except GitError:  # Git is too old for this.
        return None
    if tree is None:
        return None
    message = "Merge the work that a card waited on"
    return await repository.plumbing("commit-tree", "--no-gpg-sign", tree, "-p", ours, "-p", theirs, "-m", message)
