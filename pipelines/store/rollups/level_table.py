"""The table of one level."""

from datetime import datetime, timedelta

import polars as pl
from sqlalchemy import Connection

from cleaning.columns import DTYPES, ColumnType
from cleaning.stream.buckets import INCREASE, Buckets
from cleaning.stream.levels import Level
from pipelines.clock import utc_now
from pipelines.source.model import Source
from pipelines.source.recipe import digest
from pipelines.source.rollup_plan import kinds_of
from pipelines.store import bulk
from pipelines.store.bookkeeping.layout import Layout
from pipelines.store.bulk import quoted
from pipelines.store.dialects import dialect_of
from pipelines.store.rollups.registry import table_name
from pipelines.store.rows.keyed_table import KeyedTable
from pipelines.store.schema import columns

_ABOUT = {
    "count": "How many values {} has",
    "min": "The lowest {}",
    "max": "The highest {}",
    "mean": "The mean of {}",
    "sum": "The sum of {}",
    INCREASE: "How much the counter {} has grown",
}
_NET_CHANGE = "The net change that the increments {} make"
_FEW = 200


class LevelTable(KeyedTable):
    def __init__(self, name: str, source: Source, buckets: Buckets, level: str) -> None:
        self.level, self.keep, self._buckets = Level.named(level), source.rollup[level], buckets
        # Buckets that start before this have been dropped.
        self.kept_from: datetime | None = None
        self._described = {c: _key_column(source, c, buckets, level) for c in buckets.key}
        self._described |= {f"{c}_{m}": _measure_column(source, c, m) for c, m in buckets.measures}
        self.layout = Layout(buckets.key, {c: type for c, (type, _, _) in self._described.items()}, {})
        self.recipe = digest(buckets.key, self.layout.types, self.keep)
        schema = pl.Schema({column: DTYPES[type] for column, type in self.layout.types.items()})
        super().__init__(table_name(name, level), schema, buckets.key, marks=())

    def reshape(self, connection: Connection, old: Layout | None) -> None:
        """Give it its columns. Where that can be done in place, analysts' views and indexes stay."""
        types = self.layout.types
        if old and (old.key != self.key or any(types.get(c, type) != type for c, type in old.types.items())):
            self.drop(connection)
        present = dialect_of(connection).columns(connection, self.name) or []
        for column in (c for c in present if old and c in old.types and c not in types):
            bulk.execute(connection, f"ALTER TABLE {quoted(self.name)} DROP COLUMN {quoted(column)}")

    def describe(self, connection: Connection) -> None:
        connection.execute(columns.delete().where(columns.c.source == self.name))
        rows = [
            {"source": self.name, "name": name, "type": type, "unit": unit, "description": about}
            for name, (type, unit, about) in self._described.items()
        ]
        connection.execute(columns.insert(), rows)

    def clear(self, connection: Connection) -> None:
        bulk.execute(connection, f"DELETE FROM {quoted(self.name)}")
        self.kept_from = None

    def expire(self, connection: Connection, newest: datetime) -> bool:
        """Drop the buckets that ended too long before the newest row. Tell whether `kept_from` has moved."""
        present = min(newest, utc_now())
        if not self.keep or present - datetime.min < self.keep + timedelta(days=366):  # noqa: DTZ901
            return False
        start = self.level.start_of(present - self.keep)
        if self.kept_from and start <= self.kept_from:
            return False
        self.kept_from = start
        bulk.execute(
            connection, f"DELETE FROM {quoted(self.name)} WHERE {quoted(self.key[-1])} < ?", (start,)
        )
        return True

    def is_kept(self) -> pl.Expr:
        return pl.col(self._buckets.time) >= self.kept_from if self.kept_from else pl.lit(True)

    def add(self, connection: Connection, parts: pl.DataFrame) -> None:
        """Count new rows in, given as buckets of this level."""
        if (stored := self._stored(connection, parts)).height:
            both = pl.concat([parts, self._buckets.resumed(stored).select(parts.columns)])
            parts = self._buckets.merged(both, self.level)
        self.insert(connection, self._buckets.finished(parts).sort(self.key), replace=bool(stored.height))

    def put(self, connection: Connection, keys: pl.DataFrame, whole: pl.DataFrame) -> None:
        """Replace these buckets. Those that `whole` lacks have lost their last row."""
        self.delete(connection, keys.join(whole, self.key, "anti"))
        self.insert(connection, self._buckets.finished(whole).sort(self.key), replace=True)

    def _stored(self, connection: Connection, keys: pl.DataFrame) -> pl.DataFrame:
        if keys.height > _FEW:
            # New buckets mostly follow the stored ones, which one probe for each series shows.
            series, time = self._buckets.series, pl.col(self._buckets.time)
            ends = {"_from": time.min(), "_to": time.max()}
            spans = keys.group_by(series).agg(**ends) if series else keys.select(**ends)
            limit = 2 * keys.height
            found = between(connection, self, self.schema, self._buckets, spans, limit)
            if found.height < limit:
                return found.join(keys, self.key, "semi")
        return self.with_keys(connection, keys)


def between(
    connection: Connection,
    table: KeyedTable,
    schema: pl.Schema,
    buckets: Buckets,
    spans: pl.DataFrame,
    limit: int = -1,
) -> pl.DataFrame:
    """Read the rows, or buckets, of each span: a series, `_from` and `_to`."""
    count = len(buckets.series)
    inside = f"t.{quoted(buckets.time)} BETWEEN p.column{count + 1} AND p.column{count + 2}"
    match = " AND ".join([*table.equal(connection, buckets.series), inside])
    probes = spans.select(*buckets.series, "_from", "_to")
    return bulk.select_joined(connection, schema, table.name, probes, match, limit)


Described = tuple[ColumnType, str | None, str | None]


def _key_column(source: Source, name: str, buckets: Buckets, level: str) -> Described:
    column = source.columns[name]
    about = f"The start of a bucket of {level}" if name == buckets.time else column.about
    return column.type, column.stored_unit, about


def _measure_column(source: Source, name: str, measure: str) -> Described:
    column = source.columns[name]
    is_net = measure == "sum" and kinds_of(source).get(name) == "increment"
    about = (_NET_CHANGE if is_net else _ABOUT[measure]).format(name) + " in the bucket"
    if measure == "count":
        return "int", None, about
    return column.type if measure in ("min", "max") else "float", column.stored_unit, about
