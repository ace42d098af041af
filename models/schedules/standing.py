"""A schedule's standing card: the one card, on its agent's seat, that all its fires share."""

from msgspec.structs import replace

from wakeboard.models import text
from wakeboard.models.boards.rules import open_board
from wakeboard.models.cards.changes import save_card
from wakeboard.models.cards.creating import blank_card
from wakeboard.models.comments.comment import add_comment
from wakeboard.models.ids import new_id
from wakeboard.models.named_queries.agents import AGENT
from wakeboard.models.named_queries.cards import CARD
from wakeboard.models.records.card import Card, CardStatus, Outcome
from wakeboard.models.records.schedule import Schedule
from wakeboard.models.unit_of_work import UnitOfWork


def card_of(uow: UnitOfWork, schedule: Schedule) -> Card | None:
    if schedule.card_id is None:
        return None
    card = uow.require(CARD(schedule.card_id))
    uow.hold([card.board_id])
    return card


def holder(card: Card) -> str | None:
    """The live session that has claimed it."""
    return card.session_id if card.status is CardStatus.DOING else None


def on_seat(uow: UnitOfWork, schedule: Schedule) -> Schedule:
    """The schedule with its card where its agent now sits. A card that a session holds stays until that is over."""
    seat_id = uow.require(AGENT(schedule.agent_id)).seat_id
    card = card_of(uow, schedule)
    if card and (card.board_id == seat_id or holder(card)):
        return schedule
    if card:
        retire(uow, card, f"{schedule.agent} is not seated on this board, so the schedule has left it.")
    if seat_id is None:
        return replace(schedule, card_id=None)
    uow.hold([seat_id])
    open_board(uow, seat_id)
    card = blank_card(uow, seat_id, new_id("crd"), _title(schedule))
    card = replace(card, body=schedule.prompt, assignee=schedule.agent, schedule_id=schedule.id)
    return replace(schedule, card_id=save_card(uow, None, card, reason="schedule").id)


def reword(uow: UnitOfWork, schedule: Schedule) -> None:
    """After a change of prompt or agent."""
    if card := card_of(uow, schedule):
        assignee = card.assignee if card.status is CardStatus.DOING else schedule.agent
        after = replace(card, title=_title(schedule), body=schedule.prompt, assignee=assignee)
        save_card(uow, card, after, reason="schedule")


def retire(uow: UnitOfWork, before: Card, because: str) -> None:
    """Make it an ordinary card. Work under way may finish it. Otherwise it is closed, or the sweep would wake it."""
    card = replace(before, schedule_id=None)
    session_id = holder(card)
    is_under_way = card.handed_in or (session_id and card.runs[session_id].started)
    if card.status is not CardStatus.DONE and not is_under_way:
        card = replace(card, status=CardStatus.DONE, outcome=Outcome.CANCELLED, note=card.note or because)
    add_comment(uow, save_card(uow, before, card, reason="schedule"), because)


def _title(schedule: Schedule) -> str:
    return f"Recurring: {schedule.prompt.strip().splitlines()[0]}"[: text.TITLE].strip()
