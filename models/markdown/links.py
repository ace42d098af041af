"""Which links are live, and those that plain text implies: web addresses, and `#12` for a card."""

import re
from collections.abc import Iterator

from markdown_it.rules_core import StateCore
from markdown_it.token import Token

_SAFE = re.compile(r"https?://[^/\s]|mailto:", re.IGNORECASE)
_LONGEST_ADDRESS = 2_000
_IMPLIED = re.compile(r"(?<![\w&/#])#(?P<number>[1-9][0-9]{0,8})(?![\w-])|\bhttps?://[^\s<>]+")


def is_safe(address: str) -> bool:
    """A relative address is not: it would lead somewhere on whichever site shows the text."""
    return len(address) <= _LONGEST_ADDRESS and _SAFE.match(address) is not None


def rewrite_links(state: StateCore) -> None:
    for block in state.tokens:
        if block.children:
            block.children = list(_rewritten(state, block.children))


def _rewritten(state: StateCore, tokens: list[Token]) -> Iterator[Token]:
    depth, has_address = 0, False
    for token in tokens:
        if token.type in ("link_open", "link_close"):
            depth += token.nesting
            # markdown-it checks every address but an empty one.
            has_address = bool(token.attrs["href"]) if token.nesting > 0 else has_address
            if has_address:
                yield _leading_away(token) if token.nesting > 0 else token
        elif token.type == "image":
            # Loading it would tell its host who reads the card, and could carry text out in its address.
            name = token.content or "image"
            yield from [_text(name)] if depth else _web_link(str(token.attrs["src"]), name)
        elif token.type == "text" and not depth:
            yield from _with_implied_links(state, token.content)
        else:
            yield token


def _with_implied_links(state: StateCore, text: str) -> Iterator[Token]:
    done = 0
    for match in _IMPLIED.finditer(text):
        if number := match["number"]:
            shown = match[0]
            href = f"#/board?board={state.env['board_id']}&card={number}"
            link = _link(Token("link_open", "a", 1, attrs={"href": href, "data-card-number": number}), shown)
        else:
            shown = _without_trailing_punctuation(match[0])
            link = _web_link(state.md.normalizeLink(shown), shown)
        yield _text(text[done : match.start()])
        yield from link
        done = match.start() + len(shown)
    yield _text(text[done:])


def _without_trailing_punctuation(address: str) -> str:
    bare = address.rstrip(".,:;!?'\")]")
    closes_its_own_bracket = bare.count("(") > bare.count(")") and address.startswith(")", len(bare))
    return f"{bare})" if closes_its_own_bracket else bare


def _web_link(address: str, shown: str) -> list[Token]:
    opening = _leading_away(Token("link_open", "a", 1, attrs={"href": address}))
    return _link(opening, shown) if is_safe(address) else [_text(shown)]


def _leading_away(opening: Token) -> Token:
    opening.attrs |= {"rel": "nofollow noopener noreferrer", "target": "_blank"}
    return opening


def _link(opening: Token, shown: str) -> list[Token]:
    return [opening, _text(shown), Token("link_close", "a", -1)]


def _text(content: str) -> Token:
    return Token("text", "", 0, content=content)
