"""Reading what is known of attachments. Their bytes are content: see `privacy.content.open_attachment`."""

import asyncio

from wakeboard.models.boards.queries import require_reader
from wakeboard.models.boards.refs import reaches
from wakeboard.models.named_queries.attachments import ATTACHMENT, ATTACHMENTS_OF_CARD
from wakeboard.models.records.attachment import Attachment
from wakeboard.models.records.caller import Caller
from wakeboard.models.records.comment import Comment
from wakeboard.models.records.event import Event, EventKind
from wakeboard.models.store import Store


async def find_attachment(store: Store, caller: Caller, attachment_id: str) -> Attachment | None:
    require_reader(caller)
    found = await store.read.one(ATTACHMENT(attachment_id))
    return found if found and found.is_stored and reaches(caller, found.organization_id, found.board_id) else None


async def attachments_of_card(store: Store, card_id: str) -> list[Attachment]:
    """Oldest first. The caller must have been allowed to read the card."""
    found = await store.read.all(ATTACHMENTS_OF_CARD(card_id))
    return sorted((each for each in found if each.is_stored), key=lambda each: each.number)


async def attachments_of_comment(store: Store, comment: Comment) -> list[Attachment]:
    """Without those that have been deleted since."""
    found = await asyncio.gather(*[_on_card(store, comment.card_id, each) for each in comment.attachment_ids or ()])
    return [each for each in found if each]


async def attachment_of_event(store: Store, event: Event) -> Attachment | None:
    added = event.changes[0].after if event.kind is EventKind.ATTACHMENT_CHANGED and event.changes else None
    return await _on_card(store, event.card_id, added) if isinstance(added, str) else None


async def _on_card(store: Store, card_id: str | None, attachment_id: str) -> Attachment | None:
    """An imported comment or event can name any id, so the card is compared too."""
    found = await store.read.one(ATTACHMENT(attachment_id))
    return found if found and found.is_stored and found.card_id == card_id else None
