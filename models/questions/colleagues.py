"""Whom a session can ask."""

from wakeboard.models import text
from wakeboard.models.named_queries.agents import AGENT
from wakeboard.models.named_queries.questions import RUNNING_CREW, RUNNING_IN_TREE
from wakeboard.models.records.agent import Colleagues, fold
from wakeboard.models.records.session import Session, SessionStatus
from wakeboard.models.refusals import AmbiguousColleague, DoesNotAnswer, MayNotAsk, NoSuchColleague
from wakeboard.models.unit_of_work import UnitOfWork

_MOST_LISTED = 20


def settings_of(uow: UnitOfWork, session: Session) -> Colleagues:
    return uow.require(AGENT(session.agent_id)).colleagues


def choose_colleague(uow: UnitOfWork, asker: Session, to: str) -> Session:
    """The one running colleague that `to` names, by its agent or its id, if it may be asked and answers."""
    allowed = settings_of(uow, asker).ask
    folded = None if allowed is None else set(map(fold, allowed))

    def may_ask(other: Session) -> bool:
        return folded is None or fold(other.agent) in folded

    running, name = _colleagues(uow, asker), fold(to)
    named = [other for other in running if other.id == name] or [o for o in running if fold(o.agent) == name]
    if not named:
        listed = ", ".join([f"{other.agent} ({other.id})" for other in running if may_ask(other)][:_MOST_LISTED])
        raise NoSuchColleague(f"No colleague {text.quoted(to)} is running now. You can ask: {listed or 'nobody'}.")
    colleague = named[0]
    if not may_ask(colleague):
        raise MayNotAsk(f"{asker.agent} may ask only: {', '.join(allowed or ()) or 'nobody'}.")
    if len(named) > 1:
        ids = [other.id for other in named]
        raise AmbiguousColleague(f"{colleague.agent} runs more than once. Ask one by its id: {', '.join(ids)}.", ids)
    if colleague.shadow:
        raise DoesNotAnswer(f"{colleague.agent} is a shadow session, which answers no questions. Go on without it.")
    if not settings_of(uow, colleague).answer:
        raise DoesNotAnswer(f"{colleague.agent} is set not to answer questions. Go on without it.")
    return colleague


def _colleagues(uow: UnitOfWork, asker: Session) -> list[Session]:
    def runs(other: Session) -> bool:
        return other.status is SessionStatus.RUNNING and other.id != asker.id

    def is_kin(other: Session) -> bool:
        is_sibling = asker.parent_id is not None and other.parent_id == asker.parent_id
        return is_sibling or other.id == asker.parent_id or other.parent_id == asker.id

    found = uow.find(RUNNING_IN_TREE(asker.root_id), lambda other: runs(other) and is_kin(other))
    if asker.board_id and settings_of(uow, asker).crew:
        crew = RUNNING_CREW(asker.organization_id, asker.board_id)
        seated = uow.find(crew, lambda other: runs(other) and other.board_id == asker.board_id and not is_kin(other))
        uow.expect(AGENT(other.agent_id) for other in seated)
        found += [other for other in seated if settings_of(uow, other).crew]
    return sorted(found, key=lambda other: other.id)
