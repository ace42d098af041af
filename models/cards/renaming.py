"""A renamed agent's cards and live sessions take its new name."""

from msgspec.structs import replace

from wakeboard.models.events.recording import differences, record
from wakeboard.models.follow_ups import AgentRenamed
from wakeboard.models.named_queries.sessions import PAID_BY
from wakeboard.models.records.card import Card
from wakeboard.models.records.event import EventKind
from wakeboard.models.storage.query import NamedQuery
from wakeboard.models.unit_of_work import UnitOfWork

_CARDS_NAMING = NamedQuery(
    Card,
    """SELECT * FROM cards WHERE board_id = wanted.board AND (
           assignee = wanted.agent OR runs <> '{}' OR stopping <> '{}' OR gate -> 'workers' ? wanted.agent
           OR gate -> 'reviews' @> jsonb_build_array(jsonb_build_object('reviewer', wanted.agent)))""",
    board="text",
    agent="text",
)


def rename_on_cards(uow: UnitOfWork, renamed: AgentRenamed) -> None:
    """Not through `save_card`, which would take it for a hand-over and stop the card's run."""
    agent = renamed.agent
    queries = [_CARDS_NAMING(board_id, agent.name) for board_id in renamed.board_ids]
    uow.expect(queries)
    for before in uow.find(queries[0], lambda card: card.organization_id == agent.organization_id):
        card = _with_new_name(before, renamed)
        if card != before:
            card = uow.put(replace(card, version=card.version + 1, updated_at=uow.now))
            changes = differences(before, card, ["assignee"])
            record(uow, card.board_id, EventKind.EDITED, reason="agent_renamed", card=card, changes=changes)


def rename_in_sessions(uow: UnitOfWork, renamed: AgentRenamed) -> None:
    agent = renamed.agent
    for session in uow.find(PAID_BY(agent.organization_id, agent.id), lambda s: s.live and s.agent_id == agent.id):
        uow.put(replace(session, agent=renamed.new_name))


def _with_new_name(card: Card, renamed: AgentRenamed) -> Card:
    # Who worked on a gated card must follow too, or the agent could review its own work under its new name.
    gate = card.gate and replace(
        card.gate,
        workers=renamed.names(card.gate.workers),
        reviews=tuple(replace(review, reviewer=renamed.name(review.reviewer)) for review in card.gate.reviews),
    )
    return replace(
        card,
        assignee=card.assignee and renamed.name(card.assignee),
        runs={session_id: replace(run, agent=renamed.name(run.agent)) for session_id, run in card.runs.items()},
        stopping={session_id: name and renamed.name(name) for session_id, name in card.stopping.items()},
        gate=gate,
    )
