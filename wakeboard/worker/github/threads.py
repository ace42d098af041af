"""The comments on an issue or a pull request, sorted by whose they are, and posting one of ours at most once."""

import re
from dataclasses import dataclass, field

from wakeboard.worker.github.api import Api
from wakeboard.worker.github.payloads import Comment

# The token may be a maintainer's own, so our comments are known by this and not by their author.
_MARK = re.compile(r"<!-- wakeboard:([\w-]+) -->")
_LONGEST_COMMENT = 65_000


@dataclass
class Thread:
    number: int
    from_writers: list[Comment] = field(default_factory=list)
    from_others: list[Comment] = field(default_factory=list)
    our_marks: set[str] = field(default_factory=set)


async def read_thread(api: Api, number: int) -> Thread:
    thread = Thread(number)
    for comment in await api.all(list[Comment], f"issues/{number}/comments"):
        is_writer = await api.can_write(comment.user)
        is_app = comment.user is not None and comment.user.type == "Bot"
        if (is_writer or is_app) and (mark := _MARK.match(comment.body)):
            thread.our_marks.add(mark[1])
        else:
            (thread.from_writers if is_writer else thread.from_others).append(comment)
    return thread


async def post_once(api: Api, thread: Thread, mark: str, text: str) -> None:
    """GitHub itself is the record of what was posted, so a crash on either side of this cannot repeat it."""
    if mark not in thread.our_marks:
        body = f"<!-- wakeboard:{mark} -->\n\n{text}"[:_LONGEST_COMMENT]
        await api.write(Comment, "POST", f"issues/{thread.number}/comments", body=body)
