"""Giving an agent another name. Much refers to an agent by name, and all that is still in use follows it.

History, comments and ended sessions keep the name that it had then.
"""

from msgspec.structs import replace

from wakeboard.models import follow_ups
from wakeboard.models.agents.members import member
from wakeboard.models.agents.rules import check_new_name, lock_every_board
from wakeboard.models.events.recording import record
from wakeboard.models.feed import topics
from wakeboard.models.follow_ups import AgentRenamed
from wakeboard.models.named_queries.agents import AGENT
from wakeboard.models.records.agent import Agent, fold
from wakeboard.models.records.event import EVERYONE, EventKind
from wakeboard.models.records.key import Key
from wakeboard.models.storage.query import NamedQuery
from wakeboard.models.unit_of_work import UnitOfWork

_KEYS_LIMITED_TO = NamedQuery(
    Key,
    "SELECT * FROM keys WHERE organization_id = wanted.organization AND wanted.name = ANY(agents)",
    organization="text",
    name="text",
)


def rename(uow: UnitOfWork, name: str, new_name: str) -> Agent:
    before = member(uow, name)
    check_new_name(uow, "new_name", new_name, of=before)
    if new_name.strip() == before.name:
        return before
    team, board_ids = lock_every_board(uow, before.organization_id)
    renamed = follow_ups.AgentRenamed(before, new_name.strip(), board_ids)
    uow.put(replace(before, name=renamed.new_name, folded_name=fold(new_name)))
    for agent in team:
        _rename_in_settings(uow, uow.require(AGENT(agent.id)), renamed)
    for board_id in board_ids:
        _rename_on_board(uow, board_id, renamed)
    _rename_in_keys(uow, before, fold(new_name))
    uow.follow_up(renamed)
    uow.signal(topics.rights_of(before.organization_id))
    uow.signal(topics.queue_of(before.organization_id))
    return uow.require(AGENT(before.id))


def _rename_in_settings(uow: UnitOfWork, agent: Agent, renamed: AgentRenamed) -> None:
    ask = agent.colleagues.ask and tuple(
        renamed.new_name if fold(name) == renamed.agent.folded_name else name for name in agent.colleagues.ask
    )
    after = replace(agent, roster=renamed.names(agent.roster), colleagues=replace(agent.colleagues, ask=ask))
    if after != agent:
        uow.put(after)


def _rename_on_board(uow: UnitOfWork, board_id: str, renamed: AgentRenamed) -> None:
    before = uow.board(board_id)
    gating = before.gating and replace(
        before.gating,
        policy=replace(before.gating.policy, reviewers=renamed.names(before.gating.policy.reviewers)),
        open_reviews=renamed.keys(before.gating.open_reviews),
    )
    board = replace(before, gating=gating, out_of_budget=renamed.keys(before.out_of_budget))
    uow.put(replace(board, cooldowns=renamed.keys(board.cooldowns), failed_cards=renamed.keys(board.failed_cards)))
    if before.opened:  # Answers about a board are kept until its next event, and they show agents' names.
        record(uow, board_id, EventKind.BOARD_CHANGED, reason="agent_renamed", affects=(EVERYONE,))


def _rename_in_keys(uow: UnitOfWork, agent: Agent, folded_name: str) -> None:
    def is_limited_to_it(key: Key) -> bool:
        return key.organization_id == agent.organization_id and agent.folded_name in (key.agents or ())

    for key in uow.find(_KEYS_LIMITED_TO(agent.organization_id, agent.folded_name), is_limited_to_it):
        names = (folded_name if name == agent.folded_name else name for name in key.agents or ())
        uow.put(replace(key, agents=tuple(names)))
