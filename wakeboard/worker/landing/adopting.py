"""Telling the server of the branches that version 0.1.0 gave to cards, which it never reported."""

from functools import partial

from wakeboard.client import AsyncClient
from wakeboard.worker.lease import persist
from wakeboard.worker.worktrees import Repository
from wakeboard.worker.worktrees.repository import branch_of


async def adopt_branches(client: AsyncClient, repository: Repository, queue: str) -> None:
    """A card that is finished meanwhile is refused, and left as it is."""
    pattern = f"refs/heads/{branch_of('crd_*')}"
    card_ids = (await repository.plumbing("for-each-ref", "--format=%(refname:lstrip=-1)", pattern)).split()
    for card in (await persist(partial(client.changes.of, card_ids))).values():
        if card.state is None and card.status != "DONE":
            await persist(partial(client.changes.adopt, card.card_id, branch_of(card.card_id), queue=queue))
