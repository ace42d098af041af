from dataclasses import dataclass, field

from wakeboard.models.records.caller import Caller
from wakeboard.models.records.imports import ImportCounts
from wakeboard.models.storage.database import Connection
from wakeboard.models.store import Store
from wakeboard.models.transfer.staging import Staging


@dataclass
class ImportContext:
    """An import that is being applied, in the one transaction of `connection`."""

    store: Store
    caller: Caller
    connection: Connection
    staging: Staging
    tally: ImportCounts = field(default_factory=ImportCounts)
    # The boards that changed. Their subscribers and the clock are notified after the commit.
    boards: list[str] = field(default_factory=list)
