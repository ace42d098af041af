"""The items of Needs you, each with the commands that resolve it."""

from shlex import quote

from wakeboard.cli.card_names import CardNames
from wakeboard.cli.output import Cell, Styled, bold, dim, print_section, say
from wakeboard.cli.times import ago
from wakeboard.cli.views.formatting import word
from wakeboard.client.needs_you import Need, NeedsYou
from wakeboard.client.text import one_line

_COMMANDS = {
    "REPLY": "wakeboard card reply {card} TEXT",
    "RETRY": "wakeboard card assign {card} {agent}",
    "RELEASE": "wakeboard card move {card} {column}",
    "ASSIGN": "wakeboard card assign {card} AGENT",
    "PLAN": "wakeboard card plan {card} --assignee AGENT --criteria TEXT",
    "REPLAN": "wakeboard card force {card} backlog --reason TEXT",
    "REVIEW_AGAIN": "wakeboard card force {card} in-review --reason TEXT",
    "SET_REVIEWERS": "Name other `reviewers` in the team file's gates, then: wakeboard apply TEAM_FILE",
    "RECORD_CHECK": "wakeboard card check {card} --revision {revision} {finding}",
    "APPROVE": "wakeboard card approve {card} --revision {revision}",
    "APPROVE_CHANGE": "wakeboard card approve {card} --head {head}",
    "RAISE_BUDGET": "wakeboard team edit {agent} --budget-usd AMOUNT  # or --budget-tokens N",
    "RESUME_AGENT": "wakeboard team resume {agent}",
    "RESUME_BOARD": "wakeboard board resume {board}",
    "CANCEL": "wakeboard card cancel {card} --reason TEXT",
    "START_WORKER": "wakeboard worker TEAM_FILE",
}


def print_needs(needs: NeedsYou, names: CardNames) -> None:
    for need in needs.items:
        age = [dim(f"  {ago(need.since)}")] if need.since else []
        # An item about an agent or a board may point at a card too, without being about it.
        name = f"{names[need.card_id]} " if need.card_id and need.card and need.card.title == need.title else ""
        heading: Cell = [Styled(word(need.kind), "yellow"), "  ", bold(name + one_line(need.title)), *age]
        print_section(heading, _details(need, names))
    if (rest := needs.count - len(needs.items)) or needs.has_more:
        say("")
        say(f"{rest} more are not shown." if rest else "More follow as you resolve these.")


def _details(need: Need, names: CardNames) -> str:
    question = need.card and need.card.question
    options = [f"- {one_line(option)}" for option in question.options] if question else []
    run = [f"Its run: wakeboard session show {need.session_id}"] if need.session_id else []
    # No line begins with an agent's text, which could pass for one of the commands below it.
    return "\n".join(
        [f"{'It asks' if question else 'Why'}: {one_line(need.message)}", *options, *run, *commands_for(need, names)]
    )


def commands_for(need: Need, names: CardNames) -> list[str]:
    gate = need.card and need.card.gate
    values = {
        "card": need.card_id and quote(names[need.card_id]),
        "board": need.board_id,
        "agent": quote(need.agent or ""),
        "column": "blocked" if need.card and need.card.blocked_by else "todo",
        "revision": gate and gate.revision,
        "head": need.card and need.card.change and need.card.change.head,
        "finding": "--eval-score SCORE" if gate and gate.eval_threshold is not None else "--tests pass",
    }
    offered = [action for action in need.actions if action in _COMMANDS]
    return [f"{word(action).capitalize()}: {_COMMANDS[action].format(**values)}" for action in offered]
