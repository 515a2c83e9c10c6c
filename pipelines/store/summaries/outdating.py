"""The writer's part: it deletes the summaries that its rows make untrue."""

import polars as pl
from sqlalchemy import Connection, select

from pipelines.store.bookkeeping.layout import Layout
from pipelines.store.rows.changed_rows import Changed
from pipelines.store.rows.rows_table import RowsTable
from pipelines.store.schema import sources, summaries

_IDS_AT_ONCE = 1_000


class Outdating:
    def __init__(self, source: str) -> None:
        self._source, self._is_void = source, False
        self._time: str | None = None

    def is_behind(self, connection: Connection) -> bool:
        return False

    def prepare(self, connection: Connection, table: RowsTable, *, anew: bool) -> None:
        layout = Layout.load(connection, self._source)
        self._time, self._is_void = layout.time if layout else None, anew

    def make_room(self, connection: Connection, rows: pl.DataFrame) -> None:
        """Its table has no keys of the source's."""

    def follow(self, connection: Connection, changed: Changed) -> None:
        if self._is_void or (changed and self._time not in changed.came.columns):
            forget_summaries(connection, self._source)
            self._is_void = False
        elif changed and self._time:
            self._outdate(connection, pl.concat([changed.came[self._time], changed.gone[self._time]]))

    def _outdate(self, connection: Connection, times: pl.Series) -> None:
        times = times.drop_nulls()
        if times.is_empty():
            return
        take_turn(connection, self._source)
        near = select(summaries.c.id, summaries.c.starts_at, summaries.c.ends_at).where(
            summaries.c.source == self._source,
            summaries.c.ends_at > times.min(),
            summaries.c.starts_at <= times.max(),
        )
        if not (found := connection.execute(near).all()):
            return
        ids, starts, ends = map(pl.Series, zip(*found, strict=True))
        times = times.sort()
        hit = ids.filter(times.search_sorted(starts, "left") < times.search_sorted(ends, "left"))
        for part in hit.to_frame().iter_slices(_IDS_AT_ONCE):
            connection.execute(summaries.delete().where(summaries.c.id.in_(part.to_series().to_list())))


def has_time(connection: Connection, source: str) -> bool:
    """The table keeps a column that has left the source file."""
    return bool((layout := Layout.load(connection, source)) and layout.time)


def forget_summaries(connection: Connection, source: str) -> None:
    take_turn(connection, source)
    connection.execute(summaries.delete().where(summaries.c.source == source))


def take_turn(connection: Connection, source: str) -> None:
    """Wait for a writer that has already looked for claims. It lasts until the transaction ends."""
    # SQLite has one writer at a time.
    if connection.dialect.name != "sqlite":
        connection.execute(select(sources.c.source).where(sources.c.source == source).with_for_update())
