from collections.abc import Mapping
from typing import Any

from msgspec import UNSET, UnsetType

from wakeboard.models.access.withholding import answers_with
from wakeboard.models.agents.queries import name_of, unknown_id
from wakeboard.models.boards import rules
from wakeboard.models.boards.refs import writable_board
from wakeboard.models.gates.configuring import policy_from, set_policy
from wakeboard.models.ids import board_of
from wakeboard.models.records.board import Board
from wakeboard.models.records.caller import Caller, Scope
from wakeboard.models.store import Store
from wakeboard.models.unit_of_work import UnitOfWork


@answers_with(Board)
async def ensure_board(store: Store, caller: Caller, *, agent_id: str) -> tuple[Board, bool]:
    """Returns the agent's board, and whether this call created it."""
    caller.require(Scope.AGENTS_WRITE)
    if await name_of(store, caller, agent_id) is None:
        raise unknown_id(agent_id)
    board_id = board_of(agent_id)
    return await store.write(caller, board_id, lambda uow: rules.open_board(uow, board_id))


@answers_with(Board)
async def configure_board(
    store: Store,
    caller: Caller,
    *,
    board: str | None = None,
    paused: bool | None = None,
    max_wakes: int | None = None,
    max_cards: int | None = None,
    gates: Mapping[str, Any] | UnsetType | None = UNSET,
) -> Board:
    """`gates` is a whole policy, or None to turn gates off."""
    caller.require(Scope.AGENTS_WRITE if gates is UNSET else Scope.ADMIN)
    board_id = await writable_board(store, caller, board)
    policy = None if gates is UNSET or gates is None else policy_from(gates)

    def rule(uow: UnitOfWork) -> Board:
        if gates is not UNSET:
            set_policy(uow, board_id, policy)
        return rules.configure(uow, board_id, paused, max_wakes, max_cards)

    return await store.write(caller, board_id, rule)
