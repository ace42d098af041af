"""The rule: when the boards are at rest and this list is empty, every open card that has an assignee will finish or
start with no person's help.

`cards/waiting.py` says why a card waits. This package says which of those waits nothing will end by itself. Where many
cards wait for one cause, such as a paused board, the cause is listed once. The cards of an archived board
are left out, since a person has put them away.
"""

from wakeboard.models.named_queries.agents import EVERY_AGENT
from wakeboard.models.named_queries.syncs import SYNCS
from wakeboard.models.needs_you.agents import agent_needs
from wakeboard.models.needs_you.cards import card_needs, paused_boards
from wakeboard.models.needs_you.items import NeedKind, NeedsYou
from wakeboard.models.needs_you.landing import queue_needs
from wakeboard.models.needs_you.lookups import BOARDS, HANDED_IN_CARDS, LIVE_SESSIONS, MOST_ITEMS, STOPPED_CARDS
from wakeboard.models.needs_you.syncs import sync_needs
from wakeboard.models.unit_of_work import UnitOfWork

_RANK = {kind: rank for rank, kind in enumerate(NeedKind)}


def needs_you(uow: UnitOfWork, organization_id: str) -> NeedsYou:
    always_read = (BOARDS, EVERY_AGENT, HANDED_IN_CARDS, LIVE_SESSIONS, STOPPED_CARDS, SYNCS)
    uow.expect(query(organization_id) for query in always_read)
    boards = uow.find(BOARDS(organization_id), lambda board: board.opened and board.organization_id == organization_id)
    archived = {board.id for board in boards if board.archived}
    boards = [board for board in boards if not board.archived]
    needs = [
        *card_needs(uow, organization_id, boards),
        *paused_boards(uow, boards),
        *agent_needs(uow, organization_id),
        *queue_needs(uow, organization_id),
        *sync_needs(uow, organization_id),
    ]
    needs = [need for need in needs if need.card_id is None or need.board_id not in archived]
    needs.sort(key=lambda need: (_RANK[need.kind], need.since or uow.now, need.card_id or "", need.id))
    return NeedsYou(needs[:MOST_ITEMS], has_more=len(needs) > MOST_ITEMS)
