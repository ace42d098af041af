from datetime import datetime
from enum import auto
from typing import Annotated

from wakeboard.models.records.caller import Actor
from wakeboard.models.storage.columns import References, table
from wakeboard.models.storage.rows import Choice, Row


class AuditAction(Choice):
    NOTES_READ = auto()
    QUESTION_READ = auto()
    ANSWER_READ = auto()
    MESSAGE_READ = auto()
    RESULT_READ = auto()
    OUTPUT_READ = auto()
    CHANGE_READ = auto()
    ATTACHMENT_READ = auto()
    TREE_ERASED = auto()
    RETENTION_SET = auto()
    TEXT_REDACTED = auto()


@table("audit_log", indexes=[("organization_id", "id"), ("target_id", "id")], model_name="AuditRow")
class AuditEntry(Row, frozen=True, kw_only=True):
    id: str
    organization_id: Annotated[str, References("Organization")]
    actor_id: str
    actor_name: str
    key_id: Annotated[str, References("Key", db_constraint=False)]
    action: AuditAction
    target_id: str
    detail: str | None
    at: datetime

    @property
    def actor(self) -> Actor:
        return Actor(self.actor_id, self.actor_name)
