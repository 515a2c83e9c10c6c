"""Reads look-up tables: from a file, from the database, or from the rows that a rule lists."""

from collections.abc import Collection, Mapping
from pathlib import Path
from typing import TYPE_CHECKING

import polars as pl

from pipelines.errors import GleaneryError, SourceError, StoreError, suggest
from pipelines.rules.rule_set import TableRef

if TYPE_CHECKING:
    from pipelines.store.address import Address


def read_tables(refs: Mapping[str, TableRef], database: "Address | None") -> dict[str, pl.DataFrame]:
    """Return just the columns that rules need. They are text, unless they were harvested or are Parquet's."""
    tables = {}
    for name, ref in refs.items():
        try:
            tables[name] = _read(name, ref, database)
        except StoreError:
            raise
        except GleaneryError as error:
            raise SourceError(f"{ref.place}: {error}" if ref.place else str(error)) from None
    return tables


def _read(name: str, ref: TableRef, database: "Address | None") -> pl.DataFrame:
    if ref.rows is not None:
        if ref.rows:
            _require_columns("`rows`", ref, dict.fromkeys(column for row in ref.rows for column in row))
        return pl.DataFrame(pl.Series(c, [row.get(c) for row in ref.rows], pl.String) for c in ref.columns)
    if ref.file:
        return _from_file(name.removesuffix(f"/{ref.table}") if ref.table else name, ref.file, ref)
    if database is None:
        raise GleaneryError(f'the table "{ref.table}" needs a database. Name it with --db.')
    from pipelines.store.rows.lookup_tables import lookup_table  # slow to import

    with lookup_table(database, ref.table or "") as table:
        _require_columns(name, ref, table.schema)
        return table.read(ref.columns)


def _from_file(label: str, path: Path, ref: TableRef) -> pl.DataFrame:
    from pipelines.formats.readers.model import BadFile, Hints
    from pipelines.formats.readers.opening import chosen, open_file  # slow to import

    parts = []
    try:
        with open_file(path, Hints()) as tables:
            table = chosen(tables, ref.table, "`table`")
            # An empty list in JSON names no columns.
            if table.columns:
                _require_columns(label, ref, table.columns)
            for batch in table.batches():
                for unfit in batch.unfit:
                    raise BadFile(f"{unfit.reason.rstrip('.')}.", unfit.line)
                parts.append(pl.DataFrame(batch.cells[column] for column in ref.columns))
    except BadFile as error:
        raise GleaneryError(error.at(label)) from None
    return pl.concat(parts) if parts else pl.DataFrame(schema=dict.fromkeys(ref.columns, pl.String))


def _require_columns(label: str, ref: TableRef, present: Collection[str]) -> None:
    for column in ref.columns:
        if column not in present:
            hint = suggest(column, present, lead="It has")
            raise GleaneryError(f'{label} has no column "{column}". {hint}')
