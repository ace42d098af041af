"""Turns the columns that hold ids into foreign keys, and indexes sessions by status. No column or row changes."""

from typing import Any

from tortoise import fields, migrations
from tortoise.indexes import Index
from tortoise.migrations import operations as ops

# Whether PostgreSQL has a constraint for it too.
ENFORCED, DECLARED = True, False

RELATIONS = [
    ("AgentRow", "organization", "OrganizationRow", ENFORCED),
    ("AgentRow", "seat_owner", "AgentRow", DECLARED),
    ("AuditRow", "organization", "OrganizationRow", ENFORCED),
    ("AuditRow", "key", "KeyRow", DECLARED),
    ("BoardRow", "organization", "OrganizationRow", ENFORCED),
    ("BoardRow", "owner", "AgentRow", DECLARED),
    ("CardRow", "organization", "OrganizationRow", DECLARED),
    ("CardRow", "board", "BoardRow", ENFORCED),
    ("CardRow", "parent", "CardRow", DECLARED),
    ("CardRow", "schedule", "ScheduleRow", DECLARED),
    ("CardRow", "woken_session", "SessionRow", DECLARED),
    ("CardRow", "session", "SessionRow", DECLARED),
    ("ChargeRow", "session", "SessionRow", DECLARED),
    ("ChargeRow", "agent", "AgentRow", DECLARED),
    ("ChargeRow", "root_agent", "AgentRow", DECLARED),
    ("ChargeRow", "board", "BoardRow", ENFORCED),
    ("CommentRow", "board", "BoardRow", ENFORCED),
    ("CommentRow", "card", "CardRow", DECLARED),
    ("EventRow", "board", "BoardRow", DECLARED),
    ("EventRow", "card", "CardRow", DECLARED),
    ("EventRow", "comment", "CommentRow", DECLARED),
    ("EventRow", "session", "SessionRow", DECLARED),
    ("KeyRow", "organization", "OrganizationRow", ENFORCED),
    ("NoteRow", "organization", "OrganizationRow", ENFORCED),
    ("NoteRow", "notebook", "NotebookRow", ENFORCED),
    ("NoteRow", "session", "SessionRow", DECLARED),
    ("NoteRow", "root", "SessionRow", DECLARED),
    ("QuestionRow", "organization", "OrganizationRow", ENFORCED),
    ("QuestionRow", "from_session", "SessionRow", ENFORCED),
    ("QuestionRow", "from_root", "SessionRow", ENFORCED),
    ("QuestionRow", "to_session", "SessionRow", ENFORCED),
    ("QuestionRow", "to_root", "SessionRow", ENFORCED),
    ("ScheduleRow", "organization", "OrganizationRow", ENFORCED),
    ("ScheduleRow", "agent", "AgentRow", ENFORCED),
    ("ScheduleRow", "card", "CardRow", DECLARED),
    ("ScheduleRow", "last_session", "SessionRow", DECLARED),
    ("SessionRow", "organization", "OrganizationRow", ENFORCED),
    ("SessionRow", "agent", "AgentRow", DECLARED),
    ("SessionRow", "board", "BoardRow", DECLARED),
    ("SessionRow", "card", "CardRow", DECLARED),
    ("SessionRow", "later_card", "CardRow", DECLARED),
    ("SessionRow", "parent", "SessionRow", DECLARED),
    ("SessionRow", "root", "SessionRow", DECLARED),
    ("SessionRow", "root_agent", "AgentRow", DECLARED),
    ("SignInCodeRow", "issuer_key", "KeyRow", ENFORCED),
    ("WebhookRow", "organization", "OrganizationRow", ENFORCED),
    ("WebhookRow", "board", "BoardRow", ENFORCED),
]


class AdoptColumns(ops.TortoiseOperation):
    """Tortoise's own operations would drop each column and add it again, empty."""

    def state_forward(self, app_label: str, state: Any) -> None:
        for model in ("ScheduleRow", "SessionRow"):
            state.models[app_label, model].fields["agent_name"] = fields.TextField(source_field="agent")
        for model, name, target, db_constraint in RELATIONS:
            declared = state.models[app_label, model].fields
            declared[name] = fields.ForeignKeyField(
                f"{app_label}.{target}",
                source_field=f"{name}_id",
                null=declared.pop(f"{name}_id").null,
                db_constraint=db_constraint,
                to_field="id",
                related_name=False,
                on_delete=fields.NO_ACTION,
            )
        state.reload_models(list(state.models))

    async def database_forward(self, app_label: str, old_state: Any, new_state: Any, state_editor: Any = None) -> None:
        # NOT VALID checks new rows only, so no stored row can stop the upgrade or make it slow.
        # DEFERRABLE lets an import store its records before those that they point at.
        for model, name, target, db_constraint in RELATIONS:
            if db_constraint:
                table, other = (new_state.models[app_label, each].options["table"] for each in (model, target))
                await state_editor.client.execute_script(
                    f"ALTER TABLE {table} ADD FOREIGN KEY ({name}_id) REFERENCES {other} (id) DEFERRABLE NOT VALID"
                )


class Migration(migrations.Migration):
    dependencies = [("wakeboard", "0003_search")]
    operations = [
        AdoptColumns(),
        ops.AddIndex(model_name="SessionRow", index=Index(fields=["organization_id", "status", "id"])),
    ]
