"""A sync's writes. Each is refused unless `holder` has the turn, so a gateway that was frozen can change nothing."""

from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from typing import Any

from wakeboard.models import text
from wakeboard.models.boards.refs import writable_board
from wakeboard.models.cards.creating import Draft
from wakeboard.models.records.caller import Caller, Scope
from wakeboard.models.records.source import Source
from wakeboard.models.refusals import InvalidInput
from wakeboard.models.store import Store
from wakeboard.models.syncs import rules
from wakeboard.models.unit_of_work import UnitOfWork

MOST_PROBLEMS = 50
_LONGEST_NAME = 300
_LONGEST_PROBLEM = 2_000

Pairs = Sequence[tuple[str, str]]


async def claim_sync(store: Store, caller: Caller, *, name: str, holder: str) -> None:
    _check_turn(caller, name, holder, Scope.SESSIONS_WRITE, Scope.AGENTS_READ)
    await store.write(caller, caller.organization_id, lambda uow: rules.claim(uow, name, holder))


async def renew_sync(
    store: Store, caller: Caller, *, name: str, holder: str, problems: Pairs | None = None, release: bool | None = None
) -> None:
    _check_turn(caller, name, holder, Scope.SESSIONS_WRITE, Scope.AGENTS_READ)
    listed = None if problems is None else _checked("problems", problems, MOST_PROBLEMS, _LONGEST_PROBLEM)
    await store.write(caller, caller.organization_id, lambda uow: rules.renew(uow, name, holder, listed, bool(release)))


async def create_synced_card(
    store: Store,
    caller: Caller,
    *,
    name: str,
    holder: str,
    key: str,
    address: str,
    seen: Pairs | None = None,
    board: str | None = None,
    **fields: Any,
) -> str:
    """`fields` are those of `Draft`. Returns the id of the key's card, whether or not this call made it."""
    _check_turn(caller, name, holder, Scope.AGENTS_WRITE)
    source = Source(sync=name, key=key, address=address, seen=_seen(seen))
    check_source(source)
    board_id, draft = await writable_board(store, caller, board), Draft(**fields)
    draft.check()

    def rule(uow: UnitOfWork) -> str:
        rules.renew(uow, name, holder)
        return rules.create_card(uow, board_id, source, draft).id

    return await store.write(caller, caller.organization_id, rule)


async def update_synced_card(
    store: Store,
    caller: Caller,
    *,
    name: str,
    holder: str,
    key: str,
    seen: Pairs | None = None,
    message: str | None = None,
    is_reply: bool | None = None,
    reported: datetime | None = None,
) -> str:
    """Returns the card's id."""
    _check_turn(caller, name, holder, Scope.AGENTS_WRITE)
    text.check_filled("key", key, _LONGEST_NAME)
    versions = _seen(seen)
    if message is not None:
        text.check_filled("message", message, text.PROSE)
        if not versions:
            raise InvalidInput("A message needs an entry in seen, by which a repeat of it is known.", "seen")

    def rule(uow: UnitOfWork) -> str:
        rules.renew(uow, name, holder)
        if reported:
            rules.mark_reported(uow, rules.require_card(uow, key), reported.replace(tzinfo=reported.tzinfo or UTC))
        card = rules.require_card(uow, key)
        rules.pass_on(uow, card, name, versions, message, bool(is_reply))
        return card.id

    return await store.write(caller, caller.organization_id, rule)


def check_source(source: Source) -> None:
    for field, value in (("name", source.sync), ("key", source.key), ("address", source.address)):
        text.check_filled(field, value, _LONGEST_NAME)
    _seen(list(source.seen.items()))


def _check_turn(caller: Caller, name: str, holder: str, *scopes: Scope) -> None:
    for scope in scopes:
        caller.require(scope)
    text.check_filled("name", name, _LONGEST_NAME)
    text.check_filled("holder", holder, text.KEY)


def _seen(pairs: Pairs | None) -> dict[str, str]:
    return dict(_checked("seen", pairs or (), rules.MOST_SEEN, text.KEY))


def _checked(field: str, pairs: Pairs, most: int, longest_value: int) -> Mapping[str, str]:
    text.check_count(field, pairs, most)
    for key, value in pairs:
        text.check_filled(field, key, text.KEY)
        text.check_filled(field, value, longest_value)
    return dict(pairs)
