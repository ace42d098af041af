"""Extensions, permission classes, directives and `info`, written as Strawberry's documentation teaches."""

import json
from collections.abc import AsyncGenerator
from types import SimpleNamespace

import pytest
import strawberry
from graphql import DirectiveLocation, GraphQLError
from strawberry.directive import DirectiveValue
from strawberry.extensions import FieldExtension, MaskErrors, QueryDepthLimiter, SchemaExtension
from strawberry.permission import BasePermission

from tests.schema.execution.toy import VERSIONED, BoardRow, EventRow
from wakeboard.models.errors import Forbidden
from wakeboard.schema.execution import Batches, Engine, Limits, Rejected


class IsAnn(BasePermission):
    message = "Only for Ann."

    def has_permission(self, source, info, **kwargs):
        return info.context.caller.id == "ann"


class IsAnnWithCode(IsAnn):
    error_extensions = {"code": "NOT_ANN"}  # noqa: RUF012

    async def has_permission(self, source, info, **kwargs):
        return info.context.caller.id == "ann"


class ShowPath(FieldExtension):
    def resolve(self, next_, source, info, **kwargs):
        return f"{next_(source, info, **kwargs)} at {info.path.as_list()}"


@strawberry.type
class Item:
    name: str = strawberry.field(default="item", metadata=VERSIONED)
    secret: str | None = strawberry.field(default="secret", permission_classes=[IsAnn], metadata=VERSIONED)
    extended: str = strawberry.field(default="extended", extensions=[ShowPath()])

    @strawberry.field
    async def where(self, info: strawberry.Info) -> str:
        seen = info.path, info.field_name, info.variable_values, info.input_extensions, info.selected_fields
        return repr(seen)

    @strawberry.field
    def parts(self) -> list["Item | None"]:
        return [None, Item(), Item()]


@strawberry.type
class Board:
    @strawberry.field(metadata=VERSIONED)
    def item(self) -> Item:
        return Item()


@strawberry.type
class Query:
    @strawberry.field
    def board(self) -> Board:
        return BoardRow("b1", 1)

    @strawberry.field(permission_classes=[IsAnnWithCode])
    async def coded(self) -> str | None:
        return "coded"

    @strawberry.field
    def broken(self) -> str | None:
        raise RuntimeError("password=hunter2")


@strawberry.type
class Mutation:
    @strawberry.mutation
    def write(self) -> bool:
        return True


@strawberry.type
class Subscription:
    @strawberry.subscription(graphql_type=Board, metadata=VERSIONED)
    async def changed(self):
        async def batches(_):
            yield [EventRow("b1", 1), EventRow("b1", 2)]

        return Batches("b1", 0, batches)

    @strawberry.subscription(permission_classes=[IsAnn])
    async def private(self) -> AsyncGenerator[int, None]:
        yield 1


@strawberry.directive(locations=[DirectiveLocation.FIELD])
def upper(value: DirectiveValue[str]) -> str:
    return value.upper()


@pytest.fixture
def serving(context_of):
    """`serving(**schema_options)` gives a function from a document to the list of its results."""

    def serving(limits=Limits(), **options):  # noqa: B008
        schema = strawberry.Schema(Query, Mutation, Subscription, **options)
        engine = Engine(schema, limits)

        async def run(document, caller="bob", variables=None, extensions=None):
            operation, texts = engine.prepare(document, None, variables or {}, extensions), []

            async def deliver(text):
                texts.append(text)

            if operation.kind == "subscription":
                await engine.stream(operation, context_of(caller), deliver)
            else:
                texts.append(await engine.execute(operation, context_of(caller)))
            return list(map(json.loads, texts))

        run.schema = schema
        return run

    return serving


class DenyOperations(SchemaExtension):
    def on_operation(self):
        raise Forbidden("Denied.")
        yield


class DenyFields(SchemaExtension):
    def resolve(self, _next, root, info, *args, **kwargs):
        raise GraphQLError("Denied.")


@pytest.mark.parametrize("extension", [DenyOperations, DenyFields])
@pytest.mark.parametrize(
    "document", ["{ board { item { name } } }", "mutation { write }", "subscription { changed { item { name } } }"]
)
async def test_an_extension_that_denies_everything_is_obeyed(serving, extension, document):
    try:
        result = (await serving(extensions=[extension])(document))[0]
    except (Rejected, Forbidden) as error:
        result = {"data": None, "errors": Rejected.of(error).errors}
    assert (result["data"], result["errors"][0]["message"]) == (None, "Denied.")


async def test_an_extensions_hooks_run_in_order_and_its_results_are_sent(serving):
    class Recording(SchemaExtension):
        def on_operation(self):
            self.seen = [self.execution_context.context.caller.id]
            yield

        def on_validate(self):
            self.seen.append("validate")
            yield

        def on_execute(self):
            self.seen.append("execute")
            yield

        def get_results(self):
            return {"seen": self.seen}

    [result] = await serving(extensions=[Recording])("mutation { write }")
    assert result == {"data": {"write": True}, "extensions": {"seen": ["bob", "validate", "execute"]}}


async def test_strawberrys_own_extensions_work(serving):
    run = serving(extensions=[lambda: QueryDepthLimiter(max_depth=1), lambda: MaskErrors(error_message="Masked.")])
    assert (await run("{ broken }"))[0]["errors"][0]["message"] == "Masked."
    with pytest.raises(Rejected):
        await run("{ board { item { name } } }")


async def test_our_limits_and_masking_hold_under_strawberrys_executor(serving):
    run = serving(Limits(answer_bytes=300), extensions=[SchemaExtension])
    [result] = await run("{ broken }")
    assert (result["errors"][0]["extensions"]["code"], "hunter2" in str(result)) == ("INTERNAL", False)
    with pytest.raises(Rejected, match="rows"):
        await run("{ board { item { parts { parts { name } } } } }")
    with pytest.raises(Rejected, match="An answer may be at most"):
        await run("{ board { item { parts { where } } } }")


async def test_a_directive_changes_its_field_and_leaves_no_trace_in_the_cache(serving):
    run = serving(directives=[upper])
    for directive, name in ("", "item"), ("@upper", "ITEM"), ("", "item"):
        board = {"item": {"name": name}}
        assert await run(f"{{ board {{ item {{ name {directive} }} }} }}") == [{"data": {"board": board}}]
        events = await run(f"subscription {{ changed {{ item {{ name {directive} }} }} }}")
        assert events == [{"data": {"changed": board}}] * 2


@pytest.mark.parametrize("extensions", [[], [SchemaExtension]], ids=["our executor", "Strawberry's"])
async def test_permission_classes_are_asked_for_each_caller_even_on_a_field_marked_for_the_cache(serving, extensions):
    run, document = serving(extensions=extensions), "{ coded board { item { secret } } }"
    assert await run(document, "ann") == [{"data": {"coded": "coded", "board": {"item": {"secret": "secret"}}}}]
    [denied] = await run(document, "bob")
    assert denied["data"] == {"coded": None, "board": {"item": {"secret": None}}}
    assert {(error["path"][-1], error["message"], error["extensions"]["code"]) for error in denied["errors"]} == {
        ("coded", "Only for Ann.", "NOT_ANN"),
        ("secret", "Only for Ann.", "FORBIDDEN"),
    }

    assert await run("subscription { private }", "ann") == [{"data": {"private": 1}}]
    with pytest.raises((Rejected, GraphQLError), match="Only for Ann"):
        await run("subscription { private }", "bob")


async def test_info_is_what_strawberry_would_give(serving):
    run, context = serving(), SimpleNamespace()
    fields = "item { where extended some: parts @include(if: $all) { here: where extended } }"
    request = {"variable_values": {"all": True}, "operation_extensions": {"trace": 1}, "context_value": context}
    document = f"query($all: Boolean!) {{ board {{ {fields} }} }}"
    expected = await run.schema.execute(document, **request)
    assert "['board', 'item', 'some', 2, 'extended']" in str(expected.data)
    assert await run(document, "bob", {"all": True}, {"trace": 1}) == [{"data": expected.data}]

    document = f"subscription($all: Boolean!) {{ changed {{ {fields} }} }}"
    events = [{"data": result.data} async for result in await run.schema.subscribe(document, **request)]
    assert len(events) == 2
    assert await run(document, "bob", {"all": True}, {"trace": 1}) == events
