from datetime import datetime
from typing import Annotated

from wakeboard.models.storage.columns import References, table
from wakeboard.models.storage.rows import Record


@table("redactions", indexes=[("organization_id", "at")])
class Redaction(Record, frozen=True, kw_only=True):
    """The time during which a redacted text could be read. Gateways discard what they keep of that time's runs."""

    organization_id: Annotated[str, References("Organization")]
    exposed_since: datetime
    at: datetime
