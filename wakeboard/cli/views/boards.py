"""A board's columns, and its figures."""

from collections.abc import Iterable

from wakeboard.cli.output import Cell, Styled, bold, dim, print_fields, print_table, say
from wakeboard.cli.times import span
from wakeboard.cli.views.cards import column, is_archived
from wakeboard.cli.views.formatting import count, dollars, spend, state, word
from wakeboard.client import Board, Card
from wakeboard.client.text import one_line
from wakeboard.client.types import BoardStats, CardSnapshot, DayStats

_ORDER = ["BACKLOG", "TODO", "PLANNED", "DOING", "IN_PROGRESS", "IN_REVIEW", "BLOCKED", "DONE"]
# Reasons for waiting that a card's row already shows.
_OBVIOUS = ("UNASSIGNED", "PLAN")


def flags(board: Board) -> str:
    states = {"gated": board.gates, "paused": board.paused, "archived": board.archived_at}
    return ", ".join(name for name, is_set in states.items() if is_set)


def print_heading(board: Board, moment: str | None = None) -> None:
    counts = board.counts
    now = f"{counts.todo:,} todo, {counts.doing:,} doing, {counts.blocked:,} blocked, {counts.done:,} done"
    now += f", {counts.archived:,} archived" if counts.archived else ""
    detail: Cell = [dim(f"  as of {moment}")] if moment else [dim(f"  {now}  "), Styled(flags(board), "yellow")]
    say([bold(f"{one_line(board.owner.name)}'s board"), *detail])
    if (gates := board.gates) and (staged := board.stage_counts) and not moment:
        in_progress = f"{staged.in_progress:,}/{gates.wip_in_progress:,} in progress"
        say(dim(f"WIP caps: {in_progress}, {staged.in_review:,}/{gates.wip_in_review:,} in review"))


def print_columns(cards: Iterable[Card | CardSnapshot]) -> bool:
    """Returns whether there was a card."""
    ordered = sorted(cards, key=lambda card: _ORDER.index(column(card)))
    rows: list[list[Cell]] = []
    for index, card in enumerate(ordered):
        if index == 0 or column(card) != column(ordered[index - 1]):
            name = state(column(card))
            rows += [["", "", "", ""], [Styled(name.text.upper(), f"bold {name.style}"), "", "", ""]]
        card_id = card.id if isinstance(card, Card) else card.card_id
        rows.append([dim(card_id), f"#{card.number}", one_line(card.assignee or "-"), _title(card)])
    return print_table(rows)


def _title(card: Card | CardSnapshot) -> Cell:
    waiting = card.waiting if isinstance(card, Card) else None
    remark = "cancelled" if card.outcome == "CANCELLED" else None
    if waiting and waiting.reason not in _OBVIOUS:
        remark = _WAITING.get(waiting.reason, word(waiting.reason))
    if isinstance(card, Card) and card.gate and card.gate.blocked_reason in _STOPS:
        remark = _STOPS[card.gate.blocked_reason]
    remarks = ", ".join(filter(None, [remark, "archived" * is_archived(card)]))
    return [one_line(card.title), dim(f" ({remarks})" if remarks else "")]


# Why a gate has blocked a card. Any other reason is the text of whoever blocked it, which `card show` prints.
_STOPS = {
    "timeout": "timed out",
    "budget": "out of tokens",
    "scope": "out of scope",
    "retry_ceiling": "sent back too often",
    "reviewer_block": "blocked by a reviewer",
    "human_rejected": "rejected by a person",
}
_WAITING = {
    "BLOCKERS": "waits on cards",
    "GATEWAY": "waits for a worker",
    "EARLIER_SESSION": "last run is ending",
    "SCHEDULE": "waits for its schedule",
    "WIP": "waits for room",
    "REVIEW": "waits for review",
    "CHECK": "waits for a check",
    "APPROVAL": "waits for approval",
}


def print_stats(board: Board, stats: BoardStats) -> None:
    period = f"{stats.days[0].date} to {stats.days[-1].date}, in UTC days" if stats.days else "no days yet"
    say([bold(f"{one_line(board.owner.name)}'s board"), dim(f"  {period}")])
    measured = None
    if cycle := stats.cycle_time:
        median, most, mean = map(span, (cycle.median_seconds, cycle.p85_seconds, cycle.mean_seconds))
        measured = f"median {median}, 85% within {most}, mean {mean} ({count(cycle.cards, 'card')})"
    print_fields(
        [
            ("cards", f"{stats.created:,} created, {stats.completed:,} completed, {stats.cancelled:,} cancelled"),
            ("cycle time", measured),
            ("spent", spend(stats.usage) or "nothing"),
        ]
    )
    if days := [day for day in stats.days if day.created or day.completed or day.cancelled or spend(day.usage)]:
        say("")
        print_table(map(_day, days), ["DAY", "CREATED", "COMPLETED", "OPEN", "CYCLE", "TOKENS", "COST"], figures=True)


def _day(day: DayStats) -> list[Cell]:
    figures = [f"{number:,}" for number in (day.created, day.completed, day.todo + day.doing + day.blocked)]
    cycle = span(day.cycle_time.median_seconds) if day.cycle_time else "-"
    return [f"{day.date:%Y-%m-%d %a}", *figures, cycle, f"{day.usage.tokens:,}", dollars(day.usage.micro_usd)]
