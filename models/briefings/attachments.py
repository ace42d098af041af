"""The card's attachments, by name. The run reads those that it needs."""

from wakeboard.models import text
from wakeboard.models.attachments.queries import attachments_of_card
from wakeboard.models.briefings.context import OnCard, read_call
from wakeboard.models.briefings.layout import Entry, Section
from wakeboard.models.comments.wording import HOW_TO_READ_ATTACHMENTS


async def attachments(on: OnCard) -> Section:
    entries = [
        Entry(
            f"- {each.id}: {text.quoted(each.name)}, {each.media_type}, {each.size:,} bytes,"
            f" from {text.quoted(each.author_name)} at {each.created_at:%Y-%m-%d %H:%M} UTC"
        )
        for each in reversed(await attachments_of_card(on.store, on.card.id))
    ]
    entries = [Entry(HOW_TO_READ_ATTACHMENTS), *entries] if entries else []
    return Section("Attachments (newest first)", entries, f"{read_call(on.card.id)} lists them all.", weight=3)
