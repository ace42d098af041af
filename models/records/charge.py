from datetime import date

from wakeboard.models.storage.columns import BigInt, table
from wakeboard.models.storage.rows import Record


@table("charges", indexes=[("agent_id", "day"), ("root_agent_id", "day"), ("board_id", "day")])
class Charge(Record, frozen=True, kw_only=True):
    """What one session used on one UTC day. It changes only with its session, under that one's lock."""

    session_id: str
    agent_id: str
    root_agent_id: str
    board_id: str | None
    day: date
    tokens: BigInt = 0
    micro_usd: BigInt = 0
