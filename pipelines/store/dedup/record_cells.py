"""A source's records as matching and pins see them: which cells are compared, and what a row is called."""

import json
from collections.abc import Sequence
from contextlib import suppress

import polars as pl
from sqlalchemy import Connection

from cleaning.dedup.keys import whole_row_key
from cleaning.dedup.records.distinct import as_text
from cleaning.dedup.records.engine import RowPairs
from cleaning.dedup.roles import is_lasting_id, row_id_columns
from pipelines.local_files.pair_files import Pin
from pipelines.source.model import Source
from pipelines.store import bulk
from pipelines.store.bookkeeping.ledger import as_json
from pipelines.store.database import Database
from pipelines.store.rows.rows_table import RowsTable
from pipelines.wording import plural


class RecordCells:
    def __init__(self, source: Source, table: RowsTable, notes: list[str]) -> None:
        self._source, self._table, self._notes = source, table, notes
        self._options = source.dedup.options if source.dedup else None
        self.candidates = list((self._options and self._options.match) or source.columns)
        self.files = [name for name in self.candidates if source.columns[name].type == "file"]

    def choose(self, rows: pl.DataFrame) -> list[str]:
        """Return the columns to compare."""
        assert self._options
        asked = {name for _, name in self._options.columns()}
        columns = [
            name
            for name in self.candidates
            if name in asked
            or name in self.files
            or not (name in self._source.key and _only_identifies(rows[name]))
        ]
        if self.files and not asked:
            # One link under different rows is a stand-in, such as "no photo", and says nothing about them.
            linked = rows.select(columns).drop_nulls(self.files)
            return self.files if linked.n_unique(self.files) == linked.n_unique() else columns
        return columns

    def label_files(self, database: Database) -> None:
        """Decode the files of the rows that are yet to be matched, before a transaction needs them."""
        for name in self.files:
            from pipelines.store.dedup.pictures import label_ahead

            rest = f"FROM {bulk.quoted(self._table.name)} AS t WHERE _cluster IS NULL"
            with database.reading() as connection:
                links = bulk.select(connection, pl.Schema({name: pl.String}), rest)[name]
            self._notes.extend(label_ahead(database, self._table.name, links))

    def of(self, connection: Connection, rows: pl.DataFrame, compared: Sequence[str]) -> pl.DataFrame:
        """Return the declared cells, with a label that its copies share in place of each compared file."""
        cells = rows.select(*self._source.columns)
        for name in (name for name in self.files if name in compared):
            from pipelines.store.dedup.pictures import picture_labels

            labels, notes = picture_labels(connection, self._table.name, cells[name])
            self._notes.extend(notes)
            unreadable = labels.is_null() & cells[name].is_not_null()
            cells = cells.with_columns(
                whole_row_key(rows.select(self._table.key)).zip_with(unreadable, labels).alias(name)
            )
        return cells

    def names(self, rows: pl.DataFrame) -> pl.Series:
        """A key of one column names a row by its value, and any other as JSON."""
        key = self._table.key
        return as_text(rows.select(key)).to_series() if len(key) == 1 else as_json(rows, key)

    def keys_of(self, names: Sequence[str]) -> pl.DataFrame:
        key, cells = self._table.key, []
        for name in set(names):
            with suppress(ValueError, TypeError, KeyError):
                cells.append([name] if len(key) == 1 else [str(json.loads(name)[column]) for column in key])
        texts = pl.DataFrame(cells, schema=dict.fromkeys(key, pl.String), orient="row")
        return pl.DataFrame(
            [_typed(column, self._table.schema[column.name]) for column in texts]
        ).drop_nulls()

    def with_known_rows(self, pins: Sequence[Pin], pinned: pl.DataFrame) -> list[Pin]:
        known = set(self.names(pinned))
        if idle := [pin for pin in pins if not {pin.a, pin.b} <= known]:
            self._notes.append(
                f"{plural(len(idle), 'pin')} with a row that is not stored (first: {idle[0].place})"
            )
        return [pin for pin in pins if {pin.a, pin.b} <= known]

    def places_of(self, pins: Sequence[Pin], rows: pl.DataFrame) -> tuple[RowPairs, RowPairs]:
        """Return the pairs that are the same, and those that are different."""
        places = {name: place for place, name in enumerate(self.names(rows))} if pins else {}
        same, different = (
            [(places[p.a], places[p.b]) for p in pins if p.same == kind] for kind in (True, False)
        )
        return same, different


def _typed(texts: pl.Series, dtype: pl.DataType) -> pl.Series:
    return texts.str.to_lowercase() == "true" if dtype == pl.Boolean else texts.cast(dtype, strict=False)


def _only_identifies(key: pl.Series) -> bool:
    """Tell a key that only numbers or links its rows from one that names things, as `sensor-0001` does."""
    values = as_text(key.to_frame()).to_series().unique()
    if row_id_columns(values.to_frame("id")) or values.str.contains(r"^(?:\w+://|/)").all():
        return True
    return is_lasting_id(key.name) and not values.str.contains(r"^\p{L}{3,}[-_ ]?\d+$").all()
