"""Who may read a briefing, and which sections it has."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence

from wakeboard.models.briefings import attachments, card, change, comments, instructions, reasons, relatives, replies
from wakeboard.models.briefings.context import OnCard
from wakeboard.models.briefings.digest import digest_sections
from wakeboard.models.briefings.layout import MOST_CHARACTERS, Entry, Section, lay_out
from wakeboard.models.named_queries.agents import AGENT
from wakeboard.models.named_queries.boards import BOARD
from wakeboard.models.named_queries.cards import CARD
from wakeboard.models.privacy.content import account_for, may_run, message_of
from wakeboard.models.records.audit import AuditAction
from wakeboard.models.records.caller import Caller, Scope, Tool
from wakeboard.models.records.session import Session, SessionCause
from wakeboard.models.sessions.labels import join_labels
from wakeboard.models.storage.query import NamedQuery
from wakeboard.models.store import Store

# In the order in which they are read. They run together, so their look-ups share a statement.
CARD_SECTIONS: Sequence[Callable[[OnCard], Awaitable[Section]]] = (
    reasons.opening,
    replies.answered_questions,
    replies.replies,
    change.sent_back,
    card.brief,
    attachments.attachments,
    relatives.goals,
    card.submission,
    change.diff,
    relatives.blockers,
    relatives.children,
    card.last_run,
    comments.new_comments,
    comments.earlier_comments,
    instructions.steps,
)

_LAST_RUN = NamedQuery(
    Session,
    """SELECT * FROM sessions WHERE card_id = wanted.card AND id < wanted.session
       AND started_at IS NOT NULL AND parent_id IS NULL AND cause <> 'REVIEW' ORDER BY id DESC LIMIT 1""",
    card="text",
    session="text",
)


async def briefing_of(store: Store, caller: Caller, session: Session) -> str | None:
    """Whoever may read the message may read this. Where the board adds nothing, or may not, it is the message."""
    message = await message_of(store, caller, session)
    if message is None:
        return None
    sections = await _sections(store, caller, session)
    if not sections and len(message) > MOST_CHARACTERS:  # Only a digest's can be.
        sections = [Section("What changed", [Entry(line) for line in message.split("\n")], "See board_read.")]
    return lay_out(sections) if sections else message


async def _sections(store: Store, caller: Caller, session: Session) -> list[Section]:
    was_given_its_task = session.cause in (SessionCause.MANUAL, SessionCause.DELEGATION)
    if was_given_its_task or session.board_id is None or not _may_read_board(caller, session):
        return []
    card_id = session.started_for
    (agent,), (board,), cards, last_runs = await asyncio.gather(
        store.read.all(AGENT(session.agent_id)),
        store.read.all(BOARD(session.board_id)),
        store.read.all(CARD(card_id or "")),
        store.read.all(_LAST_RUN(card_id or "", session.id)),
    )
    if agent.seat_id != board.id or not (agent.tools is None or Tool.BOARD_READ in agent.tools):
        return []
    if board.digest.session_id == session.id:
        return await digest_sections(store, board)
    if not cards:
        return []
    last_run = last_runs[0] if last_runs and session.cause is not SessionCause.REVIEW else None
    if last_run and last_run.result:
        await _account_for(store, caller, session, AuditAction.RESULT_READ, last_run.id, last_run.labels)
    change_text = await change.text_for(store, session, cards[0])
    if change_text and cards[0].change:
        await _account_for(store, caller, session, AuditAction.CHANGE_READ, cards[0].id, cards[0].change.labels)
    on = OnCard(store, session, agent, board, cards[0], last_run, change_text)
    return await asyncio.gather(*[section(on) for section in CARD_SECTIONS])


def _may_read_board(caller: Caller, session: Session) -> bool:
    if caller.session_id:
        return caller.can_use(Tool.BOARD_READ) and caller.home_board == session.board_id
    # A gateway holds the session's token, or can get it, so this shows it nothing that it could not read.
    return caller.has(Scope.AGENTS_READ) or (session.live and may_run(caller, session.agent))


async def _account_for(
    store: Store, caller: Caller, session: Session, action: AuditAction, target_id: str, labels: Sequence[str]
) -> None:
    """For content of another run's that the briefing quotes."""
    await account_for(store, caller, action, target_id, labels)
    is_its_gateway = session.live and may_run(caller, session.agent) and session.started_by in (None, caller.key_id)
    if is_its_gateway and not set(labels) <= set(session.labels):  # It passes the text on to the run.
        await store.write(caller, session.lock_id, lambda uow: join_labels(uow, session.id, labels))
