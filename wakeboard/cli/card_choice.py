"""Which cards `wakeboard board show` lists."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime

from wakeboard.cli.views.cards import column, is_archived
from wakeboard.client import Card, Client
from wakeboard.client.types import CardSnapshot, CardStatus, Stage

Shown = Card | CardSnapshot


@dataclass(frozen=True)
class CardChoice:
    board_id: str
    status: list[CardStatus] | None
    stage: list[Stage] | None
    assignee: str | None
    label: str | None
    search: str | None
    archived: bool
    # Any session of the tree whose cards are wanted.
    session_id: str | None
    moment: datetime | None

    def cards(self, client: Client, *, newest_done_first: bool) -> Iterable[Shown]:
        if self.moment is None and self.session_id is None:
            return self._on_board(client, newest_done_first)
        cards = filter(self._passes, self._of_tree(client, self.session_id) if self.session_id else self._past(client))
        return sorted(cards, key=_open_then_newest_done) if newest_done_first else cards

    def _on_board(self, client: Client, newest_done_first: bool = False) -> Iterable[Card]:
        return client.board.cards(
            self.board_id,
            status=self.status,
            stage=self.stage,
            assignee=self.assignee,
            label=self.label,
            search=self.search,
            archived="ONLY" if self.archived else None,
            newest_done_first=newest_done_first,
        )

    def _past(self, client: Client) -> Iterable[Shown]:
        cursor = self.moment and client.board.cursor_at(self.moment, self.board_id)
        return client.board.cards_at(cursor, self.board_id) if cursor else ()

    def _of_tree(self, client: Client, session_id: str) -> Iterable[Shown]:
        cards = {card.id: card for card in client.sessions.tree_cards(session_id)}
        if self.moment:
            return (card for card in self._past(client) if isinstance(card, CardSnapshot) and card.card_id in cards)
        if self.search:
            return (cards[card.id] for card in self._on_board(client) if card.id in cards)
        return (card for card in cards.values() if self.label is None or self.label in card.labels)

    def _passes(self, card: Shown) -> bool:
        is_gated = card.stage if isinstance(card, CardSnapshot) else card.gate
        # A tree's cards are a record of what it did, so they stay when they are archived.
        has_right_place = is_archived(card) if self.archived else bool(self.session_id) or not is_archived(card)
        return (
            has_right_place
            and (not self.status or card.status in self.status)
            and (not self.stage or (is_gated is not None and column(card) in self.stage))
            and (self.assignee is None or (card.assignee or "").casefold() == self.assignee.strip().casefold())
        )


def _open_then_newest_done(card: Shown) -> tuple[bool, int]:
    return (True, -card.number) if card.status == "DONE" else (False, card.number)
