"""What is known of a source's linked files, lent to the scratch file so that none is opened again."""

from collections.abc import Sequence
from pathlib import Path

import polars as pl
from sqlalchemy import Connection, func, select

from cleaning.columns import Flag
from pipelines.pages.page import LinkedFile
from pipelines.store import bulk
from pipelines.store.bookkeeping.linked_files import database_folder, files_of
from pipelines.store.reclean.scratch import Scratch, frames_of
from pipelines.store.schema import files, picture_keys, pictures

_FILE = pl.Schema(
    {**dict.fromkeys(("source", "link", "path", "flag", "problem"), pl.String()), "size": pl.Int64()}
)
_NEW = f"FROM {files.name} AS t WHERE run > 0"


class LentFiles:
    def __init__(self, live: Connection, scratch: Scratch, source: str) -> None:
        self._scratch, self._source = scratch, source
        folder = database_folder(live)
        whole = pl.col("path").map_elements(lambda path: (folder / path).as_posix(), pl.String)
        known = frames_of(live, _FILE, f"FROM {files.name} AS t WHERE source = ?", (source,))
        scratch.add(files.name, (rows.with_columns(whole, run=0) for rows in known))
        with scratch.database.transaction() as connection:
            self._pictures = _copy_pictures(live, connection, source)

    def of(self, links: Sequence[str]) -> dict[str, LinkedFile]:
        with self._scratch.database.transaction() as connection:
            found = files_of(connection, self._source, pl.Series(links, dtype=pl.String).unique())
        return {
            link: LinkedFile(link, Path(path) if path else None, size, Flag(flag) if flag else None, problem)
            for link, path, size, flag, problem in found["link", "path", "size", "flag", "problem"].rows()
        }

    def count_owed(self) -> int:
        return int(self._scratch.one(f"SELECT count(*) {_NEW} AND flag = '{Flag.NOT_FETCHED}'")[0])

    def give_back(self, live: Connection, run: int) -> None:
        """Store the links and pictures that the replay met for the first time."""
        for rows in self._scratch.stream(_FILE, _NEW):
            bulk.insert(live, files.name, rows.with_columns(run=run))
        with self._scratch.database.reading() as connection:
            if connection.scalar(select(func.count()).select_from(pictures)) != self._pictures:
                for table in (picture_keys, pictures):
                    live.execute(table.delete().where(table.c.source == self._source))
                _copy_pictures(connection, live, self._source)


def _copy_pictures(origin: Connection, target: Connection, source: str) -> int:
    """Each gets a number that is free in `target`. Return how many there are."""
    numbers: dict[int, int] = {}
    ours = select(pictures).where(pictures.c.source == source).order_by(pictures.c.id).limit(200)
    while found := origin.execute(ours.where(pictures.c.id > next(reversed(numbers), 0))).mappings().all():
        for picture in map(dict, found):
            number = picture.pop("id")
            inserted = target.execute(pictures.insert(), picture).inserted_primary_key
            numbers[number] = inserted[0] if inserted else 0
    schema = pl.Schema({"source": pl.String(), **dict.fromkeys(("band", "key", "picture"), pl.Int64())})
    for keys in frames_of(origin, schema, f"FROM {picture_keys.name} AS t WHERE source = ?", (source,)):
        bulk.insert(target, picture_keys.name, keys.with_columns(pl.col("picture").replace_strict(numbers)))
    return len(numbers)
