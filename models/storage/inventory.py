"""What in a database is ours. It may hold other programs' tables and functions too."""

import pkgutil
import re
from functools import cache
from importlib import import_module
from typing import Any

from tortoise.migrations.operations import CreateModel, RunSQL

from wakeboard.models import migrations

MIGRATIONS_TABLE = "tortoise_migrations"


def migration_names() -> list[str]:
    return [module.name for module in pkgutil.iter_modules(migrations.__path__)]


@cache
def own_tables() -> frozenset[str]:
    """Every table that any migration makes, so that this also serves a database of an earlier version."""
    declared = {(step.options or {})["table"] for step in _operations() if isinstance(step, CreateModel)}
    return frozenset({MIGRATIONS_TABLE, *declared, *_created_in_sql("TABLE")})


@cache
def own_functions() -> frozenset[str]:
    return frozenset(_created_in_sql("FUNCTION"))


def _created_in_sql(kind: str) -> list[str]:
    sql = "\n".join(str(step.sql) for step in _operations() if isinstance(step, RunSQL))
    return re.findall(rf"CREATE (?:OR REPLACE )?{kind} (\w+)", sql)


def _operations() -> list[Any]:
    modules = [import_module(f"{migrations.__name__}.{name}") for name in migration_names()]
    return [operation for module in modules for operation in module.Migration.operations]
