"""`client.board`: boards, cards and their history.

`board` is a brd_ id or its owner's agt_ id. It defaults to a session's own board, or for a key the company board.
"""

from collections.abc import AsyncGenerator, Callable, Mapping, Sequence
from contextlib import aclosing
from datetime import datetime
from typing import Any

import msgspec

from wakeboard.client.attachments import CommentWithAttachments
from wakeboard.client.errors import ApiError, ClientError
from wakeboard.client.link import Arguments, given
from wakeboard.client.modes import Calls, Mode, call, stream
from wakeboard.client.types import (
    UNSET,
    ArchiveFilter,
    Board,
    BoardState,
    BoardStats,
    Card,
    CardCreated,
    CardSnapshot,
    CardStatus,
    CardWithUsage,
    Clearable,
    Comment,
    Event,
    Refusal,
    Stage,
    selection,
)


class BoardCalls(Calls[Mode]):
    @call
    async def get(self, board: str | None = None) -> Board | None:
        return await self._link.fetch(Board, "($ref: ID)", "board(ref: $ref)", {"ref": board})

    @stream
    def all(self, *, archived: ArchiveFilter | None = None) -> AsyncGenerator[Board, None]:
        return self._link.records(Board, "boards", {"archived": ("ArchiveFilter", archived)})

    @call
    async def ensure(self, agent_id: str) -> BoardState | Refusal:
        """The board that an agent owns, created if need be."""
        input = {"agentId": agent_id}
        return await self._link.mutate_for(BoardState, "ensureBoard", input, "BoardEnsured.board", repeatable=True)

    @call
    async def configure(
        self,
        board: str | None = None,
        *,
        paused: bool | None = None,
        max_wakes: int | None = None,
        max_cards: int | None = None,
        gates: Clearable[Mapping[str, Any]] = UNSET,
    ) -> BoardState | Refusal:
        input = given(board=board, paused=paused, maxWakes=max_wakes, maxCards=max_cards) | {"gates": gates}
        return await self._link.mutate_for(
            BoardState, "configureBoard", input, "BoardConfigured.board", repeatable=True
        )

    @call
    async def card(self, card_id: str) -> CardWithUsage | None:
        return await self._link.fetch(CardWithUsage, "($id: ID!)", "card(id: $id)", {"id": card_id})

    @call
    async def card_named(self, name: str, board: str | None = None) -> Card | None:
        """By its number or key on that board, or by the start of its id. A name that fits several is an error."""
        field, variables = "cardNamed(name: $name, board: $board)", {"name": name, "board": board}
        return await self._link.fetch(Card, "($name: String!, $board: ID)", field, variables)

    @stream
    def cards(
        self,
        board: str | None = None,
        *,
        status: Sequence[CardStatus] | None = None,
        stage: Sequence[Stage] | None = None,
        assignee: str | None = None,
        label: str | None = None,
        search: str | None = None,
        archived: ArchiveFilter | None = None,
        newest_done_first: bool = False,
    ) -> AsyncGenerator[CardWithUsage, None]:
        """Unless `archived` says otherwise, only a search finds archived cards."""
        filters = {
            "status": ("[CardStatus!]", status),
            "stage": ("[Stage!]", stage),
            "assignee": ("String", assignee),
            "label": ("String", label),
            "search": ("String", search),
            "archived": ("ArchiveFilter", archived),
            "newestDoneFirst": ("Boolean!", newest_done_first or None),
        }
        return self._link.records(CardWithUsage, "cards", filters, ("board", board))

    @stream
    def cards_at(self, cursor: str, board: str | None = None) -> AsyncGenerator[CardSnapshot, None]:
        """The cards as they stood at an event's cursor."""
        return self._link.records(CardSnapshot, "cardsAt", {"cursor": ("String!", cursor)}, ("board", board))

    @stream
    def children(self, card_id: str) -> AsyncGenerator[Card, None]:
        return self._link.records(Card, "children", {}, ("card", card_id))

    @stream
    def comments(self, card_id: str) -> AsyncGenerator[CommentWithAttachments, None]:
        return self._link.records(CommentWithAttachments, "comments", {}, ("card", card_id))

    @stream
    def history(self, card_id: str) -> AsyncGenerator[Event, None]:
        """One card's events so far."""
        return self._link.records(Event, "history", {}, ("card", card_id))

    @stream
    def events(
        self,
        board: str | None = None,
        *,
        after: str | None = None,
        kinds: Sequence[str] | None = None,
        actor: str | None = None,
        since: datetime | None = None,
        until: datetime | None = None,
        newest_first: bool = False,
    ) -> AsyncGenerator[Event, None]:
        """The board's events so far."""
        filters = {
            "after": ("String", after),
            "kinds": ("[EventKind!]", kinds),
            "actor": ("String", actor),
            "since": ("DateTime", since),
            "until": ("DateTime", until),
        }
        return self._link.records(Event, "events", filters, ("board", board), backwards=newest_first)

    @call
    async def cursor_at(self, moment: datetime, board: str | None = None) -> str | None:
        """The cursor of the last event before a moment, for `cards_at` or `watch`. None if there was none yet."""
        event = await self._one_event(board, {"until": ("DateTime", moment)}, last=True)
        return event.cursor if event else None

    @call
    async def stats(
        self, board: str | None = None, *, since: datetime | None = None, until: datetime | None = None
    ) -> BoardStats:
        """Flow, cycle time and spend, over the whole UTC days that the period touches."""
        document = (
            "query($ref: ID, $since: DateTime, $until: DateTime)"
            f" {{ board(ref: $ref) {{ stats(since: $since, until: $until) {{ {selection(BoardStats)} }} }} }}"
        )
        found = (await self._link.execute(document, given(ref=board, since=since, until=until), repeatable=True))[
            "board"
        ]
        if found is None:
            raise ApiError.of("There is no such board.", "NOT_FOUND")
        return msgspec.convert(found["stats"], BoardStats)

    @stream
    async def watch(
        self,
        board: str | None = None,
        *,
        after: str | None = None,
        since: datetime | None = None,
        card_id: str | None = None,
        kinds: Sequence[str] | None = None,
        on_outage: Callable[[ClientError], None] | None = None,
    ) -> AsyncGenerator[Event, None]:
        """Every event after the cursor (or from `since`, or from now), once and in order, through any outage."""
        if after is None:
            # Without a cursor, an outage before the first event would lose whatever happened during it.
            found = await self._link.fetch(BoardState, "($ref: ID)", "board(ref: $ref)", {"ref": board})
            if found is None:
                raise ApiError.of("There is no such board.", "NOT_FOUND")
            board, after = found.id, found.cursor
            if since is not None:
                first = await self._one_event(board, {"since": ("DateTime", since)})
                if first is not None:
                    after = first.cursor
                    if card_id in (None, first.card_id) and (kinds is None or first.kind in kinds):
                        yield first
        arguments = {
            "board": ("ID", board),
            "after": ("String", after),
            "cardId": ("ID", card_id),
            "kinds": ("[EventKind!]", kinds),
        }
        async with aclosing(
            self._link.follow(Event, "boardChanged", arguments, on_outage, resume_by="cursor")
        ) as events:
            async for event in events:
                yield event

    @call
    async def create(
        self,
        title: str,
        *,
        board: str | None = None,
        body: str | None = None,
        status: CardStatus | None = None,
        assignee: str | None = None,
        blocked_by: Sequence[str] | None = None,
        key: str | None = None,
        priority: int | None = None,
        labels: Sequence[str] | None = None,
        parent_id: str | None = None,
        metadata: Mapping[str, Any] | None = None,
    ) -> CardCreated | Refusal:
        """Add a card. With a `key`, a later call returns the same card."""
        input = given(title=title, board=board, body=body, status=status, assignee=assignee, blockedBy=blocked_by)
        input |= given(key=key, priority=priority, labels=labels, parentId=parent_id, metadata=metadata)
        return await self._link.mutate_for(CardCreated, "createCard", input)

    @call
    async def update(self, card_id: str, status: CardStatus, note: str | None = None) -> Card | Refusal:
        return await self._link.change(Card, "updateCard", given(cardId=card_id, status=status, note=note))

    @call
    async def claim(self, card_id: str) -> Card | Refusal:
        return await self._link.change(Card, "updateCard", {"cardId": card_id, "status": "DOING"})

    @call
    async def finish(self, card_id: str, note: str) -> Card | Refusal:
        return await self._link.change(Card, "updateCard", {"cardId": card_id, "status": "DONE", "note": note})

    @call
    async def comment(
        self, card_id: str, body: str, *, attachment_ids: Sequence[str] | None = None
    ) -> Comment | Refusal:
        input = {"cardId": card_id, "body": body} | given(attachmentIds=attachment_ids)
        return await self._link.mutate_for(Comment, "commentOnCard", input, "CommentAdded.comment")

    @call
    async def assign(self, card_id: str, assignee: str | None) -> Card | Refusal:
        """Assign a card to an agent, which starts that agent. None unassigns it."""
        return await self._link.change(Card, "assignCard", {"cardId": card_id, "assignee": assignee})

    @call
    async def add_blockers(self, card_id: str, blocked_by: Sequence[str]) -> Card | Refusal:
        return await self._link.change(Card, "addBlockers", {"cardId": card_id, "blockedBy": blocked_by})

    @call
    async def cancel(self, card_id: str, reason: str, *, with_children: bool = False) -> Card | Refusal:
        return await self._link.change(
            Card, "cancelCard", given(cardId=card_id, reason=reason, withChildren=with_children or None)
        )

    @call
    async def edit(
        self,
        card_id: str,
        *,
        expected_version: int | None = None,
        title: str | None = None,
        body: str | None = None,
        note: str | None = None,
        status: CardStatus | None = None,
        assignee: Clearable[str] = UNSET,
        blocked_by: Sequence[str] | None = None,
        priority: int | None = None,
        labels: Sequence[str] | None = None,
        metadata: Mapping[str, Any] | None = None,
    ) -> Card | Refusal:
        """The operator's edit, for keys only. Omitted fields stay as they are."""
        input = given(cardId=card_id, expectedVersion=expected_version, title=title, body=body, note=note)
        input |= given(status=status, blockedBy=blocked_by, priority=priority, labels=labels, metadata=metadata)
        return await self._link.change(Card, "editCard", input | {"assignee": assignee})

    async def _one_event(self, board: str | None, filters: Arguments, last: bool = False) -> Event | None:
        events = self._link.records(Event, "events", filters, ("board", board), backwards=last, page_size=1)
        async with aclosing(events):
            return await anext(events, None)
