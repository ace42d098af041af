"""Which cards are on the `land` branch and not yet in the base, however earlier ones were merged."""

from collections.abc import Sequence
from typing import NamedTuple

from wakeboard.worker.worktrees import Repository
from wakeboard.worker.worktrees.merging import Merged, newest_squashed, starting_point

_FORMAT = "%H %T %P%x00%s%x00%(trailers:key=Wakeboard-Card,valueonly,separator=%x20)"


class LandedCard(NamedTuple):
    commit: str
    title: str


async def changes_nothing(repository: Repository, base: str, land: str) -> bool:
    start = await starting_point(repository, base, land)
    return isinstance(start, Merged) and len(set(await _trees(repository, [base, start.commit]))) == 1


async def unmerged_cards(repository: Repository, base: str, land: str, merged_heads: Sequence[str]) -> list[LandedCard]:
    """Newest first. `merged_heads` are those of pull requests, which a squash or a rebase leaves outside the base."""
    merged = [base, await newest_squashed(repository, base, land), *await repository.commits(*merged_heads)]
    excluded = [f"^{commit}" for commit in merged if commit]
    listed = await repository.plumbing("log", "--first-parent", f"--format={_FORMAT}", land, *excluded, "--")
    cards = []
    for line in filter(None, listed.split("\n")):
        ids, title, card_id = line.split("\0")
        commit, tree, *parents = ids.split()
        # It has exactly the files of the base that it merges, so all before it was squashed, or dropped by a reset.
        if tree in await _trees(repository, parents[1:]):
            break
        if card_id:
            cards.append(LandedCard(commit, title.encode(errors="replace").decode()))
    return cards


async def _trees(repository: Repository, commits: Sequence[str]) -> list[str]:
    names = [f"{commit}^{{tree}}" for commit in commits]
    return (await repository.plumbing("rev-parse", *names)).split() if names else []
