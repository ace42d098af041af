"""What keeps a sync from doing its work, as the gateway that runs it has reported."""

from collections.abc import Iterator

from wakeboard.models.named_queries.syncs import SYNCS
from wakeboard.models.needs_you.items import Need, NeedAction, NeedKind, need_id
from wakeboard.models.unit_of_work import UnitOfWork


def sync_needs(uow: UnitOfWork, organization_id: str) -> Iterator[Need]:
    """Only while a gateway runs it. Otherwise a sync that has left the team file would be listed for ever."""
    for sync in uow.find(SYNCS(organization_id), lambda sync: sync.organization_id == organization_id):
        for problem in sync.problems if sync.is_claimed(uow.now) else ():
            yield Need(
                id=need_id(NeedKind.SYNC_PROBLEM, sync.id, problem.key, problem.since.timestamp()),
                kind=NeedKind.SYNC_PROBLEM,
                title=sync.name,
                message=problem.message,
                actions=(NeedAction.MEND_SYNC,),
                since=problem.since,
            )
