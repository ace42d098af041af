from tortoise import Model

from wakeboard.models.storage.columns import moment, primary_id, text


class SignInCodeRow(Model):
    code_hash = primary_id()
    issuer_key_id = text()
    person = text()
    expires_at = moment()

    class Meta:
        table = "sign_in_codes"
