"""Markdown to HTML, in bounded time and space. A text that would take more is shown as it was written."""

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock
from markdown_it.rules_core import StateCore
from markdown_it.rules_inline import StateInline
from markdown_it.utils import OptionsDict

from wakeboard.models.markdown.highlighting import Highlighter
from wakeboard.models.markdown.links import is_safe, rewrite_links
from wakeboard.models.markdown.plain import as_written

# Counting steps rather than time gives the same result on any machine. The longest ordinary texts need half of these.
_MOST_STEPS = 20_000
_MOST_BLOCK_TOKENS = 20_000
_LONGEST_HTML = 300_000
_DEEPEST = 40


class _TooIntricate(Exception):
    pass


def _take_step(state: StateBlock | StateInline) -> None:
    state.env["steps"] += 1
    if state.env["steps"] > _MOST_STEPS:
        raise _TooIntricate


def _count_inline_step(state: StateInline, _silent: bool) -> bool:
    _take_step(state)
    return False


def _count_block_step(state: StateBlock, _start: int, _end: int, _silent: bool) -> bool:
    _take_step(state)
    # A table's short rows are filled up with cells. Past its own limit of depth, markdown-it would drop the text.
    if len(state.tokens) > _MOST_BLOCK_TOKENS or state.level > _DEEPEST - 4:
        raise _TooIntricate
    return False


def _align_without_styles(state: StateCore) -> None:
    """A strict Content-Security-Policy forbids `style` attributes."""
    for token in state.tokens:
        if style := token.attrs.pop("style", None):
            token.attrs["align"] = str(style).removeprefix("text-align:")


class _Parser(MarkdownIt):
    def __init__(self) -> None:
        super().__init__("commonmark", {"html": False, "breaks": True, "xhtmlOut": False, "maxNesting": _DEEPEST})
        self.enable(["table", "strikethrough"])
        # With `alt`, it also runs for each line at which one of these blocks, or a table, might end.
        self.block.ruler.before("table", "count", _count_block_step, {"alt": ["paragraph", "reference", "blockquote"]})
        self.inline.ruler.before("text", "count", _count_inline_step)
        # Before `text_join`, an escaped `\#` is still a token of its own.
        self.core.ruler.before("text_join", "links", rewrite_links)
        self.core.ruler.push("align", _align_without_styles)

    def validateLink(self, url: str) -> bool:
        return is_safe(url)


_PARSER = _Parser()


def render(text: str, board_id: str) -> str:
    """`#12` links to that card of the board."""
    env = {"board_id": board_id, "steps": 0}
    try:
        tokens = _PARSER.parse(text, env)
    except _TooIntricate:
        return as_written(text)
    rendered: str = _PARSER.renderer.render(tokens, OptionsDict({**_PARSER.options, "highlight": Highlighter()}), env)  # type: ignore[typeddict-item]
    return rendered if len(rendered) <= _LONGEST_HTML else as_written(text)
