import json
import logging
from datetime import UTC, datetime, timedelta, timezone
from random import Random

import pytest
from graphql import get_introspection_query

from tests.schema.execution import toy
from tests.schema.execution.generated import Documents, assert_same
from wakeboard.schema.execution.columns import each
from wakeboard.schema.execution.leaves import column_serializer
from wakeboard.schema.root import schema as published


@pytest.mark.parametrize("seed", range(4))
async def test_generated_documents_get_plain_strawberrys_answers(run, context_of, caplog, seed):
    caplog.set_level(logging.CRITICAL)
    documents, with_errors = Documents(toy.schema, Random(seed)), 0
    for _ in range(60):
        document, variables = documents.make(depth=3)
        flipped = {"yes": not variables["yes"], "no": not variables["no"], "size": 2}
        for values in (variables, flipped, variables):
            plain = await toy.schema.execute(document, values, context_of())
            assert_same(await run(document, values), plain, document)
        with_errors += bool(plain.errors)
    assert 5 < with_errors < 55


@pytest.mark.parametrize("fields", ["title", "priority status outcome", "labels", "note metadata createdAt", "fragile"])
async def test_a_lone_object_gets_plain_strawberrys_answer_sound_or_damaged(run, context_of, caplog, fields):
    caplog.set_level(logging.CRITICAL)
    for index in range(len(toy.GOOD + toy.BAD)):
        document = f"{{ lone(index: {index}) {{ __typename {fields} parent {{ id {fields} }} }} }}"
        assert_same(await run(document), await toy.schema.execute(document, context_value=context_of()), document)


async def test_events_rendered_together_get_plain_strawberrys_answers(engine, context_of, caplog):
    caplog.set_level(logging.CRITICAL)
    documents, ours = Documents(toy.schema, Random(0)), []

    async def deliver(text):
        ours.append(json.loads(text))

    for _ in range(30):
        document, variables = documents.make("subscription", "everyCard", "Card", depth=2)
        ours.clear()
        await engine.stream(engine.prepare(document, None, variables), context_of(), deliver)
        plain = [result async for result in await toy.schema.subscribe(document, variables, context_of())]
        assert len(plain) == 9
        for mine, theirs in zip(ours, plain, strict=True):
            assert_same(mine, theirs, document)


async def test_introspection_is_plain_strawberrys(run):
    document = get_introspection_query(specified_by_url=True, directive_is_repeatable=True)
    assert await run(document) == {"data": (await toy.schema.execute(document)).data}


@pytest.mark.parametrize(
    "given",
    [
        {},
        {"assignee": None, "body": None, "inner": None},
        {"assignee": "a", "title": "t", "note": "n", "body": "b", "metadata": {"a": [1, None]}},
        {"inner": {"more": [{"status": "TODO"}, {"more": {}}]}},
    ],
)
@pytest.mark.parametrize("extra", [{}, {"extra": None}, {"extra": 3}])
async def test_resolvers_get_the_arguments_that_strawberry_would_give(run, given, extra):
    document = "query($input: Outer!, $extra: Int) { echo(input: $input, extra: $extra) }"
    variables = {"input": {"cardId": 7, **given}, **extra}
    assert await run(document, variables) == {"data": (await toy.schema.execute(document, variables)).data}


async def test_a_null_that_an_argument_cannot_take_is_the_clients_fault(run):
    answer = await run("query($t: String) { echo(input: {cardId: 1, title: $t}) }", {"t": None})
    assert answer["errors"][0]["extensions"]["code"] == "BAD_USER_INPUT"
    answer = await run('query($t: String = "a") { same(text: $t) }', {"t": None})
    assert answer["errors"][0]["extensions"]["code"] == "BAD_USER_INPUT"


async def test_an_unexpected_error_is_logged_and_masked(run, caplog):
    answer = await run("{ cards { fragile } }")
    assert answer["errors"][0]["path"] == ["cards", 3, "fragile"]
    assert "hunter2" in caplog.text
    assert "hunter2" not in str(answer)


async def test_mutations_run_in_order_and_stop_at_one_that_nulls_the_answer(run, world):
    writes = (f'{text}: write(text: "{text}") {{ __typename }}' for text in ["a", "b", "fail", "c"])
    answer = await run(f"mutation {{ {' '.join(writes)} }}")
    assert (answer["data"], answer["errors"][0]["path"], world.written) == (None, ["fail"], ["a", "b"])


async def test_a_lone_surrogate_can_be_sent_back_beside_a_cached_read(run):
    document = "query($t: String!) { same(text: $t) board { cards(label: $t) { note } } }"
    for _ in range(2):
        answer = await run(document, {"t": "\ud800"})
        assert answer == {"data": {"same": "\ud800", "board": {"cards": [{"note": "\ud800"}]}}}


@pytest.mark.parametrize("zone", [UTC, None, timezone(timedelta(hours=-3, seconds=20))])
def test_a_column_of_times_is_written_as_each_would_be(zone):
    times = [datetime(2030, 1, 2, microsecond=part, tzinfo=UTC) for part in (0, 1, 120_000)]
    times.append(datetime(33, 4, 5, 6, 7, 8, tzinfo=zone))
    type_ = published._schema.get_type("DateTime")
    assert column_serializer(type_)([None, *times]) == [None, *map(type_.coerce_output_value, times)]
    with pytest.raises(TypeError):
        column_serializer(type_, required=True)([None, *times])


def test_each_value_of_a_column_gets_its_own_result_or_exception():
    results = each(lambda values: 1 // next(iter(values)), [[1], [0], [], [1], []])
    assert list(map(type, results)) == [int, ZeroDivisionError, RuntimeError, int, RuntimeError]
