"""A declared table's rows as batches, with defaults for the columns that a statement leaves out."""

from collections.abc import Iterator
from itertools import groupby, repeat

import polars as pl

from pipelines.formats.readers.dumps.catalog import Catalog
from pipelines.formats.readers.dumps.charsets import NoValue
from pipelines.formats.readers.dumps.rows.copies import copied_rows
from pipelines.formats.readers.dumps.rows.inserts import inserted_rows
from pipelines.formats.readers.dumps.rows.printing import as_printed
from pipelines.formats.readers.dumps.rows.stretches import RowStretch, StatementRows
from pipelines.formats.readers.dumps.schema.columns import DeclaredColumn, named
from pipelines.formats.readers.dumps.schema.tables import DeclaredTable, table_names
from pipelines.formats.readers.model import Batch, Remarks, Table, Unfit, empty_batch
from pipelines.formats.readers.names import column_names

_SMALLEST_BATCH = 1000


def tables_of(catalog: Catalog) -> dict[DeclaredTable, Table]:
    def is_wanted(table: DeclaredTable) -> bool:
        contents = catalog.contents[table]
        holds_more = contents.parts or contents.unfit or (table.columns and not table.dropped)
        return bool(holds_more) and not table.name.lower().startswith("sqlite_")

    wanted = list(filter(is_wanted, catalog.schema.tables))
    return {
        declared: _Reader(catalog, declared).table(name)
        for declared, name in zip(wanted, table_names(wanted), strict=True)
    }


def with_partitions(table: DeclaredTable) -> list[DeclaredTable]:
    family = [table]
    for member in family:
        family += [partition for partition in member.partitions if partition not in family]
    return family


class _Reader:
    def __init__(self, catalog: Catalog, declared: DeclaredTable) -> None:
        self._catalog, self._declared, self._remarks = catalog, declared, Remarks()
        self._header = [column.name for column in declared.columns]
        self._names = column_names(self._header)
        self._said: set[str] = set()

    def table(self, name: str) -> Table:
        return Table(name, self._header, self._names, self._batches, self._remarks)

    def _batches(self) -> Iterator[Batch]:
        family = with_partitions(self._declared)
        sources = [self._catalog.general, *(self._catalog.contents[table] for table in family)]
        for source in sources:
            self._remarks.add_notes(source.remarks)
        if self._declared.dropped:
            self._say("The script drops this table after filling it.")
        if family[1:]:
            self._say("These are the rows of its partitions, which are also tables of their own.")
        held: list[Batch] = []
        size = 0
        for table in family:
            for rows in _rows(self._catalog.contents[table].parts):
                held.append(self._batch(rows, table))
                if (size := size + len(rows.lines) + len(rows.unfit)) >= _SMALLEST_BATCH:
                    yield self._joined(held, [])
                    held, size = [], 0
        if (unfit := [one for source in sources for one in source.unfit]) or size:
            yield self._joined(held, unfit)

    def _joined(self, batches: list[Batch], unfit: list[Unfit]) -> Batch:
        empty = empty_batch(self._names)
        return Batch(
            pl.concat([batch.cells for batch in batches or [empty]], rechunk=True),
            pl.concat([batch.lines for batch in batches or [empty]], rechunk=True),
            unfit=sorted(
                [*(one for batch in batches for one in batch.unfit), *unfit], key=lambda one: one.line
            ),
        )

    def _batch(self, rows: StatementRows, table: DeclaredTable) -> Batch:
        given, cells = dict(zip(rows.form.columns, rows.cells, strict=True)), {}
        if rows.skips_repeats:
            self._say("All rows are given, though the script would keep only one of those with the same key.")
        for name, column in zip(self._names, self._declared.columns, strict=True):
            if table is not self._declared:
                column = named(table.columns, column.name or "") or column
            if column not in given:
                default = self._default(column, name, rows)
                cells[name] = pl.repeat(default, len(rows.lines), dtype=pl.String, eager=True)
                continue
            cells[name] = given[column]
            if column.numbered and given[column].has_nulls():
                self._default(column, name, rows)
            if places := rows.defaulted.get(column):
                cells[name] = given[column].scatter(places, self._default(column, name, rows))
        maker = rows.form.notation.dialect.maker
        printed = map(as_printed, cells.values(), self._declared.columns, repeat(maker))
        batch = Batch(
            pl.DataFrame(dict(zip(cells, printed, strict=True))),
            rows.lines,
            unfit=[*rows.unfit, *rows.failed.values()],
        )
        if not cells:
            return Batch(batch.cells, rows.lines.clear(), unfit=batch.unfit)
        if not rows.failed:
            return batch
        kept = ~pl.int_range(len(rows.lines), eager=True).is_in(list(rows.failed))
        return Batch(batch.cells.filter(kept), rows.lines.filter(kept), unfit=batch.unfit)

    def _default(self, column: DeclaredColumn, name: str, rows: StatementRows) -> str | None:
        try:
            tokens = rows.form.defaults.get(column, column.default)
            return rows.form.notation.evaluated(tokens, column) if tokens else None
        except NoValue:
            self._say(f'"{name}" is left empty where the database would work out its value.')
            return None

    def _say(self, note: str) -> None:
        if note not in self._said:
            self._said.add(note)
            self._remarks.add("note", None, note)


def _rows(parts: list[RowStretch]) -> Iterator[StatementRows]:
    for form, alike in groupby(parts, lambda part: part.form):
        group = list(alike)
        if group[0].statement.kind == "insert":
            yield from inserted_rows(group, form)
        else:
            for part in group:
                yield from copied_rows(part)
