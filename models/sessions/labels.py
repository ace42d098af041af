"""Labels, such as `untrusted`, follow text from one session to another. A session never loses a label."""

from collections.abc import Iterable

from msgspec.structs import replace

from wakeboard.models.named_queries.sessions import SESSION
from wakeboard.models.records.session import Session
from wakeboard.models.unit_of_work import UnitOfWork


def join_labels(uow: UnitOfWork, session_id: str, labels: Iterable[str]) -> Session:
    session = uow.require(SESSION(session_id))
    joined = tuple(dict.fromkeys((*session.labels, *labels)))
    return session if joined == session.labels else uow.put(replace(session, labels=joined))
