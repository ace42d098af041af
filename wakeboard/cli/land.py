"""`wakeboard land`. The worker does the landing; these commands show its queues and reset a branch."""

import asyncio
import os
from pathlib import Path
from typing import Annotated

import typer

from wakeboard.cli.card_names import CardNames, card_names
from wakeboard.cli.options import AsJson, DataDir, Yes, confirm
from wakeboard.cli.output import Styled, bold, dim, print_json, print_section, print_table, remark, say
from wakeboard.cli.server import connect
from wakeboard.cli.views.formatting import state
from wakeboard.client.landing import QueueWithCards
from wakeboard.client.text import one_line
from wakeboard.data_folders import data_folder
from wakeboard.errors import UserError
from wakeboard.team import Team, load_team
from wakeboard.worker.guardian import Guardian
from wakeboard.worker.landing.branch import LandBranch, Reset
from wakeboard.worker.landing.holds import Held
from wakeboard.worker.sandbox import Sandboxes
from wakeboard.worker.worktrees import Repositories, check_repositories

app = typer.Typer(name="land", help="See what waits to land, and reset a landing branch.", no_args_is_help=True)


@app.command()
def status(as_json: AsJson = False, data: DataDir = None) -> None:
    """Show each landing queue: its cards, and why it is held."""
    with connect(data, as_json) as client:
        queues = [queue for each in client.landing.all() if (queue := client.landing.get(each.name))]
        if as_json:
            return print_json(queues)
        outputs = {queue.name: client.landing.hold_output(queue.name) for queue in queues if queue.held}
        waiting = [card.id for queue in queues for card in queue.cards]
        names = card_names(client, [*waiting, *(queue.mending_card_id for queue in queues)])
    if not queues:
        remark("No card has had a branch to land on. Set `land` under [[repositories]] in the team file.")
    for queue in queues:
        _print_queue(queue, names)
        print_section("What the check printed", outputs.get(queue.name))
    return None


@app.command()
def reset(
    team_file: Annotated[Path, typer.Argument(help="The team file.")] = Path("team.toml"),
    repository: Annotated[
        Path | None, typer.Option(metavar="PATH", help="Its `path`, if several repositories have a `land`.")
    ] = None,
    yes: Yes = False,
    data: DataDir = None,
) -> None:
    """Start the landing branch again from the base. Its old tip is kept under another name."""
    team = load_team(team_file)
    check_repositories(team)
    specs = [spec for spec in team.repositories if spec.land and (repository or spec.path).resolve() == spec.path]
    if not specs:
        raise UserError(f"{team_file} has no repository{f' at {repository}' if repository else ''} with a `land`.")
    if len(specs) > 1:
        raise UserError("Several repositories have a `land`. Choose one with --repository.")
    (spec,) = specs
    confirm(f"Start {spec.land} again from the base? Landed work that the base lacks will no longer be on it.", yes)
    done = asyncio.run(_reset(team, spec.path, data_folder(data, team_file)))
    if done is None:
        say(f"{spec.land} holds nothing that the base lacks, so it stays as it is.")
    else:
        say(f"{spec.land} starts again from the base. Its old tip, {done.old[:10]}, is kept as {done.kept_as}.")


async def _reset(team: Team, path: Path, data_dir: Path) -> Reset | None:
    guardian = Guardian()
    try:
        repositories = Repositories(data_dir, guardian)
        repositories.adopt(team, Sandboxes(team, data_dir), os.environ)
        return await LandBranch(repositories.at(path)).reset()
    except Held as held:
        raise UserError(held.message) from None
    finally:
        guardian.close()


def _print_queue(queue: QueueWithCards, names: CardNames) -> None:
    is_stalled = not queue.claimed and any(card.change.state == "QUEUED" for card in queue.cards)
    about = Styled("No worker runs it.", "yellow") if is_stalled else dim("" if queue.cards else "Nothing waits.")
    say([bold(one_line(queue.name)), "  ", about])
    if queue.held:
        say(Styled(f"Held. {one_line(queue.held.message)}", "red"))
    if queue.mending_card_id:
        say(f"The card that is to mend it: {names[queue.mending_card_id]}")
    print_table([names[card.id], state(card.change.state), one_line(card.title)] for card in queue.cards)
