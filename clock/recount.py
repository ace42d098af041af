"""Counting a board's cards again, after its stored counts were damaged from outside."""

from collections import Counter

from msgspec.structs import replace

from wakeboard.models.cards.changes import counted
from wakeboard.models.records.board import Counts
from wakeboard.models.records.card import Card
from wakeboard.models.records.gate_policy import StageCounts
from wakeboard.models.stages.transitions import counted_as
from wakeboard.models.storage.query import NamedQuery
from wakeboard.models.storage.rows import Record
from wakeboard.models.unit_of_work import UnitOfWork


class _CardGroup(Record, frozen=True, kw_only=True):
    """Cards that all count alike."""

    example: Card
    size: int


_GROUPS = NamedQuery(
    _CardGroup,
    """SELECT id, cards AS example, size FROM (
           SELECT min(id) AS id, count(*) AS size FROM cards WHERE board_id = wanted.board
           GROUP BY status, archived_at IS NULL, assignee IS NULL, in_flight, gate -> 'stage', gate -> 'awaits_room'
       ) groups JOIN cards USING (id)""",
    board="text",
)


def recount(uow: UnitOfWork, board_id: str) -> None:
    counts, stages = Counts(), Counter[str]()
    for group in uow.find(_GROUPS(board_id), lambda group: group.example.board_id == board_id):
        counts = counted(counts, group.example, group.size)
        if group.example.gate:
            stages.update(dict.fromkeys(counted_as(group.example), group.size))
    board = uow.board(board_id)
    uow.put(replace(board, counts=counts, gating=board.gating and replace(board.gating, counts=StageCounts(**stages))))
