"""Turning hand-ins into commits, one for each card, without touching any working files."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from wakeboard.client.landing import HandIn, QueuedCard, StackedHandIn
from wakeboard.worker.github.markup import unlinked
from wakeboard.worker.worktrees import Repository
from wakeboard.worker.worktrees.merging import Conflicted, TreeMerge, merge_trees, starting_point, with_parents


class Layer(NamedTuple):
    card: QueuedCard
    commit: str  # The card's own.
    top: str  # What is checked, and what the branch moves to. It is `commit`, unless more of the base is merged on top.

    @property
    def hand_in(self) -> StackedHandIn:
        return StackedHandIn(self.card.id, head_of(self.card), self.commit)


@dataclass
class Stack:
    layers: list[Layer] = field(default_factory=list)
    # The cards that conflict with the branch itself, with the files.
    conflicting: list[tuple[QueuedCard, list[str]]] = field(default_factory=list)
    unapproved: list[QueuedCard] = field(default_factory=list)


def head_of(card: QueuedCard) -> str:
    assert card.change.head
    return card.change.head


def base_of(card: QueuedCard) -> str:
    assert card.change.base
    return card.change.base


def hand_in_of(card: QueuedCard) -> HandIn:
    return HandIn(card.id, head_of(card))


class Stacker:
    """`guarded` are the paths that no card may change without a person's approval."""

    def __init__(self, repository: Repository, guarded: Sequence[str]) -> None:
        self._repository, self._guarded = repository, guarded

    async def stack(self, start: str, cards: Sequence[QueuedCard]) -> Stack:
        """A card that conflicts only with others of the stack is left for the next round.

        If it were sent back now, its agent would find nothing to resolve, and those others may never land.
        """
        stack, top, tree = Stack(), start, await self._repository.plumbing("rev-parse", f"{start}^{{tree}}")
        for card in cards:
            merge = await self._apply(card, top)
            if merge.tree is None:
                alone = merge if top == start else await self._apply(card, start)
                stack.conflicting += [(card, alone.conflicts)] if alone.tree is None else []
            elif await self._needs_approval(card, top, merge.tree):
                stack.unapproved.append(card)
            else:
                if merge.tree != tree:
                    top, tree = await self._commit(card, merge.tree, [top]), merge.tree
                stack.layers.append(Layer(card, top, top))
        return stack

    async def resolve_base(self, base: str, land: str, cards: Sequence[QueuedCard]) -> Stack:
        """A stack of the one card, if any, that resolves the conflict between `base` and `land`."""
        repository, stack = self._repository, Stack()
        for card in (card for card in cards if card.change.mends):
            # By its whole history and not by its diff, so that none of the base is recorded as merged and then lost.
            merge = await merge_trees(repository, land, head_of(card))
            if merge.tree is None:
                stack.conflicting.append((card, merge.conflicts))
                continue
            merged_base = await repository.plumbing("merge-base", head_of(card), base)
            parents = [land] if await repository.is_ancestor(merged_base, land) else [land, merged_base]
            commit = await self._commit(card, merge.tree, parents)
            start = await starting_point(repository, base, commit)
            if isinstance(start, Conflicted):
                stack.conflicting.append((card, start.paths))
            elif await self._needs_approval(card, land, merge.tree, also_in=merged_base):
                stack.unapproved.append(card)
            else:
                stack.layers.append(Layer(card, commit, start.commit))
                break
        return stack

    async def _apply(self, card: QueuedCard, onto: str) -> TreeMerge:
        """Exactly the diff that was reported, and so reviewed and approved, whatever else its branch holds."""
        base = base_of(card)
        ours = onto if onto == base else await with_parents(self._repository, onto, [base])
        return await merge_trees(self._repository, ours, await with_parents(self._repository, head_of(card), [base]))

    async def _needs_approval(self, card: QueuedCard, before: str, tree: str, also_in: str | None = None) -> bool:
        """A guarded file that is as it is in `also_in`, a commit of the base, was changed by the user."""
        if card.change.approved_by is not None:
            return False
        if self._repository.spec.approve:
            return True
        for commit in filter(None, (before, also_in)) if self._guarded else ():
            if not await self._repository.plumbing(
                "diff-tree", "-r", "--name-only", commit, tree, "--", *self._guarded
            ):
                return False
        return bool(self._guarded)

    async def _commit(self, card: QueuedCard, tree: str, parents: Sequence[str]) -> str:
        paragraphs = [" ".join(card.title.split()), (card.note or "").strip(), f"Wakeboard-Card: {card.id}"]
        message = "\n\n".join(filter(None, paragraphs)) + "\n"
        if self._repository.spec.pull_request:  # GitHub obeys a commit's "Fixes #12", and pings whom it mentions.
            message = unlinked(message)
        options = [word for parent in parents for word in ("-p", parent)]
        return await self._repository.git("commit-tree", *options, tree, stdin=message, author=card.assignee or "")
