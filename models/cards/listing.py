"""Finds a page of cards, at a cost that does not grow with the board."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

from wakeboard.models.page_cache import NOTHING, STAMP, CachedPage, Stamped
from wakeboard.models.records.archive import ArchiveFilter
from wakeboard.models.records.board import Board
from wakeboard.models.records.card import CardStatus
from wakeboard.models.records.gate import Stage
from wakeboard.models.search.filters import Filter, numbers_passing, rarest, share_marked_open
from wakeboard.models.storage.parameters import Parameters
from wakeboard.models.storage.reader import Reader, Select
from wakeboard.models.storage.rows import Count

# Testing one card against a filter costs about as much as reading this many entries from the search index.
_TEST_COST = 3
_STAGES = {
    CardStatus.TODO: (Stage.BACKLOG, Stage.PLANNED),
    CardStatus.DOING: (Stage.IN_PROGRESS, Stage.IN_REVIEW),
    CardStatus.BLOCKED: (Stage.PLANNED, Stage.BLOCKED),
    CardStatus.DONE: (Stage.DONE,),
}


@dataclass(frozen=True)
class Listing:
    board: Board
    stages: Collection[Stage] | None
    assignee: str | None
    filters: list[Filter]
    cached: CachedPage
    parent_id: str | None = None
    newest_done_first: bool = False
    archived: ArchiveFilter = ArchiveFilter.EXCLUDE

    async def cards(self, read: Reader, columns: Sequence[CardStatus], after: int, limit: int) -> Stamped:
        """In the order of `columns`, starting after a number in the first of them."""
        starts = {column: after if column is columns[0] else 0 for column in columns}
        if self.filters:
            return await read.on_indexes(lambda select: self._search(select, starts, limit))
        return await self._read(read.together_on_indexes, starts, limit, None)

    async def _search(self, select: Select, starts: dict[CardStatus, int], limit: int) -> Stamped:
        card_filter, share, open_share = await rarest(select, self.board, self.filters)
        if self._is_cheaper_to_test_all(share):
            return await self._read(select, starts, limit, None)
        done = {CardStatus.DONE: starts[CardStatus.DONE]} if CardStatus.DONE in starts else {}
        if open_share != 0 or len(done) == len(starts) or not self._is_common(share, limit):
            return await self._filter(select, starts, limit, card_filter, share)
        # The word is common in done cards but absent from open ones, such as "merged". Scanning would test every open
        # card and find none, so the open columns are filtered separately.
        still_open = {column: start for column, start in starts.items() if column not in done}
        found = await self._filter(
            select, still_open, limit, card_filter, await share_marked_open(select, self.board, card_filter)
        )
        room = limit - len(found.stamps)
        return found + await self._filter(select, done, room, card_filter, share) if room else found

    async def count(self, select: Select, columns: Sequence[CardStatus]) -> int:
        rare = await rarest(select, self.board, self.filters) if self.filters else None
        card_filter = rare.card_filter if rare and not self._is_cheaper_to_test_all(rare.share) else None
        params = Parameters()
        prelude, tests = self._tests(params, card_filter, columns)
        scans = [scan for column in columns for scan in self._scans(params, column, 0, tests)]
        if not scans:
            return 0
        counts = " + ".join(f"(SELECT count(*) FROM ({scan}) cards)" for scan in scans)
        return (await select(Count, f"{prelude} SELECT {counts} AS count", *params.arguments))[0].count

    def size_of(self, columns: Collection[CardStatus]) -> int:
        """How many cards these columns have before any filter but `archived`."""
        counts = self.board.counts
        current = 0 if self.archived is ArchiveFilter.ONLY else sum(getattr(counts, each.lower()) for each in columns)
        has_archive = CardStatus.DONE in columns and self.archived is not ArchiveFilter.EXCLUDE
        return current + (counts.archived if has_archive else 0)

    @property
    def _size(self) -> int:
        return self.size_of(list(CardStatus))

    def _is_cheaper_to_test_all(self, share: float) -> bool:
        """The search index also lists the archived cards that pass, which can far outnumber those on the board."""
        return self.archived is ArchiveFilter.EXCLUDE and self._size * _TEST_COST < share * self.board.counts.archived

    def _is_common(self, share: float, limit: int) -> bool:
        """Whether so many cards match that scanning in order fills the page sooner than the search index could list
        them all.
        """
        return share * self._size * share > limit * _TEST_COST

    async def _filter(
        self, select: Select, starts: dict[CardStatus, int], limit: int, card_filter: Filter, share: float
    ) -> Stamped:
        if self._is_common(share, limit):
            found = await self._scan_in_order(select, starts, limit, most_rows=max(1, int(share * self._size)))
            if all(found.stamps):
                return found
        return await self._read(select, starts, limit, card_filter)

    async def _read(
        self, select: Select, starts: dict[CardStatus, int], limit: int, card_filter: Filter | None
    ) -> Stamped:
        params = Parameters()
        prelude, tests = self._tests(params, card_filter, starts)
        size = params.bind(limit)
        columns = [[f"{scan} LIMIT {size}" for scan in self._scans(params, *start, tests)] for start in starts.items()]
        page = f"{prelude}SELECT id, {STAMP} AS stamp FROM ({self._concatenated(starts, columns, size)}) cards"
        return await self._fetch(select, params, page) if any(columns) else NOTHING

    async def _scan_in_order(
        self, select: Select, starts: dict[CardStatus, int], limit: int, most_rows: int
    ) -> Stamped:
        params = Parameters()
        _, passes = self._tests(params, None, starts)
        size, last = params.bind(limit), params.bind(most_rows)
        columns = [
            [
                f"""SELECT id, number, CASE WHEN step < {last} THEN {STAMP} END AS stamp
                    FROM (SELECT *, row_number() OVER () AS step FROM ({scan} LIMIT {last}) cards) cards
                    WHERE step = {last} OR {passes} LIMIT {size}"""
                for scan in self._scans(params, *start, "true")
            ]
            for start in starts.items()
        ]
        return await self._fetch(select, params, self._concatenated(starts, columns, size)) if any(columns) else NOTHING

    async def _fetch(self, select: Select, params: Parameters, page: str) -> Stamped:
        sql = self.cached.sql_for(params, page)
        return (await select(Stamped, sql, *params.arguments))[0]

    def _tests(self, params: Parameters, indexed: Filter | None, columns: Collection[CardStatus]) -> tuple[str, str]:
        """A WITH clause that reads one filter's cards from the index, and the condition for passing them all."""
        tests = [card_filter.test(params) for card_filter in self.filters if card_filter is not indexed]
        if indexed is None:
            return "", " AND ".join(tests) or "true"
        numbers = numbers_passing(indexed, self.board, params, only_open=CardStatus.DONE not in columns)
        prelude = f"WITH passing AS MATERIALIZED (SELECT {numbers} AS numbers) "
        return prelude, " AND ".join(["number = ANY((SELECT numbers FROM passing)::bigint[])", *tests])

    def _scans(self, params: Parameters, column: CardStatus, after: int, tests: str) -> list[str]:
        """The SQL index scans that together cover the column. Each gives its cards in order of number."""
        scans = []
        if self.archived is not ArchiveFilter.ONLY:
            scans += self._scans_by_key(params, column, after, f"{tests} AND archived_at IS NULL")
        if self.archived is not ArchiveFilter.EXCLUDE and column is CardStatus.DONE:
            scans += self._archive_scans(params, after, f"{tests} AND archived_at IS NOT NULL")
        return scans

    def _archive_scans(self, params: Parameters, after: int, tests: str) -> list[str]:
        """The archive has indexes of its own, but none by stage: every gated card in it is in the same one."""
        if self.stages is None:
            return self._scans_by_key(params, CardStatus.DONE, after, tests)
        if Stage.DONE not in self.stages:
            return []
        return replace(self, stages=None)._archive_scans(params, after, f"{tests} AND gate IS NOT NULL")

    def _scans_by_key(self, params: Parameters, column: CardStatus, after: int, tests: str) -> list[str]:
        stages = [stage for stage in _STAGES[column] if stage in (self.stages or ())]
        if self.stages is not None and not stages:
            return []
        backwards = self._is_backwards(column)
        onward = "<" if backwards and after else ">"
        rest = f"board_id = {params.bind(self.board.id)} AND number {onward} {params.bind(after)} AND {tests}"
        if self.parent_id is not None and stages:
            rest += f" AND parent_id = {params.bind(self.parent_id)}"
        if self.assignee is not None and (stages or self.parent_id is not None):
            rest += f" AND assignee = {params.bind(self.assignee)}"
        if stages:
            rest += f" AND gate IS NOT NULL AND status = '{column}'"
            return [_index_scan("gate->>'stage'", f"'{stage}'", rest, backwards) for stage in stages]
        for key, value in (("parent_id", self.parent_id), ("assignee", self.assignee)):
            if value is not None:
                return [_index_scan(key, params.bind(value), f"{rest} AND status = '{column}'", backwards)]
        return [_index_scan("status", f"'{column}'", rest, backwards)]

    def _concatenated(self, columns: Collection[CardStatus], scans_of_each: list[list[str]], size: str) -> str:
        """The columns are read in order, and only until the page is full."""
        merged = []
        for column, scans in zip(columns, scans_of_each, strict=True):
            order = "number DESC" if self._is_backwards(column) else "number"
            if scans:
                merged.append(
                    f"({scans[0]})" if len(scans) == 1 else f"(({') UNION ALL ('.join(scans)}) ORDER BY {order})"
                )
        return f"SELECT * FROM ({' UNION ALL '.join(merged)}) columns LIMIT {size}"

    def _is_backwards(self, column: CardStatus) -> bool:
        return self.newest_done_first and column is CardStatus.DONE


def _index_scan(key: str, value: str, rest: str, backwards: bool) -> str:
    """SQL for one index scan.

    BETWEEN in place of `=` leaves the index on `key` as the only way to get this order, so stale statistics cannot
    mislead the planner.
    """
    order = f"{key} DESC, number DESC" if backwards else f"{key}, number"
    return f"""SELECT id, board_id, number, labels, xmin, updated_at FROM cards
               WHERE {rest} AND {key} BETWEEN {value} AND {value} ORDER BY {order}"""
