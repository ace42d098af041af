"""A write that carries an idempotency key is made once. A repeat gets the first one's outcome."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

from msgspec.structs import replace

from wakeboard.models.errors import BadInput, IdempotencyConflict
from wakeboard.models.ids import derived_id
from wakeboard.models.receipts.outcomes import needs_receipt, pack, unpack
from wakeboard.models.records.caller import Caller
from wakeboard.models.records.receipt import Receipt
from wakeboard.models.storage.query import NamedQuery
from wakeboard.models.unit_of_work import UnitOfWork

KEPT_FOR = timedelta(hours=24)
LONGEST_KEY = 255


RECEIPT = NamedQuery(Receipt, "SELECT * FROM receipts WHERE id = wanted.id", id="text")


@dataclass(eq=False)
class IdempotencyKey:
    """One request's key. It covers the first write that the request makes."""

    receipt_id: str
    fingerprint: str
    used: bool = False
    replayed: bool = False

    def wrap(self, rule: Callable[[UnitOfWork], Any]) -> Callable[[UnitOfWork], Any]:
        self.used = True

        def once(uow: UnitOfWork) -> Any:
            receipt = uow.get(RECEIPT(self.receipt_id))
            self.replayed = receipt is not None and receipt.fingerprint == self.fingerprint
            if receipt is None:
                outcome = rule(uow)
                if needs_receipt(outcome):
                    kept = None if hasattr(outcome, "token") else [pack(uow, outcome)]
                    uow.add(Receipt(id=self.receipt_id, fingerprint=self.fingerprint, outcome=kept, created_at=uow.now))
                return outcome
            if not self.replayed:
                raise IdempotencyConflict("This Idempotency-Key was used for another request. Use a new key.")
            # An outcome with a token is never stored. Its rule knows a repeat by itself, and issues a new one.
            return rule(uow) if receipt.outcome is None else unpack(uow, receipt.outcome[0])

        return once


def with_key(caller: Caller, key: str, request: bytes) -> Caller:
    """The caller, for one request. `request` is whatever tells it from any other."""
    if not (key and len(key) <= LONGEST_KEY and key.isprintable()):
        raise BadInput(f"An Idempotency-Key is 1 to {LONGEST_KEY} printable characters.")
    # Salted with the key, which is not stored, so that the request's text cannot be guessed from it.
    fingerprint = hashlib.sha256(key.encode() + b"\0" + request).hexdigest()
    return replace(caller, idempotency=IdempotencyKey(derived_id("rcp", caller.key_id or caller.id, key), fingerprint))
