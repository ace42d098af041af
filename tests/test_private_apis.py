"""Each library's private API is used in one module. These tests fail when it spreads, or when the library moves it."""

import ast
import asyncio
import inspect
from pathlib import Path
from types import SimpleNamespace

import pytest
import uvicorn
from graphql import GraphQLResolveInfo, build_schema, get_variable_values, parse, validate
from uvicorn.server import ServerState

from tests.schema.execution import toy
from wakeboard.schema.execution import graphql_internals, strawberry_internals
from wakeboard.server import protocol
from wakeboard.server.connections import Connections

ROOT = Path(__file__).parents[1]
# For each library: the modules that its documentation teaches, and our one module that may import its others.
LIBRARIES = {
    "strawberry": (
        {"exceptions", "extensions", "permission", "scalars", "schema.config", "tools"},
        "schema/execution/strawberry_internals.py",
    ),
    "graphql": ({"pyutils"}, "schema/execution/graphql_internals.py"),
    "uvicorn": (set(), "wakeboard/server/protocol.py"),
    "websockets": ({"asyncio.client", "sync.client", "exceptions", "typing"}, None),
    "mcp": (
        {"server.context", "server.lowlevel", "server.streamable_http_manager", "server.transport_security"}
        | {"client.streamable_http", "server.stdio"},
        None,
    ),
    "typer": ({"core"}, "wakeboard/cli/typer_internals.py"),
    "asyncpg": ({"pool"}, None),
    "redis": ({"asyncio", "asyncio.client", "exceptions"}, None),
}
STRAWBERRY_ATTRIBUTES = {"_schema", "_raw_info", "_field", "schema_converter", "base_resolver"}


def test_no_other_module_uses_a_private_api():
    found = []
    paths = {
        path.resolve()
        for folder in ("models", "schema", "clock", "wakeboard")
        for path in (ROOT / folder).rglob("*.py")
    }
    assert len(paths) > 200
    for path in paths:
        place = path.relative_to(ROOT.resolve()).as_posix()
        for node in ast.walk(ast.parse(path.read_text())):
            modules = []
            if isinstance(node, ast.Import):
                modules = [alias.name for alias in node.names]
            elif isinstance(node, ast.ImportFrom):
                modules = [node.module or ""]
            elif isinstance(node, ast.Attribute) and node.attr in STRAWBERRY_ATTRIBUTES:
                modules = [] if ast.unparse(node.value) == "self" else [f"strawberry.{node.attr}"]
            elif isinstance(node, ast.Constant) and str(node.value).startswith(("typer._", "mcp._")):
                modules = [node.value]  # A module that is looked up by its name.
            for module in modules:
                library, _, inside = module.partition(".")
                if inside and library in LIBRARIES:
                    public, home = LIBRARIES[library]
                    found += [(place, module)] * (inside not in public and place != home)
    assert found == []


def test_strawberry_declares_fields_and_schemas_as_we_read_them():
    card = strawberry_internals.graphql_schema(toy.schema).get_type("Card")
    title, parent, viewer = (
        strawberry_internals.strawberry_field(card.fields[name]) for name in ("title", "parent", "viewer")
    )
    assert (title.is_basic_field, title.python_name, title.extensions, viewer.is_async) == (True, "title", [], False)
    assert (parent.base_resolver.parent_parameter.name, viewer.base_resolver.info_parameter.name) == ("card", "info")
    assert strawberry_internals.strawberry_field(card.fields["related"].args["first"]).python_name == "first"
    assert not strawberry_internals.changes_execution(toy.schema)
    assert "graphiql" in strawberry_internals.get_graphql_ide_html("graphiql")


def test_strawberry_has_no_new_schema_option_that_our_executor_might_ignore():
    """Decide whether a new one belongs in `changes_execution`, and then add it here."""
    assert set(inspect.signature(type(toy.schema)).parameters) == {
        *("query", "mutation", "subscription", "types", "config", "scalar_overrides", "schema_directives"),
        *("directives", "extensions", "execution_context_class", "exception_handlers"),
    }


def test_graphql_core_takes_what_we_give_it_by_position():
    def names(function):
        return " ".join(inspect.signature(function).parameters)

    assert names(graphql_internals.collect_fields).startswith("schema fragments variable_values runtime_type operation")
    assert names(graphql_internals.collect_subfields).startswith(
        "schema fragments variable_values operation return_type"
    )
    assert " ".join(GraphQLResolveInfo._fields) == (
        "field_name field_nodes return_type parent_type path schema fragments root_value operation variable_values "
        "context is_awaitable abort_signal async_helpers"
    )


@pytest.mark.parametrize(
    "inputs",
    [{"a": 1}, {"a": 1, "b": None, "c": 2}, {"a": 1, "b": "x", "c": 2}, {"a": 1, "c": 2}, {"a": "x"}, {"c": 2}],
)
def test_our_variables_are_those_that_graphql_core_would_give(inputs):
    schema = build_schema("type Query { f(a: Int!, b: [String], c: Int): Int }")
    [operation] = parse("query($a: Int!, $b: [String], $c: Int = 3) { f(a: $a, b: $b, c: $c) }").definitions
    theirs = get_variable_values(schema, operation.variable_definitions, inputs)
    ours = graphql_internals.VariableCoercer(schema, operation).coerce(inputs)

    def comparable(values):
        if isinstance(values, list):
            return [error.message for error in values]
        return values.coerced, {name: (str(each.signature.type), each.value) for name, each in values.sources.items()}

    assert comparable(ours) == comparable(theirs)


def test_graphql_core_obeys_our_budget_for_comparing_fields():
    schema = build_schema("type Query { a: Int }")
    assert [bool(validate(schema, parse("{" + " a" * count + "}"))) for count in (100, 400)] == [False, True]


@pytest.fixture
async def uvicorn_options():
    config = uvicorn.Config(lambda scope, receive, send: None, log_config=None)
    return {"config": config, "server_state": ServerState(), "app_state": {}, "_loop": asyncio.get_running_loop()}


@pytest.mark.parametrize("ours", [protocol.LimitedProtocol, protocol._WebSocketProtocol])
def test_uvicorn_has_each_method_that_we_override(ours):
    theirs = ours.__bases__[-1]
    overridden = {name for base in (ours, protocol._Tracked) for name in vars(base) if not name.startswith("_")}
    assert overridden and overridden <= set(vars(theirs))


async def test_uvicorn_and_websockets_have_the_attributes_that_we_use(uvicorn_options):
    http = protocol.LimitedProtocol(Connections(10), **uvicorn_options)
    assert {"app", "app_state", "connections", "cycle", "loop", "pipeline", "ws_protocol_class"} <= set(vars(http))
    parser = protocol._WebSocketProtocol(Connections(10), SimpleNamespace(), **uvicorn_options).conn
    parser.receive_data(b"GET")
    assert (bytes(parser.reader.buffer), parser.current_size) == (b"GET", None)
