"""What a request may cost. The documents are made from the schema, so a new list is tested without being named."""

import asyncio
import inspect
import pkgutil
import re
from importlib import import_module
from pathlib import Path

import pytest
from graphql import (
    GraphQLObjectType,
    OperationDefinitionNode,
    build_schema,
    get_introspection_query,
    get_named_type,
    get_nullable_type,
    is_abstract_type,
    is_leaf_type,
    is_list_type,
    is_required_argument,
    parse,
    parse_value,
    print_ast,
    separate_operations,
    type_from_ast,
    value_from_ast_untyped,
)

import wakeboard
from tests.support.calls import hire, new_card
from tests.support.waiting import eventually
from wakeboard.client import AsyncClient
from wakeboard.client.link import Link
from wakeboard.models.access.authentication import authenticate
from wakeboard.models.storage import reader
from wakeboard.models.storage.rows import Row
from wakeboard.schema import boards
from wakeboard.schema.context import Context
from wakeboard.schema.execution import Engine, Limits, Rejected
from wakeboard.schema.execution.hints import Hints
from wakeboard.schema.execution.plan import INLINE_ENTRIES_A_ROW
from wakeboard.schema.root import schema

TYPES = build_schema(str(schema))
ROOT = Path(__file__).parents[2]


def routes():
    """For each object type, the fields that lead to it from a root, by the shortest way."""
    found = {root: [] for root in (TYPES.query_type, TYPES.mutation_type, TYPES.subscription_type)}
    queue = list(found)
    for parent in queue:
        for name, field in parent.fields.items():
            named = get_named_type(field.type)
            for child in TYPES.get_possible_types(named) if is_abstract_type(named) else [named]:
                if isinstance(child, GraphQLObjectType) and child not in found:
                    found[child] = [*found[parent], (parent, name)]
                    queue.append(child)
    return found


def example(type_):
    type_ = get_nullable_type(type_)
    if is_list_type(type_):
        return "[]"
    if hasattr(type_, "fields"):
        required = (f"{name}: {example(each.type)}" for name, each in type_.fields.items() if str(each.type)[-1] == "!")
        return "{" + " ".join(required) + "}"
    if hasattr(type_, "values"):
        return next(iter(type_.values))
    scalars = {"Int": "1", "BigInt": "1", "Float": "1", "Boolean": "true", "DateTime": '"2026-01-01T00:00:00Z"'}
    return scalars.get(type_.name, '"x"')


def selecting(route, copies):
    """A document that follows the route with pages of 7, and selects its last field so many times."""
    text = "__typename"
    for depth, (parent, name) in enumerate(reversed(route)):
        field = parent.fields[name]
        given = [f"{key}: {example(each.type)}" for key, each in field.args.items() if is_required_argument(each)]
        given += ["first: 7"] * ("first" in field.args)
        call = name + (f"({' '.join(given)})" if given else "")
        call += "" if is_leaf_type(get_named_type(field.type)) else f" {{ {text} }}"
        call = call if depth else " ".join(f"a{n}: {call}" for n in range(copies))
        text = f"... on {parent.name} {{ {call} }}"
    return f"{route[0][0].name.lower()} {{ {text} }}"


def cost(document):
    with pytest.raises(Rejected, match="rows") as refusal:
        Engine(schema, Limits(rows=-1)).prepare(document, None, {})
    return int(re.search(r"may hold (\d+) rows", str(refusal.value))[1])


LISTS = {
    f"{parent.name}.{name}": [*route, (parent, name)]
    for parent, route in routes().items()
    for name, field in parent.fields.items()
    if is_list_type(get_nullable_type(field.type))
}


@pytest.mark.parametrize("route", LISTS.values(), ids=LISTS)
def test_every_list_counts_before_anything_runs(route):
    parent, name = route[-1]
    field = parent.fields[name]
    if "first" in field.args or parent.name.endswith("Connection"):
        entries = 7
    elif is_leaf_type(get_named_type(field.type)):
        entries = 1
    else:
        declared = schema.get_field_for_type(name, parent.name)
        entries = declared.metadata[Hints].most
        assert entries, f"Give {parent.name}.{name} a `first` argument, or declare its longest with `most=`."
        entries /= INLINE_ENTRIES_A_ROW if declared.is_basic_field else 1
    if parent is TYPES.subscription_type:  # It may have only one field.
        assert cost(selecting(route, 1)) >= entries
    else:
        assert cost(selecting(route, 2)) - cost(selecting(route, 1)) >= entries


async def test_lists_inside_lists_multiply(org):
    assert cost("{ viewer { session { tree { tree { id } } } } }") == 200 + 200 * 200
    refused = (await org.post("{ viewer { session { tree { tree { tree { tree { id } } } } } } }")).json()
    assert (refused["errors"][0]["extensions"]["code"], "data" in refused) == ("LIMIT_EXCEEDED", False)


def test_a_hundred_cards_with_their_histories_fit():
    assert cost("{ board { cards(first: 100) { nodes { history { nodes { changes { field } } } } } } }") < Limits().rows


async def test_introspection_is_served_but_cannot_be_multiplied(org):
    await org.gql(get_introspection_query())
    outer = " ".join(f"a{n}: types {{ ...T }}" for n in range(10))
    inner = " ".join(f"b{n}: fields {{ name }}" for n in range(40))
    refused = (await org.post(f"{{ __schema {{ {outer} }} }} fragment T on __Type {{ {inner} }}")).json()
    assert "at most 100000 rows" in refused["errors"][0]["message"]


def test_the_dashboards_documents_fit_with_the_largest_pages():
    tree = parse("".join(path.read_text() for path in (ROOT / "frontend-contract/operations").glob("*.graphql")))
    operations = separate_operations(tree)
    assert len(operations) > 20
    assert [name for name, document in operations.items() if not fits_with_the_largest_pages(document)] == []


def fits_with_the_largest_pages(document):
    [operation] = (each for each in document.definitions if isinstance(each, OperationDefinitionNode))
    variables = {}
    for each in operation.variable_definitions or ():
        type_ = type_from_ast(TYPES, each.type)
        if str(type_)[-1] == "!":
            variables[each.variable.name.value] = value_from_ast_untyped(parse_value(example(type_)))
    return Engine(schema, Limits()).prepare(print_ast(document), None, variables).plan.most_rows <= Limits().rows


class Sent(Exception):
    pass


async def test_the_clients_lists_and_the_clis_own_documents_fit_with_the_largest_pages(monkeypatch):
    """The client's lists are its methods that yield. Each is called as far as its first request, which is not sent."""

    def send(link, document, *arguments, **options):
        raise Sent(document)

    monkeypatch.setattr(Link, "execute", send)
    monkeypatch.setattr(Link, "subscribe", send)
    documents = []
    async with AsyncClient("http://wakeboard.invalid", "unused") as client:
        for part in vars(client).values():
            for name, method in inspect.getmembers(part, inspect.ismethod):
                signature = inspect.signature(method)
                if not isinstance(part, Link) and name[0] != "_" and "Generator" in str(signature.return_annotation):
                    needed = {key: "x" for key, each in signature.parameters.items() if each.default is each.empty}
                    with pytest.raises(Sent) as sent:
                        await anext(method(**needed))
                    documents.append(str(sent.value))
    assert len(documents) > 15
    for found in pkgutil.walk_packages(wakeboard.__path__, "wakeboard."):
        if found.name.split(".")[1] in ("client", "cli", "transfer"):
            texts = (value for value in vars(import_module(found.name)).values() if isinstance(value, str))
            documents += [text for text in texts if re.match(r"\s*(query|subscription)\s*[({]", text)]
    assert [document for document in documents if not fits_with_the_largest_pages(parse(document))] == []


async def test_equal_look_ups_in_one_request_run_once(org, store, monkeypatch):
    await hire(org)
    await asyncio.gather(*(new_card(org) for _ in range(5)))
    periods, board_stats = [], boards.board_stats

    async def counted(store, board, *, since, until):
        periods.append(since)
        return await board_stats(store, board, since=since, until=until)

    monkeypatch.setattr(boards, "board_stats", counted)
    engine, context = Engine(schema, Limits()), Context(store, await authenticate(store, org.token))

    async def run(document):
        periods.clear()
        return (await engine.execute(engine.prepare(document, None, {}), context)).count(b'"created":5'), len(periods)

    assert await run("{ board { cards { nodes { board { stats { created } } } } } }") == (5, 1)
    assert await run("{ a: board { stats { created } } b: board { x: stats { created completed } } }") == (2, 1)
    assert await run('{ board { stats { created } a: stats(until: "2020-01-01T00:00:00Z") { created } } }') == (1, 2)


async def test_each_mutation_of_a_request_reads_afresh(org):
    await hire(org)
    create = """createCard(input: {title: "A card"}) {
        ... on CardCreated { card { board { stats { created } } } } }"""
    data = await org.gql(f"mutation {{ a: {create} b: {create} }}")
    assert [data[key]["card"]["board"]["stats"]["created"] for key in "ab"] == [1, 2]


class One(Row, frozen=True):
    n: int


async def test_neither_a_caller_nor_an_organization_nor_all_readers_take_the_whole_pool(org, store):
    release, inside = asyncio.Event(), []

    async def hold(select):
        inside.append(reader.reading_for.get())
        await release.wait()

    async def flood(token=None, ids=None):
        await authenticate(store, token) if token else reader.reading_for.set(ids)
        await asyncio.gather(*(store.read.on_indexes(hold) for _ in range(30)))

    async def read_as(*ids):
        reader.reading_for.set(ids or None)
        return await store.read.select(One, "SELECT 1 AS n")

    floods = []
    try:
        for flooder, held, bystander in [
            ({"token": org.token}, reader.CONNECTIONS_A_CALLER, (org.id, "key_2")),
            ({"ids": (org.id, "key_2")}, reader.CONNECTIONS_AN_ORGANIZATION, ("org_2", "key_3")),
            ({"ids": ("org_2", "key_3")}, reader.CONNECTIONS_FOR_CALLERS, ()),
        ]:
            floods.append(asyncio.create_task(flood(**flooder)))
            await eventually(lambda held=held: len(inside) >= held)
            assert await asyncio.wait_for(asyncio.create_task(read_as(*bystander)), 30) == [One(1)]
            assert len(inside) == held
    finally:
        release.set()
        await asyncio.gather(*floods)
