"""`board_read` of one card. However busy the card has been, the answer stays small enough for a model to keep."""

import asyncio
from inspect import isawaitable
from typing import Any

from wakeboard.mcp.views import NOTE_IN_A_LIST, attachment_view, card_view, comment_view, summary_line
from wakeboard.models import text
from wakeboard.models.attachments.queries import attachments_of_card
from wakeboard.models.boards.refs import no_board
from wakeboard.models.cards.checks import unknown_card
from wakeboard.models.cards.explaining import explain
from wakeboard.models.cards.queries import find_card
from wakeboard.models.cards.summaries import children_of, summaries_of
from wakeboard.models.comments.queries import list_comments
from wakeboard.models.records.caller import Caller
from wakeboard.models.records.card import Card
from wakeboard.models.storage.paging import DEFAULT_SIZE
from wakeboard.models.store import Store

# In characters. A page of comments always has room for the longest one, so none is ever cut.
_COMMENTS_ROOM = text.PROSE
_BLOCKER_NOTES_ROOM = 10_000


async def read_card(store: Store, caller: Caller, card_id: str, before: str | None) -> dict[str, Any]:
    card = await find_card(store, caller, card_id)
    if card is None:
        raise no_board(caller) if caller.session_id and caller.home is None else unknown_card(card_id)
    if before:  # The model has the card already.
        return await _comments(store, caller, card, before)
    shown, blockers, children, attachments, comments = await asyncio.gather(
        _card(store, card),
        _blockers(store, card),
        _children(store, card),
        _attachments(store, card),
        _comments(store, caller, card, None),
    )
    return shown | blockers | children | attachments | comments


async def _card(store: Store, card: Card) -> dict[str, Any]:
    explained = explain(store, [card])
    [waiting] = await explained if isawaitable(explained) else explained
    return {"card": card_view(card) | ({"waiting": waiting.message} if waiting else {})}


async def _blockers(store: Store, card: Card) -> dict[str, Any]:
    if not card.blockers:
        return {}
    blockers = await summaries_of(store, card.blockers, _BLOCKER_NOTES_ROOM // len(card.blockers))
    return {"blockers": [summary_line(blocker) for blocker in blockers]}


async def _children(store: Store, card: Card) -> dict[str, Any]:
    children, total = await children_of(store, card, DEFAULT_SIZE, NOTE_IN_A_LIST)
    answer: dict[str, Any] = {"children": [summary_line(child) for child in children]} if children else {}
    if total > len(children):
        answer["more_children"] = f'It has {total:,}. List them all with board_read({{parent_id: "{card.id}"}}).'
    return answer


async def _attachments(store: Store, card: Card) -> dict[str, Any]:
    attachments = await attachments_of_card(store, card.id)
    return {"attachments": [attachment_view(each) for each in attachments]} if attachments else {}


async def _comments(store: Store, caller: Caller, card: Card, before: str | None) -> dict[str, Any]:
    page = await list_comments(store, caller, card, last=DEFAULT_SIZE, before=before)
    shown = list(page.nodes)
    while len(shown) > 1 and sum(len(comment.body) for comment in shown) > _COMMENTS_ROOM:
        del shown[0]
    total = await page.count() if (before or page.has_previous_page) and page.count else len(page.nodes)
    answer: dict[str, Any] = {"comments": [comment_view(comment) for comment in shown], "total_comments": total}
    if page.has_previous_page or len(shown) < len(page.nodes):
        more = "There are older comments. Repeat this call with this `before`."
        answer |= {"before": page.cursor_of(shown[0]), "more": more}
    return answer
