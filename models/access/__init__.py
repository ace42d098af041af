"""Who is calling, and what they may do."""

from wakeboard.models.access.authentication import authenticate, until_revoked
from wakeboard.models.records.caller import Caller

__all__ = ["Caller", "authenticate", "until_revoked"]
