"""What all the readers of one import file share: the user's options, and what to tell the user afterwards."""

from collections import Counter
from dataclasses import dataclass, field

from wakeboard.transfer.dates import DateOrder
from wakeboard.transfer.statuses import Statuses


@dataclass
class Reading:
    # Goes before each key.
    prefix: str = ""
    statuses: Statuses = field(default_factory=Statuses)
    date_order: DateOrder | None = None
    # Records that are not work, such as a tracker's own bookkeeping.
    skipped: int = 0
    # Links from a card in the file to one that it blocks, and that is not in the file. The server never sees these.
    unknown_links: int = 0
    unknown_priorities: Counter[str] = field(default_factory=Counter)
