"""What a card carries when it stands for something in another system, such as an issue on GitHub."""

import msgspec


class Source(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True):
    """An index finds the done cards whose JSON lacks `reported`, which is left out while it is false."""

    # The name of the sync that looks after the card.
    sync: str
    # What the card stands for. An organization has one card for each key, on whichever board.
    key: str
    # Where its result is to be sent, in the sync's own terms.
    address: str
    # The version of each part of the source that has reached the card, such as a hash for each comment.
    seen: dict[str, str] = msgspec.field(default_factory=dict)
    # Whether its result has been sent. Reopening the card clears this.
    reported: bool = False
