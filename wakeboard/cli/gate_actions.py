"""The `wakeboard card` commands that only gated cards have."""

from typing import Annotated

import typer

from wakeboard.cli.options import (
    MAX_INT,
    STAGES,
    AsJson,
    CardId,
    DataDir,
    agent_option,
    finite,
    one_of,
    one_of_argument,
    text_of,
)
from wakeboard.cli.server import card_id_of, connect, report_change
from wakeboard.cli.times import read_length
from wakeboard.client.types import Risk, Stage, Verdict

app = typer.Typer()

# It has no default, so that a verdict cannot apply to work that was submitted after the reviewer looked.
Revision = Annotated[
    int, typer.Option(min=0, max=MAX_INT, metavar="N", help="The revision that you judged. `card show` gives it.")
]
Notes = Annotated[str | None, typer.Option(metavar="TEXT", help="Your findings. - reads standard input.")]


@app.command()
def plan(
    card: CardId,
    criteria: Annotated[str, typer.Option(metavar="TEXT", help="What reviewers check. - reads standard input.")],
    assignee: Annotated[str, agent_option("Its worker.")],
    scope: Annotated[
        list[str] | None, typer.Option(metavar="GLOB", help="Paths that it may change. Repeat it.")
    ] = None,
    risk: Annotated[Risk | None, one_of(("low", "med", "high", "critical"), "Its tier")] = None,
    budget_tokens: Annotated[int | None, typer.Option(min=1, metavar="N", help="The most that it may use.")] = None,
    deadline: Annotated[str | None, typer.Option(metavar="LENGTH", help="From its first claim: 90m, 2d.")] = None,
    eval_threshold: Annotated[
        float | None, typer.Option(metavar="SCORE", callback=finite, help="The eval score that it needs.")
    ] = None,
    as_json: AsJson = False,
    data: DataDir = None,
) -> None:
    """Gated: take a card out of the backlog, and start its worker."""

    length = None if deadline is None else read_length(deadline)
    if deadline is not None and length is None:
        raise typer.BadParameter(f"{deadline!r} is not a length of time, such as 90m or 2d.", param_hint="--deadline")
    with connect(data, as_json) as client:
        result = client.gates.plan(
            card_id_of(client, card),
            text_of(criteria),
            assignee,
            scope=scope or None,
            risk=risk,
            budget_tokens=budget_tokens,
            deadline_seconds=None if length is None else round(length.total_seconds()),
            eval_threshold=eval_threshold,
        )
        report_change(result, as_json)


@app.command()
def submit(
    card: CardId,
    artifact: Annotated[str, typer.Option(metavar="TEXT", help="What to review, such as a branch.")],
    confidence: Annotated[float, typer.Option(metavar="SCORE", callback=finite, help="From 0 to 1.")],
    paths: Annotated[
        list[str] | None, typer.Option("--path", metavar="PATH", help="A changed file. Repeat it.")
    ] = None,
    as_json: AsJson = False,
    data: DataDir = None,
) -> None:
    """Gated: hand the work in for review."""
    with connect(data, as_json) as client:
        report_change(
            client.gates.submit(card_id_of(client, card), text_of(artifact), paths or [], confidence), as_json
        )


@app.command()
def review(
    card: CardId,
    verdict: Annotated[Verdict, one_of_argument(("pass", "fail", "block"), "Your verdict")],
    revision: Revision,
    notes: Notes = None,
    as_json: AsJson = False,
    data: DataDir = None,
) -> None:
    """Gated: give a verdict, as a reviewer's session."""
    with connect(data, as_json) as client:
        report_change(
            client.gates.review(card_id_of(client, card), revision, verdict, notes and text_of(notes)), as_json
        )


@app.command()
def check(
    card: CardId,
    revision: Revision,
    tests: Annotated[str | None, one_of(("pass", "fail"), "What the tests did")] = None,
    eval_score: Annotated[
        float | None, typer.Option(metavar="SCORE", callback=finite, help="What the eval gave.")
    ] = None,
    notes: Notes = None,
    as_json: AsJson = False,
    data: DataDir = None,
) -> None:
    """Gated: record the result of tests or of an eval."""
    passed = None if tests is None else tests == "PASS"
    with connect(data, as_json) as client:
        result = client.gates.check(
            card_id_of(client, card),
            revision,
            tests_passed=passed,
            eval_score=eval_score,
            notes=notes and text_of(notes),
        )
        report_change(result, as_json)


@app.command()
def force(
    card: CardId,
    stage: Annotated[Stage, one_of_argument(STAGES, "Where to")],
    reason: Annotated[str, typer.Option(metavar="TEXT", help="Why. The history keeps it.")],
    as_json: AsJson = False,
    data: DataDir = None,
) -> None:
    """Gated: move a card past its gates, on the record."""
    with connect(data, as_json) as client:
        report_change(client.gates.force(card_id_of(client, card), stage, text_of(reason)), as_json)
