from datetime import datetime
from typing import Annotated

import strawberry
from strawberry import ID

from wakeboard.models import refusals as no
from wakeboard.models.agents.queries import agent_by_id
from wakeboard.models.board_settings import commands
from wakeboard.models.boards import queries
from wakeboard.models.cards.queries import list_cards
from wakeboard.models.history.queries import cards_at, find_event, list_events
from wakeboard.models.records.agent import Agent
from wakeboard.models.records.archive import ArchiveFilter
from wakeboard.models.records.board import Board, Counts
from wakeboard.models.records.card import PROSE_FIELDS, Card, CardSnapshot, CardStatus
from wakeboard.models.records.event import DETAIL_FIELDS, Event
from wakeboard.models.records.gate import Stage
from wakeboard.models.records.gate_policy import StageCounts
from wakeboard.models.stats.queries import board_stats
from wakeboard.models.stats.stats import BoardStats
from wakeboard.models.storage.paging import Page
from wakeboard.schema.connections import BoardConnection, CardConnection, CardSnapshotConnection, EventConnection, Node
from wakeboard.schema.context import Info
from wakeboard.schema.declare import (
    After,
    First,
    Last,
    about,
    field,
    given,
    holding,
    input_type,
    lazy_type,
    may_be_withheld,
    optional,
    payload,
    plain,
    shows,
    versioned,
)
from wakeboard.schema.events import BoardRef, EventType, Kinds
from wakeboard.schema.execution import Cache
from wakeboard.schema.gates import GatePolicyInput, GatePolicyType, StageCountsType
from wakeboard.schema.results import mutation
from wakeboard.schema.scalars import BigInt
from wakeboard.schema.stats import BoardStatsType

strawberry.enum(ArchiveFilter, description="Whether a list leaves out what is archived, includes it, or has only that.")


@shows(Counts)
class CardCountsType:
    """How many cards stand in each column."""

    todo: int = versioned("Cards in todo.")
    doing: int = versioned("Cards in doing.")
    blocked: int = versioned("Cards in blocked.")
    done: int = versioned("Cards in done, without the archived ones.")
    unassigned: int = versioned("Open cards with no assignee.")
    archived: int = versioned("Archived cards.")


@shows(Board)
@may_be_withheld
class BoardType(Node):
    """One agent's board, shared by everyone seated on it."""

    # A write returns its board to a caller that may not read, so each field that loads more checks for itself.

    cursor: str = versioned("The newest event's cursor.")
    paused: bool = versioned("A paused board starts nothing.")
    archived_at: datetime | None = versioned("Null unless it is archived. An archived board starts nothing either.")
    max_wakes: int = versioned("How often a card is started before it needs a person.")
    max_cards: int = versioned("How many cards agents may create in one session, and below one top-level card.")
    counts: CardCountsType = versioned("How many cards stand in each column.")
    gates: GatePolicyType | None = versioned("Its gate policy. Null unless new cards are gated.")
    created_at: datetime = versioned("When it was created.")

    @field(StageCountsType | None, cache=Cache.BY_BOARD_VERSION)
    @staticmethod
    def stage_counts(root: Board) -> StageCounts | None:
        """How many gated cards stand in each stage. Null if it has never had gates."""
        return root.gating.counts if root.gating else None

    @field(lazy_type("agents", "AgentType"))
    @staticmethod
    async def owner(root: Board, info: Info) -> Agent | None:
        """The agent that owns it and gets its digests."""
        return await agent_by_id(info.context.store, info.context.caller, root.owner_id)

    @field(CardConnection, cache=Cache.BY_BOARD_VERSION)
    @staticmethod
    async def cards(
        root: Board,
        info: Info,
        status: Annotated[list[CardStatus] | None, about("Only these columns.")] = None,
        stage: Annotated[list[Stage] | None, about("Only gated cards in these stages.")] = None,
        assignee: Annotated[str | None, about("Only this agent's cards.", names_agent=True)] = None,
        label: Annotated[str | None, about("Only cards with this label.")] = None,
        search: Annotated[
            str | None, about("Only cards with these words in their text or comments, or with this number.")
        ] = None,
        archived: Annotated[ArchiveFilter | None, about("Omitted: EXCLUDE, or with `search` INCLUDE.")] = None,
        newest_done_first: Annotated[bool, about("List the done cards from the highest number down.")] = False,
        first: First = None,
        after: After = None,
    ) -> Page[Card]:
        """Its cards in column order, and oldest first within a column."""
        queries.require_reader(info.context.caller)
        return await list_cards(
            info.context.store,
            root,
            status=status,
            stage=stage,
            assignee=assignee,
            label=label,
            search=search,
            archived=archived,
            newest_done_first=newest_done_first,
            first=first,
            after=after,
            prose=info.context.may_select((*PROSE_FIELDS, "bodyHtml", "noteHtml")),
        )

    @field(CardSnapshotConnection, cache=Cache.BY_BOARD_VERSION)
    @staticmethod
    async def cards_at(
        root: Board,
        info: Info,
        cursor: Annotated[str, about("An event's cursor.")],
        first: First = None,
        after: After = None,
    ) -> Page[CardSnapshot]:
        """The cards as they stood at a cursor, oldest first."""
        queries.require_reader(info.context.caller)
        return await cards_at(info.context.store, root, cursor, first=first, after=after)

    @field(EventType | None, cache=Cache.BY_BOARD_VERSION)
    @staticmethod
    async def event(root: Board, info: Info, number: Annotated[BigInt, about("From 1.")]) -> Event | None:
        """One event by its number, which gives the cursor of any moment. Null if there is none."""
        queries.require_reader(info.context.caller)
        return await find_event(info.context.store, root, number)

    @field(EventConnection, cache=Cache.BY_BOARD_VERSION)
    @staticmethod
    async def events(
        root: Board,
        info: Info,
        kinds: Kinds = None,
        actor: Annotated[str | None, about("Only events by this actor: an id or a name.", names_agent=True)] = None,
        since: Annotated[datetime | None, about("Only events at or after this time.")] = None,
        until: Annotated[datetime | None, about("Only events before this time.")] = None,
        first: First = None,
        after: After = None,
        last: Last = None,
        before: Annotated[str | None, about("A cursor. Stop just before it.")] = None,
    ) -> Page[Event]:
        """Its history, oldest first."""
        queries.require_reader(info.context.caller)
        return await list_events(
            info.context.store,
            root,
            kinds=kinds,
            actor=actor,
            since=since,
            until=until,
            first=first,
            after=after,
            last=last,
            before=before,
            details=info.context.may_select((*DETAIL_FIELDS, "noteHtml", "attachment")),
        )

    @field(BoardStatsType)
    @staticmethod
    async def stats(
        root: Board,
        info: Info,
        since: Annotated[datetime | None, about("The period's start. Omitted: it has 30 days.")] = None,
        until: Annotated[datetime | None, about("The period ends just before this. Omitted: now.")] = None,
    ) -> BoardStats:
        """Flow, throughput, cycle time and spend for each UTC day that a period touches: at most 366, up to today."""
        queries.require_reader(info.context.caller)
        return await board_stats(info.context.store, root, since=since, until=until)


@input_type
class EnsureBoardInput:
    """Whose board to make sure of."""

    agent_id: ID = plain("An agt_ id.")


@input_type
class ConfigureBoardInput:
    """Omitted settings stay as they are."""

    board: ID | None = optional("A brd_ id or its owner's agt_ id. Omitted: the company board.")
    paused: bool | None = optional("A paused board queues no session.")
    max_wakes: int | None = optional("How often a card is started before it needs a person, from 1 to 1,000.")
    max_cards: int | None = optional("How many cards agents may create in a session or for a goal, from 1 to 100,000.")
    gates: GatePolicyInput | None = optional("Needs an admin key. Cards created from now on are gated; null ends that.")


@payload
class BoardEnsured:
    """The agent has a board."""

    board: Board = holding(BoardType, "The board.")
    created: bool = plain("Whether this was its first use.")


@payload
class BoardConfigured:
    """The settings were changed."""

    board: Board = holding(BoardType, "The board just after.")


@field(BoardType | None)
async def board(info: Info, ref: BoardRef = None) -> Board | None:
    """One board. Null if the caller has no such board."""
    return await queries.find_board(info.context.store, info.context.caller, ref)


@field(BoardConnection)
async def boards(
    info: Info,
    archived: Annotated[ArchiveFilter | None, about("Omitted: EXCLUDE.")] = None,
    first: First = None,
    after: After = None,
) -> Page[Board]:
    """The boards that the caller can reach, oldest first."""
    return await queries.list_boards(
        info.context.store, info.context.caller, archived=archived, first=first, after=after
    )


@mutation(no.UnknownMember)
async def ensure_board(info: Info, input: EnsureBoardInput) -> BoardEnsured:
    """Get an agent's board, which is created at first use."""
    board, created = await commands.ensure_board(info.context.store, info.context.caller, **given(input))
    return BoardEnsured(board=board, created=created)


@mutation(no.NoBoard, no.InvalidInput, no.UnknownMember)
async def configure_board(info: Info, input: ConfigureBoardInput) -> BoardConfigured:
    """Pause or resume a board, or change its settings."""
    return BoardConfigured(
        board=await commands.configure_board(info.context.store, info.context.caller, **given(input))
    )
