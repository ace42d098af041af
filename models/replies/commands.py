from collections.abc import Callable, Sequence

from wakeboard.models import text
from wakeboard.models.access.withholding import answers_with
from wakeboard.models.cards import displacing
from wakeboard.models.cards.checks import card_on
from wakeboard.models.cards.commands import begin_card_write, board_holding
from wakeboard.models.named_queries.cards import CARD
from wakeboard.models.records.caller import Caller, Scope, Tool
from wakeboard.models.records.card import Card
from wakeboard.models.records.comment import Comment
from wakeboard.models.records.session import Session
from wakeboard.models.refusals import Refusal
from wakeboard.models.replies import asking, runs, sending
from wakeboard.models.sessions.commands import require_gateway_of, write_session
from wakeboard.models.store import Store
from wakeboard.models.unit_of_work import UnitOfWork


async def reply_to_card(
    store: Store, caller: Caller, *, card_id: str | None, body: str | None, attachment_ids: Sequence[str] | None = None
) -> Comment:
    """For keys only, so that agents cannot wake each other with it."""
    card_id = begin_card_write(caller, card_id, None)
    text.check_filled("body", body, text.PROSE)
    board_id = await board_holding(store, caller, card_id)

    # Not through `write_card`: a reply only ever sends a gated card back, which its table of moves keeps for reviewers.
    def rule(uow: UnitOfWork) -> Comment:
        return sending.send_reply(uow, card_on(uow, board_id, card_id), body or "", attachment_ids)

    return await store.write(caller, board_id, rule, expects=[CARD(card_id)])


@answers_with(Card, "status", "stage")
async def ask_person(
    store: Store, caller: Caller, *, card_id: str | None, question: str, options: Sequence[str] | None = None
) -> Card:
    card_id = begin_card_write(caller, card_id, Tool.ASK_PERSON)
    text.check_filled("question", question, asking.LONGEST_QUESTION)
    cleaned = asking.clean_options(options or ())
    board_id = await board_holding(store, caller, card_id)

    def rule(uow: UnitOfWork) -> Card | Refusal:
        card = card_on(uow, board_id, card_id)
        return displacing.after_write(uow, card, asking.ask(uow, card, question, cleaned))

    return await store.write(caller, board_id, rule, expects=[CARD(card_id)])


async def claim_reply(store: Store, caller: Caller, *, session_id: str, reply_id: str) -> Session:
    return await _write_for_run(store, caller, session_id, lambda uow, session: runs.claim(uow, session, reply_id))


async def mark_replies_delivered(store: Store, caller: Caller, *, session_id: str, reply_ids: Sequence[str]) -> Session:
    def rule(uow: UnitOfWork, session: Session) -> Session:
        text.check_count("reply_ids", reply_ids, sending.MOST_UNREAD)
        return runs.mark_delivered(uow, session, reply_ids)

    return await _write_for_run(store, caller, session_id, rule)


async def _write_for_run(
    store: Store, caller: Caller, session_id: str, rule: Callable[[UnitOfWork, Session], Session]
) -> Session:
    """For the session itself, or a gateway that may run it."""
    if caller.session_id != session_id:
        caller.require(Scope.SESSIONS_WRITE)

    def checked(uow: UnitOfWork, session: Session) -> Session:
        require_gateway_of(caller, session)
        return rule(uow, session)

    return await write_session(store, caller, session_id, checked)
