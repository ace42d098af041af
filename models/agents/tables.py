from tortoise import Model, fields

from wakeboard.models.storage.columns import json, moment, primary_id, text, texts


class AgentRow(Model):
    id = primary_id()
    organization_id = text()
    name = text()
    folded_name = text(null=True)
    description = text()
    ceo = fields.BooleanField()
    board = fields.BooleanField()
    roster = texts()
    seat_owner_id = text(null=True)
    budget = json(null=True)
    colleagues = json()
    tools = texts(null=True)
    created_at = moment()
    deleted_at = moment(null=True)

    class Meta:
        table = "agents"
        unique_together = (("organization_id", "folded_name"),)
        indexes = (("organization_id", "id"),)


class ChargeRow(Model):
    id = primary_id()
    session_id = text()
    agent_id = text()
    root_agent_id = text()
    board_id = text(null=True)
    day = fields.DateField()
    tokens = fields.BigIntField()
    micro_usd = fields.BigIntField()

    class Meta:
        table = "charges"
        indexes = (("agent_id", "day"), ("root_agent_id", "day"), ("board_id", "day"))
