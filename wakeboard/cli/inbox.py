"""`wakeboard inbox` and `wakeboard report`."""

from typing import Annotated

import typer

from wakeboard.cli.card_names import CardNames, card_names
from wakeboard.cli.options import AsJson, DataDir, time_option
from wakeboard.cli.output import ROWS_FOR_PEOPLE, bold, dim, print_json, print_table, say
from wakeboard.cli.server import connect
from wakeboard.cli.times import local, read_period
from wakeboard.cli.views.formatting import count, spend
from wakeboard.cli.views.needs import print_needs
from wakeboard.client.needs_you import MOST_LISTED, NeedsYou, Report
from wakeboard.client.text import one_line

app = typer.Typer()

_RECOVERIES = {
    "RETRY": "after an interruption",
    "COOLDOWN": "after a cooldown",
    "BUDGET_RESTORED": "once it had budget",
    "SENT_BACK": "after it was sent back",
}


@app.command()
def inbox(as_json: AsJson = False, data: DataDir = None) -> None:
    """List everything that needs a person, with the commands that resolve it."""
    with connect(data, as_json) as client:
        needs = client.needs_you.get()
        if as_json:
            print_json(needs)
        else:
            _print_inbox(needs, card_names(client, (need.card_id for need in needs.items)))


@app.command()
def report(
    since: Annotated[str | None, time_option("From when. By default, 12 hours ago")] = None,
    until: Annotated[str | None, time_option("Until when. By default, now")] = None,
    as_json: AsJson = False,
    data: DataDir = None,
) -> None:
    """Say what was finished, what it cost, what recovered by itself, and what needs you."""
    period = read_period(since, until)
    with connect(data, as_json) as client:
        found = client.reports.get(
            period.get("since"), period.get("until"), MOST_LISTED if as_json else ROWS_FOR_PEOPLE
        )
        if as_json:
            print_json(found)
        else:
            _print_report(found, card_names(client, _card_ids_in(found)))


def _card_ids_in(report: Report) -> list[str | None]:
    finished, recovered = [card.id for card in report.cards], [run.card_id for run in report.recoveries]
    return [*finished, *recovered, *(need.card_id for need in report.needs_you.items)]


def _print_inbox(needs: NeedsYou, names: CardNames) -> None:
    say(bold(f"Needs you: {needs.count}{'+' * needs.has_more}") if needs.count else "Nothing needs you.")
    print_needs(needs, names)


def _print_report(report: Report, names: CardNames) -> None:
    say(dim(f"From {local(report.since)} to {local(report.until)}"))
    cancelled = f". Cancelled: {report.cancelled:,}" if report.cancelled else ""
    landed = f", of which {report.landed:,} landed" if report.landed else ""
    _heading(f"Finished: {count(report.completed, 'card')}{landed}{cancelled}")
    print_table(
        [names[card.id], one_line(card.assignee or ""), (card.landed_as or "")[:10], one_line(card.title)]
        for card in report.cards
    )
    _print_rest(report.completed - len(report.cards))

    failed = f", of which {report.failed_runs:,} failed" if report.failed_runs else ""
    _heading(f"Cost: {spend(report.usage) or 'none reported'}, in {count(report.runs, 'run')}{failed}")
    print_table([one_line(each.agent), count(each.runs, "run"), spend(each.usage)] for each in report.agents)
    if under_way := spend(report.usage_under_way):
        say(f"Runs that are still going on have used another {under_way}.")

    if report.recovered:
        _heading(f"Recovered by itself: {count(report.recovered, 'run')}")
        print_table(
            [names[each.card_id or each.session_id], _RECOVERIES[each.reason], one_line(each.title or "")]
            for each in report.recoveries
        )
        _print_rest(report.recovered - len(report.recoveries))
    say("")
    _print_inbox(report.needs_you, names)


def _heading(text: str) -> None:
    say("")
    say(bold(text))


def _print_rest(rest: int) -> None:
    if rest > 0:
        say(dim(f"and {rest:,} more"))
