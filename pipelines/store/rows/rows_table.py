"""A table of typed rows, one for each key."""

from collections.abc import Callable

import polars as pl
from sqlalchemy import Connection

from cleaning.columns import DTYPES, TIME
from cleaning.dedup.parts import PARTS
from pipelines.source.model import Source
from pipelines.store import bulk
from pipelines.store.bulk import quoted
from pipelines.store.rows.changed_rows import ChangeLog
from pipelines.store.rows.keyed_table import KeyedTable
from pipelines.store.rows.top_ups import TOP_UP

# Without a declared key, a digest of the whole row.
ROW_DIGEST = "_key"

# So many spans are quickly looked up one by one.
_FEW_SPANS = 500

_ORIGIN = {"_flags": pl.String(), "_run": pl.Int64(), "_fetch": pl.Int64(), "_place": pl.Int64()}
# The time of the first row in the row's neighbourhood, and the run that first saw the row's key.
_GROUPING = {"_group": TIME, "_first_run": pl.Int64()}
# A record's own number, and that of the record that stays for it, which is NULL until it has been matched.
_MATCHING = {"_row": pl.Int64(), "_cluster": pl.Int64(), "_first_run": pl.Int64()}


class RowsTable(KeyedTable):
    def __init__(self, name: str, source: Source, *, grouped: bool, marks_top_ups: bool = False) -> None:
        self.series = source.series
        self._time_axis = source.time_axis
        self.time = source.time_axis if source.time_axis in source.key else None
        # The series comes first, so that one device's readings lie side by side in time order.
        key = [*source.series, self.time] if self.time else list(source.key) or [ROW_DIGEST]
        declared = {name: DTYPES[column.type] for name, column in source.columns.items()}
        digest = {} if source.key else {ROW_DIGEST: pl.String()}
        self.grouping = (_GROUPING if self.time else _MATCHING) if grouped else {}
        parts = {PARTS: pl.String()} if source.parts and source.key else {}
        top_up = {TOP_UP: pl.Boolean()} if marks_top_ups else {}
        schema = pl.Schema({**declared, **digest, **_ORIGIN, **top_up, **parts, **self.grouping})
        super().__init__(name, schema, key, marks=list(_ORIGIN))
        # It is given the rows that are written or deleted.
        self.on_change: Callable[[pl.DataFrame], None] = lambda rows: None
        self.log: ChangeLog | None = None

    def insert(self, connection: Connection, rows: pl.DataFrame, *, replace: bool = False) -> None:
        if replace:
            self._note_gone(connection, rows)
        super().insert(connection, rows, replace=replace)
        if self.log:
            self.log.note(rows, came=True)
        self.on_change(rows)

    def delete(self, connection: Connection, rows: pl.DataFrame) -> None:
        self._note_gone(connection, rows)
        super().delete(connection, rows)
        self.on_change(rows)

    def _note_gone(self, connection: Connection, rows: pl.DataFrame) -> None:
        if self.log and rows.height:
            if self.log.needs_old_rows:
                rows = self.around(connection, rows).unique(self.key).join(rows, self.key, "semi")
            self.log.note(rows, came=False)

    def create_or_widen(self, connection: Connection) -> None:
        super().create_or_widen(connection)
        if self._time_axis and not self.time:
            self.index_by(connection, self._time_axis, "time")

    def around(self, connection: Connection, rows: pl.DataFrame) -> pl.DataFrame:
        """Return the stored rows with the keys of `rows`, and perhaps some others."""
        if self.time:
            moments = rows.select(*self.series, _from=self.time, _to=self.time)
            if (found := self._if_few_across(connection, moments)) is not None:
                return found
        return self.with_keys(connection, rows.select(self.key).unique().sort(self.key))

    def _if_few_across(self, connection: Connection, spans: pl.DataFrame) -> pl.DataFrame | None:
        """Return the rows from each series' first span to its last, unless they far outnumber the spans.

        New readings mostly follow the stored ones, which one probe for each series shows.
        """
        ends = pl.col("_from").min(), pl.col("_to").max()
        whole = spans.group_by(self.series).agg(ends) if self.series else spans.select(ends)
        limit = 2 * spans.height + 1
        found = self._probe(connection, whole, limit)
        return found if found.height < limit else None

    def with_values(self, connection: Connection, values: pl.Series) -> pl.DataFrame:
        """Return the rows that have one of the values, in the column of their name."""
        probes = values.drop_nulls().unique().sort().to_frame()
        return bulk.select_matching(connection, self.schema, self.name, probes, [f"{quoted(values.name)} ="])

    def unmatched(self, connection: Connection, limit: int = -1) -> pl.DataFrame:
        first = "" if limit < 0 else f"ORDER BY {self._in_order(self.key)} LIMIT {limit}"
        return bulk.select(
            connection, self.schema, f"FROM {quoted(self.name)} AS t WHERE _cluster IS NULL {first}"
        )

    def matched(self, connection: Connection) -> pl.DataFrame:
        return bulk.select(
            connection, self.schema, f"FROM {quoted(self.name)} AS t WHERE _cluster IS NOT NULL"
        )

    def unmatch(self, connection: Connection, clusters: pl.Series | None = None) -> None:
        """Have these clusters, or all, matched again."""
        update = f"UPDATE {quoted(self.name)} SET _cluster = NULL"
        if clusters is None:
            bulk.execute(connection, update)
            return
        for part in clusters.drop_nulls().unique().to_frame().iter_slices(1_000):
            bulk.execute(connection, f"{update} WHERE _cluster IN ({', '.join(map(str, part.to_series()))})")

    def last_row(self, connection: Connection) -> int:
        return bulk.execute(connection, f"SELECT max(_row) FROM {quoted(self.name)}").scalar() or 0

    def between(self, connection: Connection, spans: pl.DataFrame, limit: int = -1) -> pl.DataFrame:
        """Return the rows of each span: a series, `_from` and `_to`."""
        if (
            limit < 0
            and spans.height > _FEW_SPANS
            and (found := self._if_few_across(connection, spans)) is not None
        ):
            return self._within(found, spans)
        return self._probe(connection, spans, limit)

    def _within(self, rows: pl.DataFrame, spans: pl.DataFrame) -> pl.DataFrame:
        if rows.is_empty():
            return rows
        # A row is in a span if those that begin before it reach as far as it.
        reach = pl.col("_to").cum_max()
        reaches = spans.select(*self.series, "_from", "_to").drop_nulls().sort("_from")
        reaches = reaches.with_columns(reach.over(self.series) if self.series else reach)
        placed = rows.sort(self.time).join_asof(
            reaches, left_on=self.time, right_on="_from", by=self.series or None, check_sortedness=False
        )
        return placed.filter(pl.col(self.time or "") <= pl.col("_to")).select(rows.columns).sort(self.key)

    def _probe(self, connection: Connection, spans: pl.DataFrame, limit: int) -> pl.DataFrame:
        ends = f"p.column{len(self.series) + 1} AND p.column{len(self.series) + 2}"
        match = [*self.equal(connection, self.series), f"t.{quoted(self.time or '')} BETWEEN {ends}"]
        probes = spans.select(*self.series, "_from", "_to")
        return bulk.select_joined(connection, self.schema, self.name, probes, " AND ".join(match), limit)

    def spans(self, connection: Connection) -> pl.DataFrame:
        """Return the span of each series, and its number of `_rows`."""
        series, time = [quoted(name) for name in self.series], quoted(self.time or "")
        names = ", ".join([*series, f"min({time}) AS _from", f"max({time}) AS _to", "count(*) AS _rows"])
        grouping = f"GROUP BY {', '.join(series)}" if series else ""
        schema = {name: self.schema[name] for name in self.series} | {
            "_from": TIME,
            "_to": TIME,
            "_rows": pl.Int64(),
        }
        rest = f"FROM (SELECT {names} FROM {quoted(self.name)} {grouping}) AS t WHERE _rows > 0"
        return bulk.select(connection, pl.Schema(schema), rest)

    def latest(self, connection: Connection, count: int) -> pl.DataFrame:
        order = self._in_order(self.key[::-1], "DESC")
        return bulk.select(
            connection, self.schema, f"FROM {quoted(self.name)} AS t ORDER BY {order} LIMIT {count}"
        )

    @staticmethod
    def _in_order(columns: list[str], direction: str = "") -> str:
        return ", ".join(f"t.{quoted(name)} {direction}" for name in columns)


def held_table(name: str, source: Source, *, marks_top_ups: bool = False) -> RowsTable:
    """Return the table in which near-duplicates wait."""
    return RowsTable(f"gleanery_near_{name}", source, grouped=True, marks_top_ups=marks_top_ups)
