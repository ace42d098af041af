from enum import auto

from wakeboard.models.storage.rows import Choice


class ArchiveFilter(Choice):
    """What a list does with archived cards or boards."""

    EXCLUDE = auto()
    INCLUDE = auto()
    ONLY = auto()
