"""Subcommands whose modules are imported only when they are run or completed."""

from collections.abc import Mapping
from importlib import import_module
from typing import Any

import typer
from typer.core import TyperCommand, TyperGroup


def lazy_group(commands: Mapping[str, tuple[str, str]]) -> type[TyperGroup]:
    """A `cls` for `typer.Typer`. `commands` maps each name to its module in this package and its line in `--help`."""

    class LazyGroup(TyperGroup):
        def __init__(self, **options: Any) -> None:
            super().__init__(**options)
            # Placeholders are enough to list the commands, complete their names and suggest one for a typo.
            for name, (_, summary) in commands.items():
                self.add_command(TyperCommand(name, help=summary))

        def resolve_command(self, ctx: Any, args: list[str]) -> Any:
            if args[0] in commands:
                parent = typer.Typer(rich_markup_mode=None)
                parent.add_typer(import_module(f"{__package__}.{commands[args[0]][0]}").app)
                self.add_command(typer.main.get_group(parent).commands[args[0]])
            return super().resolve_command(ctx, args)

    return LazyGroup
