"""Filters that the search index can answer: a search, or a label."""

import re
from typing import NamedTuple

from wakeboard.models.errors import BadInput
from wakeboard.models.records.board import Board
from wakeboard.models.storage.parameters import Parameters
from wakeboard.models.storage.reader import Select
from wakeboard.models.storage.rows import Row

LONGEST_SEARCH = 1_000
# Each costs a look-up for every card that is tested. Any further words must be in one text with the last of these.
_MOST_PARTS = 12
_SAMPLE = 96
# Multiples of this spread a sample evenly over a board, and do not line up with any repeating pattern in its cards.
_GOLDEN_RATIO = 0.6180339887


class Words(NamedTuple):
    """What one of a card's texts must hold: its own, or a comment. A number also matches the card that has it."""

    tsquery: str

    @property
    def card_number(self) -> int | None:
        digits = re.fullmatch(r"'([0-9]{1,15})'", self.tsquery)
        return int(digits[1]) if digits else None

    def test(self, params: Parameters) -> str:
        """SQL for whether a row of `cards` passes."""
        has = _has(self.query(params))
        return has if self.card_number is None else f"(cards.number = {params.bind(self.card_number)} OR {has})"

    def query(self, params: Parameters) -> str:
        # As a subquery it is parsed once, not for each row.
        return f"(SELECT {params.bind(self.tsquery)}::text::tsquery)"


class Label(NamedTuple):
    text: str

    def test(self, params: Parameters) -> str:
        return f"{params.bind(self.text)} = ANY(cards.labels)"

    def query(self, params: Parameters) -> str:
        return f"(SELECT array_to_tsvector(ARRAY['label:' || md5({params.bind(self.text)})])::text::tsquery)"


Filter = Words | Label


class Estimate(NamedTuple):
    card_filter: Filter
    # About what share of the board's cards pass, and of its open ones. That is None if the sample had none.
    share: float
    open_share: float | None


class _Shares(Row, frozen=True):
    shares: list[float | None]


class _Parsed(Row, frozen=True):
    tsquery: str


async def filters_for(select: Select, label: str | None, search: str | None) -> list[Filter]:
    """Each word or phrase is a filter of its own, so that one can be in the title and another in a comment."""
    filters: list[Filter] = [] if label is None else [Label(label)]
    if not search or search.isspace():
        return filters
    if len(search) > LONGEST_SEARCH:
        raise BadInput(f"The search has {len(search):,} characters. Shorten it to {LONGEST_SEARCH:,}.")
    params = Parameters()
    sql = f"SELECT websearch_to_tsquery('english', spaced({params.bind(search)}))::text AS tsquery"
    tsquery = (await select(_Parsed, sql, *params.arguments))[0].tsquery
    has_alternatives = " | " in tsquery or "( " in tsquery
    return [*filters, *map(Words, [tsquery] if has_alternatives else tsquery.split(" & ", _MOST_PARTS - 1))]


def numbers_passing(card_filter: Filter, board: Board, params: Parameters, *, only_open: bool) -> str:
    """SQL for an array of the numbers of the board's cards that pass. Its cost grows with how many do.

    With `only_open` it may leave done cards out.
    """
    found = f"ARRAY(SELECT card_number FROM card_words WHERE words @@ {_within(card_filter, board, params, only_open)})"
    if isinstance(card_filter, Words) and card_filter.card_number is not None:
        return f"{found} || {params.bind(card_filter.card_number)}::bigint"
    return found


async def rarest(select: Select, board: Board, filters: list[Filter]) -> Estimate:
    """The filter that the fewest cards pass.

    This samples the board, since PostgreSQL's statistics know nothing of one board, and lag behind a bulk load.
    """
    params = Parameters()
    tests = ", ".join(f"({card_filter.test(params)})::int AS test{n}" for n, card_filter in enumerate(filters))
    shares = ", ".join(f"avg(test{n}), avg(test{n}) FILTER (WHERE status <> 'DONE')" for n in range(len(filters)))
    sql = (
        f"SELECT ARRAY[{shares}] AS shares FROM (SELECT status, {tests} FROM {_sample(board, params)} OFFSET 0) tested"
    )
    found = (await select(_Shares, sql, *params.arguments))[0].shares
    estimates = [Estimate(card_filter, found[2 * n] or 0, found[2 * n + 1]) for n, card_filter in enumerate(filters)]
    return min(estimates, key=lambda estimate: estimate.share)


async def share_marked_open(select: Select, board: Board, card_filter: Filter) -> float:
    """About what share of the board's cards `numbers_passing` would give with `only_open`."""
    params = Parameters()
    passes = _has(_within(card_filter, board, params, True))
    sql = f"SELECT ARRAY[avg({passes}::int)] AS shares FROM {_sample(board, params)}"
    return (await select(_Shares, sql, *params.arguments))[0].shares[0] or 0


def _has(query: str) -> str:
    # IS TRUE keeps PostgreSQL from using the search index for each card.
    return f"""EXISTS (SELECT FROM card_words WHERE board_id = cards.board_id AND card_number = cards.number
                       AND words @@ {query} IS TRUE OFFSET 0)"""


def _within(card_filter: Filter, board: Board, params: Parameters, only_open: bool) -> str:
    mark = params.bind(f"{board.id}_open" if only_open else board.id)
    # A search with no word in it matches nothing, not the whole board.
    return f"(SELECT q && {mark}::text::tsquery FROM {card_filter.query(params)} asked(q) WHERE numnode(q) > 0)"


def _sample(board: Board, params: Parameters) -> str:
    on_board = f"FROM cards WHERE board_id = {params.bind(board.id)}"
    place = f"n * {_GOLDEN_RATIO} % 1 * (SELECT number {on_board} ORDER BY number DESC LIMIT 1)"
    return f"""generate_series(1, {_SAMPLE}) n, LATERAL (
        SELECT board_id, number, status, labels {on_board} AND number >= ({place})::bigint ORDER BY number LIMIT 1
    ) cards"""
