from datetime import date
from typing import Annotated

from wakeboard.models.storage.columns import BigInt, References, table
from wakeboard.models.storage.rows import Record


@table("charges", indexes=[("agent_id", "day"), ("root_agent_id", "day"), ("board_id", "day")])
class Charge(Record, frozen=True, kw_only=True):
    """What one session used on one UTC day. It changes only with its session, under that one's lock."""

    session_id: Annotated[str, References("Session", db_constraint=False)]
    agent_id: Annotated[str, References("Agent", db_constraint=False)]
    root_agent_id: Annotated[str, References("Agent", db_constraint=False)]
    board_id: Annotated[str | None, References("Board")]
    day: date
    tokens: BigInt = 0
    micro_usd: BigInt = 0
