from dataclasses import dataclass, field

from wakeboard.models.records.caller import Caller
from wakeboard.models.records.imports import Tally
from wakeboard.models.storage.database import Connection
from wakeboard.models.store import Store
from wakeboard.models.transfer.staging import Staging


@dataclass
class Job:
    """An import that is being applied, in the one transaction of `connection`."""

    store: Store
    caller: Caller
    connection: Connection
    staging: Staging
    tally: Tally = field(default_factory=Tally)
    # Those whose subscribers, and the clock, must hear of it once it has committed.
    boards: list[str] = field(default_factory=list)
