"""The writes of landing. Each checks rights and input, and hands its rule to the write path."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

from wakeboard.models import duties, text
from wakeboard.models.access.withholding import answers_with
from wakeboard.models.cards.checks import card_on, unknown_card
from wakeboard.models.cards.commands import begin_card_write, board_holding
from wakeboard.models.cards.hand_ins import change_of
from wakeboard.models.errors import Forbidden
from wakeboard.models.landing import inputs, landing, queues, reporting
from wakeboard.models.landing.inputs import HandIn
from wakeboard.models.named_queries.cards import CARD
from wakeboard.models.named_queries.landing import QUEUE
from wakeboard.models.records.caller import Caller, Scope
from wakeboard.models.records.card import Card
from wakeboard.models.records.change import Change, SendBackCause
from wakeboard.models.records.landing import HoldReason, LandingQueue
from wakeboard.models.records.session import Session
from wakeboard.models.refusals import InvalidInput
from wakeboard.models.sessions.commands import require_gateway_of, write_session
from wakeboard.models.store import Store
from wakeboard.models.unit_of_work import UnitOfWork

HandIns = Sequence[Mapping[str, str]]
_QUEUES_CAUSES = (SendBackCause.CONFLICT, SendBackCause.CHECK, SendBackCause.MISSING)


async def open_change(
    store: Store,
    caller: Caller,
    *,
    card_id: str,
    session_id: str,
    branch: str,
    queue: str | None = None,
    checks: bool | None = None,
) -> Change:
    caller.require(Scope.SESSIONS_WRITE)
    text.check_filled("branch", branch, inputs.NAME_CHARACTERS)
    if queue is not None:
        text.check_filled("queue", queue, inputs.NAME_CHARACTERS)

    def rule(uow: UnitOfWork, session: Session, card: Card) -> Card:
        return reporting.open_change(uow, session, card, branch, queue, bool(checks))

    return await _about_run(store, caller, session_id, card_id, rule)


async def adopt_change(store: Store, caller: Caller, *, card_id: str, branch: str, queue: str) -> Change:
    _begin(caller, queue, None)
    text.check_filled("branch", branch, inputs.NAME_CHARACTERS)
    board_id = await board_holding(store, caller, card_id)

    def rule(uow: UnitOfWork) -> Card:
        return reporting.adopt_change(uow, card_on(uow, board_id, card_id), branch, queue)

    return change_of(await store.write(caller, board_id, rule, expects=[CARD(card_id)]))


async def report_change(store: Store, caller: Caller, *, card_id: str, session_id: str, **fields: Any) -> Change:
    """`fields` are those of `inputs.diff_from`."""
    caller.require(Scope.SESSIONS_WRITE)
    diff = inputs.diff_from(**fields)
    return await _about_run(store, caller, session_id, card_id, partial(reporting.report_change, diff=diff))


async def report_failed_commit(
    store: Store, caller: Caller, *, card_id: str, session_id: str, problem: str, fixable: bool | None = None
) -> Change:
    caller.require(Scope.SESSIONS_WRITE)
    problem = inputs.message_from("problem", problem)

    def rule(uow: UnitOfWork, session: Session, card: Card) -> Card:
        return reporting.report_failed_commit(uow, session, card, problem, bool(fixable))

    return await _about_run(store, caller, session_id, card_id, rule)


async def report_check(
    store: Store,
    caller: Caller,
    *,
    card_id: str,
    session_id: str,
    head: str,
    passed: bool,
    output: str,
    output_cut: bool | None = None,
) -> Change:
    caller.require(Scope.SESSIONS_WRITE)
    inputs.commit_id("head", head)

    def rule(uow: UnitOfWork, session: Session, card: Card) -> Card:
        return reporting.report_check(uow, session, card, head, passed, inputs.output_from(output, output_cut))

    return await _about_run(store, caller, session_id, card_id, rule)


@answers_with(Card, "status", "outcome")
async def approve_change(
    store: Store, caller: Caller, *, card_id: str | None, head: str, approved: bool, notes: str | None = None
) -> Card:
    known_id = begin_card_write(caller, card_id, None)
    inputs.commit_id("head", head)
    text.check_text("notes", notes, text.PROSE)
    board_id = await board_holding(store, caller, known_id)

    def rule(uow: UnitOfWork) -> Card:
        return landing.approve(uow, card_on(uow, board_id, known_id), head, approved, notes)

    return await store.write(caller, board_id, rule, expects=[CARD(known_id)])


async def claim_queue(store: Store, caller: Caller, *, queue: str, holder: str) -> LandingQueue:
    _begin(caller, queue, holder)
    return await store.write(caller, caller.organization_id, lambda uow: queues.claim(uow, queue, holder))


async def renew_queue(
    store: Store, caller: Caller, *, queue: str, holder: str, release: bool | None = None
) -> LandingQueue:
    _begin(caller, queue, holder)

    def rule(uow: UnitOfWork, renewed: LandingQueue) -> None:
        if release:
            landing.begin_check(uow, renewed, [])  # Nobody is checking its cards any more.
            uow.put(duties.released(renewed))

    return await _in_turn(store, caller, queue, holder, rule)


async def hold_queue(
    store: Store,
    caller: Caller,
    *,
    queue: str,
    holder: str,
    reason: HoldReason,
    message: str,
    output: str | None = None,
) -> LandingQueue:
    _begin(caller, queue, holder)
    message, output = inputs.message_from("message", message), output and inputs.output_from(output).text
    return await _in_turn(store, caller, queue, holder, lambda uow, it: queues.hold(uow, it, reason, message, output))


async def resume_queue(store: Store, caller: Caller, *, queue: str, holder: str) -> LandingQueue:
    _begin(caller, queue, holder)
    return await _in_turn(store, caller, queue, holder, queues.resume)


async def check_changes(store: Store, caller: Caller, *, queue: str, holder: str, hand_ins: HandIns) -> LandingQueue:
    _begin(caller, queue, holder)
    named = inputs.hand_ins_from(hand_ins)
    return await _in_turn(store, caller, queue, holder, lambda uow, it: landing.begin_check(uow, it, named))


async def reserve_changes(
    store: Store,
    caller: Caller,
    *,
    queue: str,
    holder: str,
    hand_ins: HandIns,
    output: str | None = None,
    output_cut: bool | None = None,
) -> LandingQueue:
    _begin(caller, queue, holder)
    named, printed = inputs.hand_ins_from(hand_ins), None if output is None else inputs.output_from(output, output_cut)
    return await _in_turn(store, caller, queue, holder, lambda uow, it: landing.reserve(uow, it, named, printed))


async def release_changes(store: Store, caller: Caller, *, queue: str, holder: str) -> LandingQueue:
    _begin(caller, queue, holder)
    return await _in_turn(store, caller, queue, holder, landing.release)


async def land_changes(store: Store, caller: Caller, *, queue: str, hand_ins: HandIns) -> LandingQueue:
    _begin(caller, queue, None)
    named = inputs.hand_ins_from(hand_ins)
    return await _in_turn(store, caller, queue, None, lambda uow, it: landing.land(uow, it, named))


async def send_back_change(
    store: Store,
    caller: Caller,
    *,
    queue: str,
    holder: str,
    card_id: str,
    head: str,
    cause: SendBackCause,
    paths: Sequence[str] | None = None,
    output: str | None = None,
    output_cut: bool | None = None,
) -> LandingQueue:
    _begin(caller, queue, holder)
    if cause not in _QUEUES_CAUSES:
        raise InvalidInput(f"A queue sends a card back for one of: {', '.join(_QUEUES_CAUSES)}.", "cause")
    hand_in = HandIn(card_id, inputs.commit_id("head", head))
    details = inputs.named_paths(paths), inputs.output_from(output or "", output_cut)
    return await _in_turn(
        store, caller, queue, holder, lambda uow, it: landing.refuse(uow, it, hand_in, cause, *details)
    )


async def request_approval(
    store: Store, caller: Caller, *, queue: str, holder: str, card_id: str, head: str
) -> LandingQueue:
    _begin(caller, queue, holder)
    hand_in = HandIn(card_id, inputs.commit_id("head", head))
    return await _in_turn(store, caller, queue, holder, lambda uow, it: landing.ask_approval(uow, it, hand_in))


async def _about_run(
    store: Store, caller: Caller, session_id: str, card_id: str, rule: Callable[[UnitOfWork, Session, Card], Card]
) -> Change:
    def on_card(uow: UnitOfWork, session: Session) -> Card:
        require_gateway_of(caller, session)
        if card_id not in session.card_ids:
            raise unknown_card(card_id)
        card = uow.require(CARD(card_id))
        uow.hold([card.board_id])
        return rule(uow, session, card)

    return change_of(await write_session(store, caller, session_id, on_card))


def _begin(caller: Caller, queue: str, holder: str | None) -> None:
    caller.require(Scope.SESSIONS_WRITE)
    caller.require(Scope.AGENTS_READ)
    if caller.agents is not None:
        raise Forbidden("A landing queue lands every agent's cards, so it needs a key that is not limited to some.")
    text.check_filled("queue", queue, inputs.NAME_CHARACTERS)
    if holder is not None:
        text.check_filled("holder", holder, text.KEY)


async def _in_turn(
    store: Store, caller: Caller, name: str, holder: str | None, rule: Callable[[UnitOfWork, LandingQueue], object]
) -> LandingQueue:
    query = QUEUE(queues.blank_queue(caller.organization_id, name).id)

    def on_queue(uow: UnitOfWork) -> LandingQueue:
        rule(uow, queues.ensure_queue(uow, name) if holder is None else queues.renew(uow, name, holder))
        return uow.require(query)

    return await store.write(caller, caller.organization_id, on_queue, expects=[query])
