"""JSON that is written into a document, where it may hold variables and numbers of any size."""

import pytest

from tests.support.calls import hire

CREATE = """mutation%s { createCard(input: {title: "A card", metadata: %s}) {
    ... on CardCreated { card { metadata } } } }"""


@pytest.mark.parametrize(
    ("declared", "literal", "variables", "stored"),
    [
        ("String", "{ticket: $t, n: 1.5}", {}, {"n": 1.5}),
        ("String", "{a: [$t, {b: $t}]}", {}, {"a": [None, {}]}),
        ("String", "{ticket: $t}", {"t": None}, {"ticket": None}),
        ("String", "{ticket: $t}", {"t": "T-1"}, {"ticket": "T-1"}),
        ('String = "T-0"', "{ticket: $t}", {}, {"ticket": "T-0"}),
        ("DateTime", "{at: $t}", {"t": "2030-01-02T03:04:05Z"}, {"at": "2030-01-02T03:04:05Z"}),
        ("CardStatus", "{was: $t}", {"t": "DONE"}, {"was": "DONE"}),
    ],
)
async def test_a_variable_inside_a_literal(org, declared, literal, variables, stored):
    await hire(org)
    created = await org.gql(CREATE % (f"($t: {declared})", literal), **variables)
    assert created["createCard"]["card"]["metadata"] == stored


async def test_a_number_out_of_range_is_refused_wherever_it_stands(org):
    await hire(org)
    documents = [CREATE % ("", f"{{a: [{number}]}}") for number in ("1e999", "-1e999", "9" * 5000)]
    documents.append(CREATE % ("($t: Float = 1e999)", "{a: $t}"))
    for document in documents:
        errors = (await org.post(document)).json()["errors"]
        assert any("number is too large" in error["message"] for error in errors)

    body = '{"query": "%s", "variables": {"t": {"a": 1e999}}}'
    document = " ".join((CREATE % ("($t: JSON)", "$t")).replace('"', '\\"').split())
    async with org.http() as http:
        response = await http.post("/graphql", content=body % document, headers={"content-type": "application/json"})
    assert (response.status_code, "out of range" in response.text) == (400, True)
    assert (await org.gql("{ board { cards { totalCount } } }"))["board"]["cards"]["totalCount"] == 0
