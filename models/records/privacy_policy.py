from wakeboard.models.storage.columns import table
from wakeboard.models.storage.rows import Record

DEFAULT_OUTPUT_DAYS = 30


@table("policies")
class Policy(Record, frozen=True, kw_only=True):
    """It has its organization's id, and is made at first use."""

    digest_secret: str
    retention_days: int | None = None
    output_days: int | None = None

    @property
    def lock_id(self) -> str:
        return self.id
