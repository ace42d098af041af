"""The lease on a duty that has one owner at a time, such as sending a webhook or running a landing queue.

Each function returns the record for its caller to store. `work` completes "another worker is …" in a refusal.
"""

from typing import TypeVar

from msgspec.structs import replace

from wakeboard.models.records.duty import Duty
from wakeboard.models.refusals import AlreadyClaimed
from wakeboard.models.unit_of_work import UnitOfWork

D = TypeVar("D", bound=Duty)


def claimed(uow: UnitOfWork, duty: D, holder: str, work: str) -> D:
    if duty.holder != holder and duty.is_claimed(uow.now):
        raise AlreadyClaimed(f"Another worker is {work}. Try again later.", None)
    return replace(duty, holder=holder, held_until=uow.now + uow.tuning.lease)


def renewed(uow: UnitOfWork, duty: D, holder: str, work: str) -> D:
    """Call this in each write that only the holder may make. A lease that has lapsed is good until it is taken over."""
    if duty.holder != holder:
        raise AlreadyClaimed(f"Your turn at {work} is over. Stop, and claim it again.", None)
    return replace(duty, held_until=uow.now + uow.tuning.lease)


def released(duty: D) -> D:
    return replace(duty, holder=None, held_until=None)
