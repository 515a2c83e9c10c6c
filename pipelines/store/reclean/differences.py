"""How the rebuilt rows differ from the stored ones. In the queries, `n` is a new row and `o` an old one."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import polars as pl

from cleaning.quality.text import CHECKED, without
from pipelines.store.bulk import quoted
from pipelines.store.reclean.change import Change
from pipelines.store.reclean.fetch_log import FROZEN, LOG
from pipelines.store.reclean.old_rows import NO_FETCH, OLD, same_key
from pipelines.store.reclean.scratch import Scratch
from pipelines.store.rows.rows_table import RowsTable
from pipelines.store.rows.top_ups import TOP_UP

_SAME_ORIGIN = f"o.rowid = (SELECT rowid FROM {OLD} WHERE _fetch = +n._fetch AND _place = +n._place)"
_OF_RUNS = ("_run", "_first_run")


@dataclass(frozen=True)
class RowCounts:
    added: int
    removed: int
    changed: int
    unchanged: int
    columns: dict[str, int]


class Differences:
    def __init__(self, scratch: Scratch, change: Change, dropped: Sequence[str]) -> None:
        """`dropped` are the columns that the table is to lose."""
        self._scratch, self._change = scratch, change
        self._sides = [table for table in (change.table, change.held) if table]
        self._cells = {name: f"+n.{quoted(name)}" for name in change.source.columns}
        self._cells |= {**dict.fromkeys(dropped, "NULL"), "_flags": "+n._flags"}
        self._cells |= {TOP_UP: f"+n.{TOP_UP}"} if TOP_UP in change.table.schema else {}
        self._differ = _differ(self._cells)
        # Rows with another key are still the same if they come from the same place in the same page.
        self._same = _SAME_ORIGIN if change.has_other_key else same_key(change.table.key)

    def counts(self) -> RowCounts:
        change = self._change
        same = _SAME_ORIGIN if change.reads_key_anew and not change.source.key else self._same
        tests = [self._differ, *(_differ({name: cell}) for name, cell in self._cells.items())]
        sums = ", ".join(f"count(CASE WHEN o._held = 0 AND {test} THEN 1 END)" for test in ("1", *tests))
        pairs = self._pairs(change.table, same)
        new, paired, changed, *by_column = self._scratch.one(f"SELECT count(*), {sums} {pairs}")
        (old,) = self._scratch.one(f"SELECT count(*) FROM {OLD} WHERE NOT _held")
        columns = {name: count for name, count in zip(self._cells, by_column, strict=True) if count}
        return RowCounts(new - paired, old - paired, changed, paired - changed, columns)

    def has_moved_keys(self) -> bool:
        """Whether a row whose page was read again has come out under another key."""
        pairs = (f"FROM {quoted(t.name)} AS n CROSS JOIN {OLD} AS o ON {_SAME_ORIGIN}" for t in self._sides)
        moved = f"WHERE o._fetch NOT IN {FROZEN} AND NOT ({same_key(self._change.table.key)})"
        return any(self._scratch.has(f"{rest} {moved}") for rest in pairs)

    def has_other_values(self) -> bool:
        """Whether anything differs but which rows are near-duplicates."""
        sizes = " + ".join(f"(SELECT count(*) FROM {quoted(table.name)})" for table in self._sides)
        differ = _differ({name: cell for name, cell in self._cells.items() if name != "_flags"})
        return not self._scratch.one(f"SELECT {sizes} = (SELECT count(*) FROM {OLD})")[0] or any(
            self._scratch.has(f"{self._pairs(table, self._same)} WHERE o._held IS NULL OR {differ}")
            or self._has_other_flags(table)
            for table in self._sides
        )

    def _has_other_flags(self, table: RowsTable) -> bool:
        """Those of `quality` do not count, since they follow from which rows are near-duplicates."""
        pairs = f"SELECT o._flags AS old, n._flags AS new {self._pairs(table, self._same)}"
        schema = pl.Schema({"old": pl.String, "new": pl.String})
        found = self._scratch.select(schema, f"FROM (SELECT DISTINCT * FROM ({pairs})) AS t")
        return without(found["old"], CHECKED).ne_missing(without(found["new"], CHECKED)).any()

    def has_any(self) -> bool:
        return any(
            self._scratch.has(f"{self._pairs(table, self._same)} WHERE {self._is_to_write(table)}")
            or self._scratch.has(self._gone(table))
            for table in self._sides
        )

    def gone(self, table: RowsTable) -> Iterator[pl.DataFrame]:
        """Yield the keys that are to leave the table."""
        key = pl.Schema({name: table.schema[name] for name in table.key})
        return self._scratch.stream(key, f"FROM (SELECT o.* {self._gone(table)}) AS t")

    def rows(self, table: RowsTable, run: int, *, every: bool) -> Iterator[pl.DataFrame]:
        """Yield the rows that are to be written. `_run` stays unless an analyst would see a difference."""
        cells = {name: f"n.{quoted(name)}" for name in table.schema}
        cells["_fetch"] = f"nullif(n._fetch, {NO_FETCH})"
        cells["_run"] = f"CASE WHEN {self._is_on(table)} AND NOT {self._differ} THEN o._run ELSE {run} END"
        if "_first_run" in cells:
            cells["_first_run"] = f"coalesce(o._first_run, (SELECT run FROM {LOG} WHERE id = n._fetch))"
        names = ", ".join(f"{cell} AS {quoted(name)}" for name, cell in cells.items())
        wanted = "" if every else f"WHERE {self._is_to_write(table)}"
        query = f"SELECT {names} {self._pairs(table, self._same)} {wanted}"
        return self._scratch.stream(table.schema, f"FROM ({query}) AS t")

    def _pairs(self, table: RowsTable, same: str) -> str:
        return f"FROM {quoted(table.name)} AS n LEFT JOIN {OLD} AS o ON {same}"

    def _is_on(self, table: RowsTable) -> str:
        return f"o._held IS {int(table is self._change.held)}"

    def _is_to_write(self, table: RowsTable) -> str:
        cells = {name: f"+n.{quoted(name)}" for name in table.schema if name not in _OF_RUNS}
        return f"NOT {self._is_on(table)} OR {_differ(cells)}"

    def _gone(self, table: RowsTable) -> str:
        same = " AND ".join(f"n.{quoted(name)} = +o.{quoted(name)}" for name in table.key)
        stays = f"SELECT 1 FROM {quoted(table.name)} AS n WHERE {same}"
        return f"FROM {OLD} AS o WHERE {self._is_on(table)} AND NOT EXISTS ({stays})"


def _differ(cells: dict[str, str]) -> str:
    return f"(({', '.join(f'o.{quoted(name)}' for name in cells)}) IS NOT ({', '.join(cells.values())}))"
