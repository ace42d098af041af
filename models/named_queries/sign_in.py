from wakeboard.models.records.caller import Caller
from wakeboard.models.storage.query import NamedQuery

CODE_PREFIX = "wbc_"

# A code counts as a key with no scope, so all that it can do is be redeemed. It dies with the key that issued it.
CODE_CALLER = NamedQuery(
    Caller,
    """SELECT 'sign-in' AS id, c.person AS name, k.organization_id, c.code_hash AS token_hash, c.code_hash AS key_id
       FROM sign_in_codes c JOIN keys k ON k.id = c.issuer_key_id
       WHERE c.code_hash = wanted.hash AND c.expires_at > now() AND k.revoked_at IS NULL""",
    hash="text",
)
