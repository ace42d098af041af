"""What we use of Tortoise beyond its documentation. tests/models/test_tortoise_internals.py fails if it moves."""

from typing import Any

from tortoise import BaseDBAsyncClient, Model
from tortoise.backends.asyncpg.client import AsyncpgDBClient
from tortoise.context import TortoiseContext, get_current_context
from tortoise.migrations.executor import MigrationExecutor
from tortoise.migrations.schema_editor.asyncpg import AsyncpgSchemaEditor
from tortoise.queryset import AwaitableQuery

# A subclass supplies its own pool through `create_pool`, and finds its credentials in `extra`.
PostgresClient = AsyncpgDBClient


async def init_globally(config: dict[str, Any]) -> None:
    """Building a queryset needs a context, and a request's task does not inherit the one that its server opened."""
    if get_current_context() is None:
        with TortoiseContext() as context:
            await context.init(config=config, _enable_global_fallback=True)


def sql_of(queryset: AwaitableQuery[Any]) -> tuple[str, list[Any]]:
    """The statement and its parameters. The public `sql()` gives only the statement."""
    queryset._make_query()
    return queryset.query.get_parameterized_sql()


class _SchemaEditor(AsyncpgSchemaEditor):
    def _get_fk_field_definition(self, model: type[Model], key_field_name: str) -> str:
        """Tortoise's migrations ignore `db_constraint=False`. And an import needs to defer its checks."""
        definition = super()._get_fk_field_definition(model, key_field_name)
        relation: Any = model._meta.fields_map[key_field_name].reference
        return f"{definition} DEFERRABLE" if relation.db_constraint else definition.partition(" REFERENCES ")[0]


class _Executor(MigrationExecutor):
    def _schema_editor(self, atomic: bool = True, collect_sql: bool = False) -> _SchemaEditor:
        return _SchemaEditor(self.connection, atomic=atomic, collect_sql=collect_sql)


async def migrate_in(transaction: BaseDBAsyncClient, apps: dict[str, Any]) -> None:
    """The public `migrate` opens connections of its own, so it cannot run under a lock that we hold."""
    executor = _Executor(transaction, apps)
    # Tortoise reads its own table before making it, and that error would end the transaction.
    await executor.recorder.ensure_schema(_SchemaEditor(transaction, atomic=False))
    await executor.migrate()
