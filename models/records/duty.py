from datetime import datetime

from wakeboard.models.storage.rows import Record


class Duty(Record, frozen=True, kw_only=True):
    """The base of a record whose work one gateway does at a time. `duties.py` has the rules of its lease."""

    # The value with which the present turn was claimed. After `held_until` another gateway may take over.
    holder: str | None = None
    held_until: datetime | None = None

    def is_claimed(self, now: datetime) -> bool:
        return self.held_until is not None and now < self.held_until
