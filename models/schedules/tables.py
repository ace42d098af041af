from tortoise import Model, fields

from wakeboard.models.storage.columns import moment, primary_id, text


class ScheduleRow(Model):
    id = primary_id()
    organization_id = text()
    agent_id = text()
    agent = text()
    key = text(null=True)
    cron = text()
    timezone = text()
    prompt = text()
    paused = fields.BooleanField()
    next_fire_at = moment(null=True)
    card_id = text(null=True)
    last_fired_at = moment(null=True)
    last_session_id = text(null=True)
    skipped_because = text(null=True)
    created_at = moment()
    deleted_at = moment(null=True)

    class Meta:
        table = "schedules"
        unique_together = (("organization_id", "key"),)
        indexes = (("organization_id", "id"), ("agent_id", "id"), ("next_fire_at",))
