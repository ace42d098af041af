from tortoise import Model, fields

from wakeboard.models.storage.columns import moment, primary_id, text, texts


class InstallationRow(Model):
    """The one row that all servers of this database share."""

    id = primary_id()
    last_seen_at = moment()
    outage_ended_at = moment()
    outage_seconds = fields.FloatField()

    class Meta:
        table = "installation"


class OrganizationRow(Model):
    id = primary_id()
    name = text()
    created_at = moment()

    class Meta:
        table = "organizations"


class KeyRow(Model):
    id = primary_id()
    organization_id = text()
    name = text()
    token_hash = fields.CharField(max_length=64, unique=True)
    scopes = texts()
    person = text(null=True)
    person_id = text(null=True)
    agents = texts(null=True)
    created_at = moment()
    expires_at = moment(null=True)
    revoked_at = moment(null=True)

    class Meta:
        table = "keys"
        indexes = (("organization_id", "id"),)
