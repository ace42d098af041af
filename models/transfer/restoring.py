"""Puts an export into an organization. Whatever a record points at must be in the file, and on its own board."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

import asyncpg
from msgspec.structs import replace

from wakeboard.models.agents.seats import seat_owner
from wakeboard.models.cards.changes import counted
from wakeboard.models.ids import board_of
from wakeboard.models.named_queries.agents import EVERY_AGENT
from wakeboard.models.notes.draft import Draft
from wakeboard.models.notes.views import weigh_body
from wakeboard.models.records.agent import Agent, fold
from wakeboard.models.records.attachment import Attachment
from wakeboard.models.records.board import Board, Counts
from wakeboard.models.records.card import Card, CardStatus
from wakeboard.models.records.charge import Charge
from wakeboard.models.records.comment import Comment
from wakeboard.models.records.event import Event, EventKind
from wakeboard.models.records.gate_policy import StageCounts
from wakeboard.models.records.note import Note, Notebook, note_id
from wakeboard.models.records.schedule import Schedule
from wakeboard.models.records.session import Session
from wakeboard.models.refusals import InvalidInput
from wakeboard.models.stages.transitions import counted_as
from wakeboard.models.storage.query import load
from wakeboard.models.storage.rows import Row
from wakeboard.models.storage.saving import insert
from wakeboard.models.transfer.attachments import restore_attachments
from wakeboard.models.transfer.context import ImportContext
from wakeboard.models.transfer.identity import choose_ids, require_nothing_new
from wakeboard.models.transfer.lines import bad_line, board_without_run_state, card_without_run_state
from wakeboard.models.transfer.links import Links
from wakeboard.models.transfer.staging import Staged

_CARDS = """SELECT card.* FROM unnest($1::text[]) wanted(id),
            LATERAL (SELECT id, board_id, number, status FROM cards WHERE id = wanted.id OFFSET 0) card"""
_COMMENTS = """SELECT comment.* FROM unnest($1::text[]) wanted(id),
               LATERAL (SELECT id, card_id, number FROM comments WHERE id = wanted.id OFFSET 0) comment"""


async def restore(context: ImportContext, digest_secret: str) -> None:
    organization_id = context.caller.organization_id
    if not (await context.staging.has("wakeboard") and await context.staging.has("end")):
        raise InvalidInput("The export lacks its first or its last line, so it was cut short. Export again.", "records")
    await context.connection.execute("SELECT FROM organizations WHERE id = $1 FOR NO KEY UPDATE", organization_id)
    (present,) = (await load(context.connection, [EVERY_AGENT(organization_id)])).values()
    if await choose_ids(context, await context.staging.all("agent", Agent, counted=False), present):
        await require_nothing_new(context, present)
        return
    # Boards and agents are stored last, since their counts come from the records that point at them.
    await context.connection.execute("SET CONSTRAINTS ALL DEFERRED")
    restorer = _Restorer(context)
    await restorer.read_team(present)
    await restorer.cards()
    await restorer.comments()
    await restorer.events()
    await restore_attachments(context, restorer.store_attachments)
    await restorer.notes(digest_secret)
    await restorer.charges()
    await restorer.sessions()
    await restorer.store_team()
    await context.connection.execute("SET CONSTRAINTS ALL IMMEDIATE")


class _Restorer:
    """Only the team is held in memory: agents, their boards and their schedules."""

    def __init__(self, context: ImportContext) -> None:
        self._context = context
        self._staging = context.staging
        self._organization_id = context.caller.organization_id
        self._now = context.store.now()
        self._lines: dict[str, int] = {}
        self._agents: dict[str, Agent] = {}
        self._live: dict[str, Agent] = {}
        self._boards: dict[str, Board] = {}
        # Includes the boards of agents that were created during the export, which have no line of their own.
        self._every_board: set[str] = set()
        self._schedules: dict[str, Schedule] = {}
        # Worked out from the records, by board.
        self._counts: dict[str, Counts] = {}
        self._stages: dict[str, Counter[str]] = {}
        self._uncreated: Counter[str] = Counter()
        self._last_cards: dict[str, int] = {}
        self._newest: dict[str, Event] = {}

    async def read_team(self, present: list[Agent]) -> None:
        taken = {agent.folded_name for agent in present}
        ceo = next((agent for agent in present if agent.ceo), None)
        for line, agent in await self._staging.all("agent", Agent):
            agent = replace(agent, organization_id=self._organization_id, folded_name=None, seat_owner_id=None)
            if not agent.live:
                agent = replace(agent, ceo=False, board=False, roster=())
            elif fold(agent.name) in taken:
                advice = "Import into an organization without it, and apply the team file afterwards."
                raise bad_line(line, f"There is already an agent named {agent.name}. {advice}")
            elif agent.ceo and ceo:
                raise bad_line(line, f"{agent.name} is a CEO, and so is {ceo.name}. There can be only one.")
            else:
                agent = self._live[agent.name] = replace(agent, folded_name=fold(agent.name))
                taken.add(agent.folded_name)
            if agent.ceo and any(other.live for other in present):
                raise bad_line(line, f"{agent.name} would be CEO over agents that are here. Use an empty organization.")
            ceo = agent if agent.ceo else ceo
            self._agents[agent.id], self._lines[agent.id] = agent, line
        self._seat(ceo)
        self._every_board = set(map(board_of, self._agents))

        for line, board in await self._staging.all("board", Board):
            if board.owner_id not in self._agents or board.id != board_of(board.owner_id):
                raise bad_line(line, "The board's owner is not in the file.")
            self._boards[board.id], self._lines[board.id] = board_without_run_state(board), line
        for line, schedule in await self._staging.all("schedule", Schedule):
            if self._live.get(schedule.agent) is not self._agents.get(schedule.agent_id, False):
                raise bad_line(line, "The schedule's agent is not in the file.")
            self._schedules[schedule.id], self._lines[schedule.id] = schedule, line

    def _seat(self, ceo: Agent | None) -> None:
        leads: dict[str, list[Agent]] = {}
        for lead in self._live.values():
            for name in lead.roster:
                leads.setdefault(name, []).append(lead)
        for agent in self._live.values():
            owner = seat_owner(agent, leads.get(agent.name, ()), ceo)
            roster = tuple(name for name in agent.roster if name in self._live)
            self._agents[agent.id] = replace(agent, roster=roster, seat_owner_id=owner.id if owner else None)
        self._live = {name: self._agents[agent.id] for name, agent in self._live.items()}

    async def cards(self) -> None:
        links, linked = Links(), False
        async for batch in self._staging.batches("card", Card):
            await self._insert(batch, [self._card(line, card) for line, card in batch])
            self._context.tally.cards += len(batch)
            for line, card in batch:
                links.add(line, card.id, card.blockers, card.parent_id)
                linked = linked or bool(card.blockers or card.blocked_by or card.parent_id)
        if not linked:
            return
        async for batch in self._staging.batches("card", Card, counted=False):
            others = await self._find(_CARDS, (other for _, c in batch for other in (*c.blockers, c.parent_id)))
            for line, card in batch:
                for other in filter(None, (*card.blockers, card.parent_id)):
                    self._on_board(line, others, other, card.board_id)
                still_open = {other for other in card.blockers if others[other]["status"] != CardStatus.DONE}
                if card.status is not CardStatus.DONE and still_open != set(card.blocked_by):
                    raise bad_line(line, "`blocked_by` is not the open ones among the card's `blockers`.")
        links.require_no_cycle()

    def _card(self, line: int, card: Card) -> Card:
        board = self._board(line, card.board_id)
        if card.gate and not board.gating:
            raise bad_line(line, "The card is gated, and its board has no gate policy.")
        # The team is exported after the boards, and may have lost an agent or a schedule meanwhile.
        if card.schedule_id and card.schedule_id not in self._schedules:
            card = replace(card, schedule_id=None, assignee=None)
        if card.assignee and card.assignee not in self._live and card.status is not CardStatus.DONE:
            card = replace(card, assignee=None, deleted_assignee=card.assignee)
            self._context.tally.unknown_assignees += 1
        card = card_without_run_state(replace(card, organization_id=self._organization_id))
        self._counts[board.id] = counted(self._counts.get(board.id, Counts()), card, 1)
        self._uncreated[board.id] += 1
        if card.gate:
            self._stages.setdefault(board.id, Counter()).update(counted_as(card))
        return card

    async def comments(self) -> None:
        async for batch in self._staging.batches("comment", Comment):
            cards = await self._find(_CARDS, (comment.card_id for _, comment in batch))
            for line, comment in batch:
                self._on_board(line, cards, comment.card_id, comment.board_id)
            await self._insert(batch, [comment for _, comment in batch])
            self._context.tally.comments += len(batch)

    async def store_attachments(self, batch: list[Staged[Attachment]]) -> None:
        cards = await self._find(_CARDS, (attachment.card_id for _, attachment in batch))
        for line, attachment in batch:
            self._on_board(line, cards, attachment.card_id, attachment.board_id)
            if not 0 < attachment.number <= self._boards[attachment.board_id].last_event:
                raise bad_line(line, "The attachment's event is not in the file.")
        await self._insert(batch, [attachment for _, attachment in batch])

    async def events(self) -> None:
        async for batch in self._staging.batches("event", Event):
            cards = await self._find(_CARDS, (each for _, e in batch for each in (e.card_id, *e.affected_ids)))
            comments = await self._find(_COMMENTS, (event.comment_id for _, event in batch))
            for line, event in batch:
                self._follow(line, event)
                for card_id in filter(None, (event.card_id, *event.affected_ids)):
                    self._on_board(line, cards, card_id, event.board_id)
                if event.card_id and event.kind is EventKind.CREATED:
                    self._count_creation(event, cards[event.card_id]["number"])
                comment = comments.get(event.comment_id)
                if event.comment_id and not (comment and comment["card_id"] == event.card_id):
                    raise bad_line(line, "The event's comment is not in the file.")
            await self._insert(batch, [event for _, event in batch])
            self._context.tally.events += len(batch)

    def _count_creation(self, event: Event, card_number: int) -> None:
        """History relies on cards being numbered in the order of their creation, and never ahead of its events."""
        if self._last_cards.get(event.board_id, 0) < card_number <= event.number:
            self._last_cards[event.board_id] = card_number
            self._uncreated[event.board_id] -= 1

    def _follow(self, line: int, event: Event) -> None:
        last = self._newest.get(self._board(line, event.board_id).id)
        expected = last.number + 1 if last else 1
        if event.number != expected:
            raise bad_line(line, f"This is event {event.number} of its board, where event {expected} should be.")
        if last and event.at < last.at:
            raise bad_line(line, "The event is older than the one before it.")
        self._newest[event.board_id] = replace(event, changes=(), snapshot=None)

    async def notes(self, secret: str) -> None:
        notebooks: dict[str, Notebook] = {}
        async for batch in self._staging.batches("note", Note):
            notes = []
            for line, note in batch:
                board_id, draft = self._board(line, note.notebook_id).id, Draft.checked(note.text, note.kind, note.tags)
                book = notebooks.get(board_id) or Notebook(id=board_id, guard_id=board_id)
                # The note that replaced this one may be gone, but its number stays used.
                last = max(book.last_number, note.number, note.superseded_by or 0)
                notebooks[board_id] = replace(book, last_number=last, held=book.held + 1)
                place = {"id": note_id(board_id, note.number), "guard_id": board_id}
                derived: dict[str, Any] = {"digest": draft.digest(secret), "gist": draft.gist, **place}
                notes.append(
                    replace(note, organization_id=self._organization_id, weight=weigh_body(note.text), **derived)
                )
            await self._insert(batch, notes)
            self._context.tally.notes += len(batch)
        await insert(self._context.connection, list(notebooks.values()))

    async def charges(self) -> None:
        async for batch in self._staging.batches("charge", Charge):
            for line, charge in batch:
                self._require_agents_and_board(line, charge)
            await self._insert(batch, [replace(each, id=f"{each.session_id}:{each.day}") for _, each in batch])

    async def sessions(self) -> None:
        async for batch in self._staging.batches("session", Session):
            found = await self._find(_CARDS, (session.card_id for _, session in batch))
            # Sessions are exported after the boards, and one may be on a card that was created meanwhile.
            cards = {card_id for card_id, card in found.items() if card["board_id"] in self._boards}
            sessions = []
            for line, session in batch:
                self._require_agents_and_board(line, session)
                card_id = session.card_id if session.card_id in cards else None
                sessions.append(replace(session, organization_id=self._organization_id, card_id=card_id))
            await self._insert(batch, sessions)

    def _require_agents_and_board(self, line: int, record: Charge | Session) -> None:
        if not {record.agent_id, record.root_agent_id} <= self._agents.keys():
            raise bad_line(line, "The record's agent is not in the file.")
        if record.board_id is not None and record.board_id not in self._every_board:
            raise bad_line(line, "The record's board is not in the file.")

    async def store_team(self) -> None:
        cards = await self._find(_CARDS, (schedule.card_id for schedule in self._schedules.values()))
        standing = {card_id for card_id, card in cards.items() if card["board_id"] in self._boards}
        schedules = [
            replace(
                schedule,
                organization_id=self._organization_id,
                card_id=schedule.card_id if schedule.card_id in standing else None,
                next_fire_at=None if schedule.paused else schedule.next_fire_at,
                deleted_at=None,
            )
            for schedule in self._schedules.values()
        ]
        boards = [self._finished_board(agent) for agent in self._agents.values()]
        kinds: list[Sequence[Any]] = [list(self._agents.values()), boards, schedules]
        for records in kinds:
            await self._insert([Staged(self._lines.get(record.id, 1), record) for record in records], records)
        tally = self._context.tally
        tally.agents, tally.boards = len(self._live), sum(board.opened for board in boards)
        tally.schedules = len(schedules)
        self._context.boards += [board.id for board in boards if board.sweep_at]

    def _finished_board(self, owner: Agent) -> Board:
        board_id = board_of(owner.id)
        if (board := self._boards.get(board_id)) is None:
            return Board(id=board_id, organization_id=self._organization_id, owner_id=owner.id, created_at=self._now)
        newest = self._newest.get(board_id)
        if board.last_event != (found := newest.number if newest else 0):
            raise bad_line(self._lines[board_id], f"The board has {board.last_event} events, and the file {found}.")
        if self._uncreated[board_id]:
            raise bad_line(self._lines[board_id], "The board has a card whose creation is not in its history.")
        return replace(
            board,
            organization_id=self._organization_id,
            counts=self._counts.get(board_id, Counts()),
            gating=board.gating and replace(board.gating, counts=StageCounts(**self._stages.get(board_id, Counter()))),
            last_event_at=newest.at if newest else None,
            last_card=self._last_cards.get(board_id, 0),
            sweep_at=self._now if newest else None,
            next_retry_at=self._now if newest else None,  # The first sweep finds the true one.
        )

    def _board(self, line: int, board_id: str) -> Board:
        if board_id not in self._boards:
            raise bad_line(line, "The record's board is not in the file.")
        return self._boards[board_id]

    def _on_board(self, line: int, found: dict[Any, asyncpg.Record], card_id: str, board_id: str) -> None:
        if card_id not in found or found[card_id]["board_id"] != self._board(line, board_id).id:
            raise bad_line(line, "The record names a card that the file does not have on that board.")

    async def _find(self, sql: str, ids: Iterable[str | None]) -> dict[Any, asyncpg.Record]:
        wanted = list(set(filter(None, ids)))
        return {row["id"]: row for row in await self._context.connection.fetch(sql, wanted)} if wanted else {}

    async def _insert(self, batch: Sequence[Staged[Any]], rows: Sequence[Row]) -> None:
        try:
            await insert(self._context.connection, rows)
        except (asyncpg.DataError, asyncpg.IntegrityConstraintViolationError) as error:
            lines = [line for line, _ in batch]
            where = f"A record from here to line {max(lines)}" if len(lines) > 1 else "The record"
            raise bad_line(min(lines), f"{where} cannot be stored: {error.args[0]}.") from None
