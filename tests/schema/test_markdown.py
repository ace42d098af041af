"""Briefs, notes and comments as HTML."""

import asyncio
import html
import json
import random
from html.parser import HTMLParser

import pytest

from tests.support.calls import hire, must, new_card
from wakeboard.models.access.authentication import authenticate
from wakeboard.models.markdown import renderer
from wakeboard.models.markdown.highlighting import LANGUAGES
from wakeboard.models.markdown.rendering import render
from wakeboard.schema.context import Context
from wakeboard.schema.execution.engine import Engine
from wakeboard.schema.execution.limits import Limits
from wakeboard.schema.root import schema

AWAY = 'rel="nofollow noopener noreferrer" target="_blank"'
TAGS = "a blockquote br code em h1 h2 h3 h4 h5 h6 hr li ol p pre s span strong table tbody td th thead tr ul"


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("**a**\nb ~~c~~", "<strong>a</strong><br>\nb <s>c</s>"),
        ("(#12).", '(<a href="#/board?board=brd_1&amp;card=12" data-card-number="12">#12</a>).'),
        (r"`#1` \#2 a#3 #4f #0", "<code>#1</code> #2 a#3 #4f #0"),
        ("[#5](https://a.test)", f'<a href="https://a.test" {AWAY}>#5</a>'),
        ("(https://a.test/x_(y)#1).", f'(<a href="https://a.test/x_(y)#1" {AWAY}>https://a.test/x_(y)#1</a>).'),
        ("![cat](https://a.test/c.png)", f'<a href="https://a.test/c.png" {AWAY}>cat</a>'),
        ("[a]()", "a"),
        ("<b>x</b>", "&lt;b&gt;x&lt;/b&gt;"),
        ("[a](javascript:go()) [b](//a.test) [c](/graphql)", "[a](javascript:go()) [b](//a.test) [c](/graphql)"),
        ("![a](data:image/png;base64,AA)", "![a](data:image/png;base64,AA)"),
    ],
)
def test_a_paragraph(text, shown):
    assert render(text, "brd_1") == f"<p>{shown}</p>\n"


def test_tables_need_no_inline_style_and_code_is_highlighted():
    assert '<td align="right">1</td>' in render("| n |\n| -: |\n| 1 |", "brd_1")
    assert '<span class="k">def</span>' in render("```py\ndef go(): pass\n```", "brd_1")
    for name in LANGUAGES:
        assert "&lt;" in render(f"```{name}\n<\n```", "brd_1")
    for name, code in [("unknown", "def <b>"), ("py", "def " + "x" * 400)]:
        assert f">{html.escape(code)}\n</code>" in render(f"```{name}\n{code}\n```", "brd_1")


@pytest.mark.parametrize(
    "text",
    [
        "![" * 10_000,
        "> " * 100 + "deep",
        "|a" * 3_000 + "\n" + "|-" * 3_000 + "\n" + "a\n" * 3_000,
        f"[a]: https://{'a' * 1_900}\n\n" + "[a] " * 1_000,
    ],
    ids=["brackets", "nesting", "cells", "references"],
)
def test_a_text_that_would_take_too_much_is_shown_as_written(text):
    assert render(text, "brd_1") == f"<pre><code>{html.escape(text)}</code></pre>\n"


def test_a_long_ordinary_text_is_rendered():
    text = ("- **Fixed** `a_b` in [the docs](https://a.test), see #12.\n" * 400)[:20_000]
    assert render(text, "brd_1").startswith("<ul>")


def test_no_mix_of_syntax_gives_another_element_or_an_unsafe_link():
    class Checker(HTMLParser):
        def handle_starttag(self, tag, attrs):
            assert tag in TAGS.split()
            assert set(dict(attrs)) <= {"href", "rel", "target", "title", "class", "align", "start", "data-card-number"}
            assert dict(attrs).get("href", "#/board?").startswith(("http://", "https://", "mailto:", "#/board?"))

    pieces = [
        *"[]()<>!\"'`*|\n\\ ",
        "](",
        "```",
        "html",
        "-|",
        "#1",
        "<img src=x>",
        "javascript:a",
        "http://a",
        "&#x6a;",
    ]
    dice = random.Random(1)
    for _ in range(1_000):
        Checker().feed(render("".join(dice.choices(pieces, k=25)), "brd_1"))


async def test_cards_comments_and_events_have_html_in_every_list(org):
    await hire(org)
    card_id = await new_card(org, body="*brief*")
    await must(org, "commentOnCard", cardId=card_id, body="*comment*")
    await must(org, "editCard", cardId=card_id, note="*first*")
    await must(org, "editCard", cardId=card_id, note="*second*")
    brief, comment, first, second = [f"<p><em>{word}</em></p>\n" for word in ["brief", "comment", "first", "second"]]

    # Lists load briefs, notes and changes only for a document that needs them.
    for field, expected in [("bodyHtml", brief), ("noteHtml", second)]:
        board = (await org.gql(f"{{ board {{ cards {{ nodes {{ {field} }} }} }} }}"))["board"]
        assert board["cards"]["nodes"] == [{field: expected}]
    events = (await org.gql("{ board { events(last: 3) { nodes { noteHtml comment { bodyHtml } } } } }"))["board"]
    assert [each["noteHtml"] or each["comment"]["bodyHtml"] for each in events["events"]["nodes"]] == [
        comment,
        first,
        second,
    ]

    document = """query($id: ID!, $before: String) { card(id: $id) { history(last: 2, before: $before) {
        nodes { kind } pageInfo { hasPreviousPage startCursor } } } }"""
    pages, before = [], None
    for _ in range(2):
        page = (await org.gql(document, id=card_id, before=before))["card"]["history"]
        pages.append(([each["kind"] for each in page["nodes"]], page["pageInfo"]["hasPreviousPage"]))
        before = page["pageInfo"]["startCursor"]
    assert pages == [(["EDITED", "EDITED"], True), (["CREATED", "COMMENTED"], False)]


async def test_a_request_renders_only_until_its_allowance_is_spent(org, store, monkeypatch):
    monkeypatch.setattr(renderer, "SECONDS_FOR_A_REQUEST", 1e-9)  # Any one text spends it.
    await hire(org)
    card_id = await new_card(org)
    for number in range(3):
        await must(org, "commentOnCard", cardId=card_id, body=f"*{number}*")
    engine, caller = Engine(schema, Limits()), await authenticate(store, org.token)
    document = "query($id: ID!) { card(id: $id) { comments { nodes { bodyHtml } } } }"

    async def request():
        answer = await engine.execute(engine.prepare(document, None, {"id": card_id}), Context(store, caller))
        return [each["bodyHtml"] for each in json.loads(answer)["data"]["card"]["comments"]["nodes"]]

    rendered = [f"<p><em>{number}</em></p>\n" for number in range(3)]
    written = [f"<pre><code>*{number}*</code></pre>\n" for number in range(3)]
    assert await request() == rendered[:1] + written[1:]
    assert await request() == rendered[:2] + written[2:]


async def test_a_short_request_does_not_wait_for_all_of_a_long_one_on_its_board():
    markdown, long_request, finished = renderer.Renderer(), renderer.Allowance(), []

    async def show(text, allowance):
        await markdown.html(text, "brd_1", allowance)
        finished.append(text)

    await asyncio.gather(*[show(f"long {n}", long_request) for n in range(5)], show("short", renderer.Allowance()))
    assert finished[:2] == ["long 0", "short"]
