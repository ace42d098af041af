from datetime import datetime
from enum import auto
from typing import Annotated

from wakeboard.models.records.session import Usage
from wakeboard.models.storage.columns import BigInt, References, table
from wakeboard.models.storage.rows import Choice, Record

ANSWERED_AT_ONCE = 4


class QuestionStatus(Choice):
    WAITING = auto()
    ANSWERED = auto()
    DECLINED = auto()
    TIMED_OUT = auto()
    COLLEAGUE_ENDED = auto()
    ASKER_ENDED = auto()


@table(
    "questions",
    indexes=[("from_root_id", "from_session_id"), ("to_root_id", "to_session_id"), ("organization_id", "created_at")],
)
class Question(Record, frozen=True, kw_only=True):
    holds_content = True

    organization_id: Annotated[str, References("Organization")]
    # The board whose lock a write to it takes: that of the colleague's session.
    guard_id: str
    from_session_id: Annotated[str, References("Session")]
    from_root_id: Annotated[str, References("Session")]
    from_agent: str
    to_session_id: Annotated[str, References("Session")]
    to_root_id: Annotated[str, References("Session")]
    to_agent: str
    # 1, 2, 3... among the questions put to this colleague.
    turn: int
    status: QuestionStatus = QuestionStatus.WAITING
    text: str
    # For a declined question, the reason.
    answer: str | None = None
    tokens: BigInt = 0
    micro_usd: BigInt = 0
    created_at: datetime
    expires_at: datetime
    closed_at: datetime | None = None

    @property
    def lock_id(self) -> str:
        return self.guard_id

    @property
    def waiting(self) -> bool:
        return self.status is QuestionStatus.WAITING

    @property
    def usage(self) -> Usage:
        return Usage(self.tokens, self.micro_usd)
