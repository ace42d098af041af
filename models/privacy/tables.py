from tortoise import Model, fields

from wakeboard.models.storage.columns import moment, primary_id, text


class PolicyRow(Model):
    id = primary_id()
    digest_secret = text()
    retention_days = fields.IntField(null=True)

    class Meta:
        table = "policies"


class AuditRow(Model):
    id = primary_id()
    organization_id = text()
    actor_id = text()
    actor_name = text()
    key_id = text()
    action = text()
    target_id = text()
    detail = text(null=True)
    at = moment()

    class Meta:
        table = "audit_log"
        indexes = (("organization_id", "id"), ("target_id", "id"))
