"""Colouring fenced code, with Pygments' class names."""

import functools
import time

from pygments import format as format_tokens
from pygments.formatters.html import HtmlFormatter
from pygments.lexer import Lexer
from pygments.lexers import get_lexer_by_name

# Nothing can interrupt a regular expression, and some lexers have ones that backtrack for seconds. So only these are
# used, on code of a bounded size. Each stands with the other names that a fence may give it.
LANGUAGES = {
    "bash": ("sh", "shell", "zsh"),
    "c": ("h",),
    "console": ("shell-session",),
    "cpp": ("c++",),
    "css": (),
    "diff": ("patch",),
    "go": ("golang",),
    "graphql": (),
    "html": (),
    "java": (),
    "javascript": ("js", "jsx"),
    "json": (),
    "python": ("py",),
    "ruby": ("rb",),
    "rust": ("rs",),
    "sql": (),
    "toml": (),
    "typescript": ("ts", "tsx"),
    "yaml": ("yml",),
}
_BY_NAME = {name: language for language, others in LANGUAGES.items() for name in (language, *others)}
LONGEST_BLOCK = 8_000
LONGEST_LINE = 300
_SECONDS_FOR_A_TEXT = 0.1
_FORMATTER = HtmlFormatter(nowrap=True)


@functools.cache
def _lexer(language: str) -> Lexer:
    return get_lexer_by_name(language, stripnl=False)


class Highlighter:
    """For the code blocks of one text, which share an allowance of CPU time."""

    def __init__(self) -> None:
        self._seconds_left = _SECONDS_FOR_A_TEXT

    def __call__(self, code: str, name: str, _attributes: str) -> str:
        """Empty if the code is to stay plain, as markdown-it expects."""
        language = _BY_NAME.get(name.lower())
        if language is None or self._seconds_left <= 0 or not _is_modest(code):
            return ""
        lexer, tokens = _lexer(language), []
        deadline = time.thread_time() + self._seconds_left
        for token in lexer.get_tokens(code):
            tokens.append(token)
            self._seconds_left = deadline - time.thread_time()
            if self._seconds_left <= 0:
                return ""
        return format_tokens(tokens, _FORMATTER)


def _is_modest(code: str) -> bool:
    # To a pattern that skips white space, a run of blank lines is one long line.
    too_blank = any(code[start : start + LONGEST_LINE // 2].isspace() for start in range(0, len(code) - 100, 50))
    return len(code) <= LONGEST_BLOCK and max(map(len, code.split("\n"))) <= LONGEST_LINE and not too_blank
