"""`gleanery_files`: where the file of each link is, or why it is not there."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import polars as pl
from sqlalchemy import Connection, select

from cleaning.columns import Flag
from cleaning.quality.text import by_column
from pipelines.pages.page import LinkedFile, Page
from pipelines.source.model import Source
from pipelines.store import bulk, schema
from pipelines.store.bulk import quoted
from pipelines.store.rows.rows_table import RowsTable, held_table
from pipelines.text import storable

_RECORD = pl.Schema(
    {"link": pl.String, "path": pl.String, "size": pl.Int64, "flag": pl.String, "problem": pl.String}
)


def database_folder(connection: Connection) -> Path:
    """Paths count from a SQLite file's folder or else the harvest folder, so that it can be moved."""
    return Path(connection.info["folder"])


def files_of(connection: Connection, name: str, links: pl.Series) -> pl.DataFrame:
    probes = links.to_frame("link").with_columns(source=pl.lit(name))
    return bulk.select_matching(connection, _RECORD, schema.files.name, probes, ["link =", "source ="])


_OF_FILES = (Flag.BAD_LINK, Flag.NO_FILE, Flag.TOO_LARGE, Flag.NOT_FETCHED)


def record_files(connection: Connection, name: str, source: Source, run: int, pages: Sequence[Page]) -> None:
    """Note what became of the pages' links. Stored rows are duplicates, so their flags are mended here."""
    files = {file.link: file for page in pages for cells in page.files.values() for file in cells.values()}
    folder = database_folder(connection)
    now = pl.DataFrame([_record(file, folder) for file in files.values()], _RECORD, orient="row")
    before = files_of(connection, name, now["link"])
    changed = now.join(before, on=_RECORD.names(), how="anti", nulls_equal=True)
    signed = changed.with_columns(source=pl.lit(name), run=pl.lit(run, pl.Int64))
    bulk.delete(connection, schema.files.name, signed.join(before, "link", "semi").select("source", "link"))
    bulk.insert(connection, schema.files.name, signed)
    flags = {
        link: files[link].flag for link, flag in before["link", "flag"].rows() if files[link].flag != flag
    }
    if flags:
        for table, column in _places(connection, name, source):
            _mend_flags(connection, table, column, list(source.columns), flags, run)


def files_owed(connection: Connection, name: str, source: Source) -> list[tuple[str, str]]:
    """Return the column and link of each download that failed, and that a stored row still waits for."""
    files = schema.files
    failed = select(files.c.link).where(files.c.source == name, files.c.flag == Flag.NOT_FETCHED.value)
    if not (links := set(connection.scalars(failed))):
        return []
    owed = {
        (column, link)
        for table, column in _places(connection, name, source)
        for (link,) in bulk.execute(
            connection, f"SELECT {quoted(column)} FROM {quoted(table.name)} WHERE _flags IS NOT NULL"
        )
        if link in links
    }
    return sorted(owed)


def _record(file: LinkedFile, folder: Path) -> tuple[str, str | None, int | None, str | None, str | None]:
    path = file.path and (file.path.relative_to(folder) if file.path.is_relative_to(folder) else file.path)
    flag = file.flag.value if file.flag else None
    problem = file.problem and storable(file.problem)
    return file.link, path.as_posix() if path else None, file.size, flag, problem


def _places(connection: Connection, name: str, source: Source) -> list[tuple[RowsTable, str]]:
    """Return each table and column that holds links."""
    both = RowsTable(name, source, grouped=False), held_table(name, source)
    tables = [table for table in both if table.exists(connection)]
    return [
        (table, key) for table in tables for key, column in source.columns.items() if column.type == "file"
    ]


def _mend_flags(
    connection: Connection,
    table: RowsTable,
    column: str,
    order: list[str],
    flags: Mapping[str, Flag | None],
    run: int,
) -> None:
    wanted = pl.Schema({name: table.schema[name] for name in (*table.key, column, "_flags")})
    parts = bulk.stream(connection, wanted, f"FROM {quoted(table.name)} AS t")
    rows = pl.concat([wanted.to_frame(), *(part.filter(part[column].is_in(list(flags))) for part in parts)])

    def mended(link: str, text: str | None) -> str | None:
        named = by_column(text)
        others = [flag for flag in named.get(column, ()) if flag not in _OF_FILES]
        named[column] = [*filter(None, [flags[link]]), *others]
        names = dict.fromkeys([*order, *named])
        return ", ".join(f"{name}:{flag}" for name in names for flag in named.get(name, ())) or None

    texts = pl.Series(list(map(mended, rows[column], rows["_flags"])), dtype=pl.String)
    table.update(connection, rows.select(table.key).with_columns(_flags=texts, _run=pl.lit(run, pl.Int64)))
