"""`wakeboard team`."""

from typing import Annotated, Any

import typer

from wakeboard.cli.options import AgentName, AsJson, DataDir, Yes, agent_option, confirm, finite, listed, one_of
from wakeboard.cli.output import Cell, Styled, bold, print_fields, print_json, print_list, print_section, report, say
from wakeboard.cli.server import connect, find_agent, unless_refused
from wakeboard.cli.views.formatting import count, dollars, spend
from wakeboard.client import UNSET, Agent, Budget
from wakeboard.client.text import one_line
from wakeboard.client.types import AgentActivity
from wakeboard.errors import UserError

app = typer.Typer(name="team", help="List, add, change and remove agents.", no_args_is_help=True)

Description = Annotated[str | None, typer.Option(metavar="TEXT", help="What other agents are told of it.")]
Ceo = Annotated[bool | None, typer.Option("--ceo/--no-ceo", help="Whether it owns the company board.")]
OwnsBoard = Annotated[bool | None, typer.Option("--board/--no-board", help="Whether it seats its roster at its own.")]
Roster = Annotated[list[str] | None, agent_option("Whom it may delegate to. Repeat it, or use commas.")]
Usd = Annotated[
    float | None, typer.Option(min=0, max=1e9, callback=finite, metavar="USD", help="The most it may spend a period.")
]
Tokens = Annotated[int | None, typer.Option(min=0, max=2**53 - 1, metavar="N", help="The most it may use a period.")]
Retries = Annotated[int | None, typer.Option(min=0, max=100, metavar="N", help="Restarts of an interrupted card.")]
Period = Annotated[str | None, one_of(("day", "week", "month"), "The budget's UTC period")]


@app.command("list")
def list_agents(as_json: AsJson = False, data: DataDir = None) -> None:
    """List the agents, with what they have spent this period."""

    def row(agent: AgentActivity) -> list[Cell]:
        doing = Styled("busy", "yellow") if agent.busy else Styled("idle", "dim")
        doing = Styled("cooling down", "yellow") if agent.cooldown else doing
        return [one_line(agent.name), _role(agent) or "-", doing, spend(agent.spent) or "-", _budget_of(agent) or "-"]

    with connect(data, as_json) as client:
        headings = ["NAME", "ROLE", "NOW", "SPENT", "BUDGET"]
        print_list(client.team.activity(), as_json, headings, row, "No agents. `wakeboard init` starts a team file.")


@app.command()
def show(name: AgentName, as_json: AsJson = False, data: DataDir = None) -> None:
    """Show an agent."""

    with connect(data, as_json) as client:
        agent = find_agent(client, name)
    if as_json:
        print_json(agent)
        return
    say(bold(one_line(agent.name)))
    print_fields(
        [
            ("id", agent.id),
            ("role", _role(agent)),
            ("roster", ", ".join(agent.roster)),
            ("tools", "all" if agent.tools is None else ", ".join(agent.tools) or "none"),
            ("budget", _budget_of(agent) or "none"),
            ("spent", spend(agent.spent)),
            ("retries", str(agent.retries)),
            ("cooldown", _cooldown_of(agent)),
        ]
    )
    print_section("Description", agent.description)


@app.command()
def add(
    name: Annotated[str, typer.Argument(help="The agent's name.")],
    description: Description = None,
    ceo: Ceo = None,
    board: OwnsBoard = None,
    roster: Roster = None,
    budget_usd: Usd = None,
    budget_tokens: Tokens = None,
    period: Period = None,
    retries: Retries = None,
    as_json: AsJson = False,
    data: DataDir = None,
) -> None:
    """Add an agent. A worker or a gateway has to run it."""
    budget = _budget(None, budget_usd, budget_tokens, period)
    with connect(data, as_json) as client:
        result = client.team.create(
            name, description=description, ceo=ceo, board=board, roster=listed(roster), budget=budget, retries=retries
        )
        agent = unless_refused(result)
    report(agent, as_json, f"Added {agent.name} as {agent.id}.")


@app.command()
def edit(
    name: AgentName,
    description: Description = None,
    ceo: Ceo = None,
    board: OwnsBoard = None,
    roster: Roster = None,
    budget_usd: Usd = None,
    budget_tokens: Tokens = None,
    period: Period = None,
    retries: Retries = None,
    no_budget: Annotated[bool, typer.Option("--no-budget", help="Remove its budget.")] = False,
    as_json: AsJson = False,
    data: DataDir = None,
) -> None:
    """Change an agent, until its team file is next applied."""

    budgeting = (budget_usd, budget_tokens, period) != (None, None, None)
    if budgeting and no_budget:
        raise typer.BadParameter("Give a budget or --no-budget, not both.")
    if not (budgeting or no_budget or roster) and (description, ceo, board, retries) == (None,) * 4:
        raise UserError("Name something to change, such as --budget-usd. --help lists the fields.")
    with connect(data, as_json) as client:
        agent = find_agent(client, name)
        budget = _budget(agent.budget, budget_usd, budget_tokens, period) or (None if no_budget else UNSET)
        result = client.team.update(
            agent.name,
            description=description,
            ceo=ceo,
            board=board,
            roster=listed(roster),
            budget=budget,
            retries=retries,
        )
        report(unless_refused(result), as_json, f"Changed {agent.name}.")


@app.command()
def resume(name: AgentName, as_json: AsJson = False, data: DataDir = None) -> None:
    """End an agent's cooldown now, once its login or limit is mended."""
    with connect(data, as_json) as client:
        agent = find_agent(client, name)
        said = f"Resumed {agent.name}." if agent.cooldown else f"{agent.name} was not cooling down."
        report(unless_refused(client.team.resume(agent.name)), as_json, said)


@app.command()
def remove(name: AgentName, yes: Yes = False, as_json: AsJson = False, data: DataDir = None) -> None:
    """Remove an agent. Its board and history stay."""
    with connect(data, as_json) as client:
        agent = find_agent(client, name)
        confirm(f"Remove {agent.name!r}, cancel its runs and schedules, and unassign its cards?", yes)
        report(unless_refused(client.team.delete(agent.name)), as_json, f"Removed {agent.name}.")


def _budget(present: Budget | None, usd: float | None, tokens: int | None, period: Any) -> Budget | None:
    """The present budget with these parts changed, so that raising one cap does not drop the other."""

    if (usd, tokens, period) == (None, None, None):
        return None
    present = present or Budget()
    micro_usd = present.micro_usd if usd is None else round(usd * 1e6)
    tokens = present.tokens if tokens is None else tokens
    if micro_usd is None and tokens is None:
        raise typer.BadParameter("A period needs --budget-usd or --budget-tokens.")
    return Budget(tokens, micro_usd, period or present.period)


def _cooldown_of(agent: AgentActivity) -> str:
    cooldown = agent.cooldown
    return f"{cooldown.reason}, until {cooldown.until.astimezone():%Y-%m-%d %H:%M:%S %Z}" if cooldown else ""


def _role(agent: Agent) -> str:
    return "CEO" if agent.ceo else "board owner" if agent.board else ""


def _budget_of(agent: Agent) -> str:

    if (budget := agent.budget) is None:
        return ""
    caps = [] if budget.micro_usd is None else [dollars(budget.micro_usd)]
    caps += [] if budget.tokens is None else [count(budget.tokens, "token")]
    return f"{', '.join(caps)} a {budget.period.lower()}"
