from datetime import datetime
from typing import Annotated

from wakeboard.models.storage.columns import PRIMARY_KEY, References, table
from wakeboard.models.storage.rows import Row


@table("sign_in_codes")
class SignInCode(Row, frozen=True):
    """A code that a browser exchanges, once, for a key of its own."""

    code_hash: Annotated[str, PRIMARY_KEY]
    issuer_key_id: Annotated[str, References("Key")]
    person: str
    expires_at: datetime
