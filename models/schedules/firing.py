"""A fire, by the clock or by hand. It starts one session, or says why it could not."""

from msgspec.structs import replace

from wakeboard.models import follow_ups
from wakeboard.models.agents.budget_marks import mark_out_of_budget
from wakeboard.models.agents.budgets import over_budget
from wakeboard.models.cards import wake_limit
from wakeboard.models.cards.budget_parking import park_for_budget
from wakeboard.models.cards.changes import save_card, with_run, without_wake
from wakeboard.models.comments.comment import add_comment
from wakeboard.models.named_queries.agents import AGENT
from wakeboard.models.named_queries.schedules import SCHEDULE
from wakeboard.models.records.agent import Agent
from wakeboard.models.records.caller import SYSTEM
from wakeboard.models.records.card import Card, CardStatus
from wakeboard.models.records.recovery import waits_out
from wakeboard.models.records.schedule import Schedule
from wakeboard.models.records.session import Session, SessionCause, WakeReason
from wakeboard.models.schedules import standing
from wakeboard.models.sessions.lifecycle import queue_session, tell_board
from wakeboard.models.unit_of_work import UnitOfWork


def fire(uow: UnitOfWork, schedule: Schedule) -> Schedule:
    agent = uow.require(AGENT(schedule.agent_id))
    schedule = standing.on_seat(uow, schedule)
    card = standing.card_of(uow, schedule)
    if because := _held_back(uow, card):
        return skip(uow, schedule, because)
    if refusal := over_budget(uow, agent):
        # As with wakes, only the first over-budget card of a budget period is parked.
        is_news = card is not None and mark_out_of_budget(uow, card.board_id, agent)
        return skip(uow, schedule, refusal.message, parking=is_news)
    session = _start_on(uow, schedule, agent, card, None) if card else _start_without_card(uow, schedule, agent)
    return uow.put(replace(schedule, last_fired_at=uow.now, last_session_id=session.id, skipped_because=None))


def skip(uow: UnitOfWork, schedule: Schedule, because: str, *, parking: bool = False) -> Schedule:
    if card := standing.card_of(uow, schedule):
        comment = f"The schedule fired and started nothing. {because}"
        if parking:
            park_for_budget(uow, card, uow.require(AGENT(schedule.agent_id)), comment)
        else:
            add_comment(uow, card, comment)
    return uow.put(replace(schedule, last_fired_at=uow.now, skipped_because=because))


def run_again(uow: UnitOfWork, card: Card, agent: Agent) -> None:
    """Repeat a standing card's run, after an interruption, a cooldown, a reply or a send-back. This is not a fire."""
    _start_on(uow, uow.require(SCHEDULE(card.schedule_id)), agent, card, card.wake_reason)


def requeue_cardless(uow: UnitOfWork, ended: follow_ups.SessionEnded) -> None:
    """A scheduled run with no card to return to waits out a cooldown in the queue."""
    session = ended.session
    if session.cause is SessionCause.SCHEDULE and session.card_id is None and waits_out(ended.cooldown, uow.now):
        schedule = uow.get(SCHEDULE(session.metadata.get("schedule_id", "")))
        if schedule and schedule.live and schedule.last_session_id == session.id:
            again = _start_without_card(uow, schedule, uow.require(AGENT(schedule.agent_id)))
            uow.put(replace(schedule, last_session_id=again.id))


def _held_back(uow: UnitOfWork, card: Card | None) -> str | None:
    if card and (session_id := standing.holder(card)):
        return f"Session {session_id} still holds the card."
    if card and card.question:
        return "The card waits for a person's answer."
    if card and card.change and (card.handed_in or card.change.running or card.change.sent_back):
        return "The work of its last run has yet to land."
    if card and (board := uow.board(card.board_id)).starts_nothing:
        return "The board is archived." if board.archived else "The board is paused."
    return None


def _start_on(uow: UnitOfWork, schedule: Schedule, agent: Agent, before: Card, again: WakeReason | None) -> Session:
    message = (
        f"{schedule.prompt}\n\n"
        f"This is a scheduled run, and card {before.id} is already claimed for you. Its note and comments tell of"
        f' earlier runs: board_read({{card_id: "{before.id}"}}). Finish by moving it to done with a note on what you'
        " did, or to blocked with the reason."
    )
    metadata = {"board": {"card_id": before.id, "board_id": before.board_id}, "schedule_id": schedule.id}
    session = queue_session(
        uow, agent, SessionCause.SCHEDULE, message, card_id=before.id, metadata=metadata, wake_reason=again
    )
    card = replace(
        with_run(uow, without_wake(wake_limit.count_wake(before) if again else wake_limit.refill(before)), session.id),
        status=CardStatus.DOING,
        assignee=agent.name,
        session_id=session.id,
        parked_because=None,
        cards_below=before.cards_below if again else 0,  # It stands for ever, so the card limit is for each fire.
        # Drop the blockers that an earlier run added, which would keep this run from finishing.
        blockers=(),
        blocked_by=(),
    )
    card = save_card(uow, before, card, reason="schedule", by=SYSTEM, session_id=session.id)
    tell_board(uow, session, "queued", None)
    if not again:
        add_comment(uow, card, f"The schedule fired, and queued session {session.id}.")
    return session


def _start_without_card(uow: UnitOfWork, schedule: Schedule, agent: Agent) -> Session:
    return queue_session(uow, agent, SessionCause.SCHEDULE, schedule.prompt, metadata={"schedule_id": schedule.id})
