"""The HTML of a text that is not rendered."""

import html


def as_written(text: str) -> str:
    return f"<pre><code>{html.escape(text)}</code></pre>\n"
