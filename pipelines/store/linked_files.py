"""`gleanery_files`: where the file of each link is, or why it is not there."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import polars as pl
from sqlalchemy import Connection, inspect, select

from cleaning.columns import Flag
from pipelines.page import LinkedFile, Page
from pipelines.source.model import Source
from pipelines.store import bulk, schema
from pipelines.store.bulk import quoted
from pipelines.store.rows_table import held_table
from pipelines.text import storable

_RECORD = pl.Schema(
    {"link": pl.String, "path": pl.String, "size": pl.Int64, "flag": pl.String, "problem": pl.String}
)


def database_folder(connection: Connection) -> Path:
    """Paths count from here, so that they still hold when the harvest folder is moved."""
    return Path(connection.engine.url.database or "").parent


def files_of(connection: Connection, name: str, links: pl.Series) -> pl.DataFrame:
    probes = links.to_frame("link").with_columns(source=pl.lit(name))
    return bulk.select_matching(connection, _RECORD, schema.files.name, probes, ["link =", "source ="])


def record_files(connection: Connection, name: str, source: Source, run: int, pages: Sequence[Page]) -> None:
    """Note what became of the pages' links. Stored rows are duplicates, so their flags are mended here."""
    files = {file.link: file for page in pages for cells in page.files.values() for file in cells.values()}
    folder = database_folder(connection)
    now = pl.DataFrame([_record(file, folder) for file in files.values()], _RECORD, orient="row")
    before = files_of(connection, name, now["link"])
    changed = now.join(before, on=_RECORD.names(), how="anti", nulls_equal=True)
    signed = changed.with_columns(source=pl.lit(name), run=pl.lit(run, pl.Int64))
    bulk.insert(connection, schema.files.name, signed, replace_by=["source", "link"])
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
        for (link,) in connection.exec_driver_sql(
            f"SELECT {quoted(column)} FROM {quoted(table)} WHERE _flags IS NOT NULL"
        )
        if link in links
    }
    return sorted(owed)


def _record(file: LinkedFile, folder: Path) -> tuple[str, str | None, int | None, str | None, str | None]:
    path = file.path and (file.path.relative_to(folder) if file.path.is_relative_to(folder) else file.path)
    flag = file.flag.value if file.flag else None
    problem = file.problem and storable(file.problem)
    return file.link, path.as_posix() if path else None, file.size, flag, problem


def _places(connection: Connection, name: str, source: Source) -> list[tuple[str, str]]:
    """Return each table and column that holds links."""
    tables = filter(inspect(connection).has_table, (name, held_table(name, source).name))
    return [
        (table, key) for table in tables for key, column in source.columns.items() if column.type == "file"
    ]


def _mend_flags(
    connection: Connection,
    table: str,
    column: str,
    order: list[str],
    flags: Mapping[str, Flag | None],
    run: int,
) -> None:
    key = [quoted(name) for name in inspect(connection).get_pk_constraint(table)["constrained_columns"]]
    rows = connection.exec_driver_sql(
        f"SELECT {quoted(column)}, _flags, {', '.join(key)} FROM {quoted(table)}"
    )
    updates = []
    for link, text, *identity in rows:
        if link in flags:
            named = dict(entry.rpartition(":")[::2] for entry in (text or "").split(", ") if entry)
            named[column] = flags[link]
            mended = ", ".join(
                f"{name}:{named[name]}" for name in dict.fromkeys([*order, *named]) if named.get(name)
            )
            updates.append((mended or None, run, *identity))
    if updates:
        match = " AND ".join(f"{name} = ?" for name in key)
        connection.exec_driver_sql(f"UPDATE {quoted(table)} SET _flags = ?, _run = ? WHERE {match}", updates)
