"""A source's fetches that may hold rows, copied to the scratch file and read back in order."""

from collections.abc import Iterator, Sequence
from datetime import datetime
from enum import IntEnum
from typing import NamedTuple

import polars as pl
from sqlalchemy import Connection

from cleaning.columns import TIME
from pipelines.pages.page import Kind
from pipelines.store import bulk
from pipelines.store.reclean.change import Change
from pipelines.store.reclean.scratch import Scratch, frames_of

LOG = "gleanery_log"
_AT_ONCE = 5_000

_LOGGED = pl.Schema(
    {
        **dict.fromkeys(("id", "run", "part", "status", "top_up", "seen"), pl.Int64()),
        **dict.fromkeys(("url", "params", "parent", "final_url", "kind", "content_type"), pl.String()),
        "hash": pl.String(),
        "fetched_at": TIME,
        **dict.fromkeys(("size", "had_problem", "fate"), pl.Int64()),
    }
)
# Any other answer was refused and not read. 304 stands for the body that the server sent before.
_HAS_DATA = "f.status IS NULL OR f.status = 304 OR (f.status BETWEEN 200 AND 299 AND f.status <> 202)"


class Fate(IntEnum):
    READ = 0
    # Its body is gone, or no longer fits the source file, and its rows stay as they are.
    PRUNED = 1
    UNFIT = 2
    # Its body is gone, and its rows go too.
    DROPPED = 3


FROZEN = f"(SELECT id FROM {LOG} WHERE fate IN ({Fate.PRUNED}, {Fate.UNFIT}))"


class Fetch(NamedTuple):
    id: int
    run: int
    part: int
    status: int | None
    top_up: int | None
    seen: int | None
    url: str
    params: str
    parent: str | None
    final_url: str | None
    kind: Kind
    content_type: str | None
    hash: str
    fetched_at: datetime
    # Of its body, unless that is pruned.
    size: int | None
    had_problem: int
    fate: int
    # The last fetch with the same body.
    last: int
    # Whether some page of its run is pruned.
    lacks_neighbour: int


class FetchLog:
    def __init__(self, live: Connection, scratch: Scratch, change: Change, *, drop_pruned: bool) -> None:
        self._scratch = scratch
        self.lost_fate = Fate.DROPPED if drop_pruned else Fate.PRUNED
        names = ", ".join(f"f.{name}" for name in _LOGGED.names()[:-3])
        logged = f"""
            FROM (
                SELECT {names}, p.size, CASE WHEN f.problem IS NULL THEN 0 ELSE 1 END AS had_problem,
                    CASE WHEN p.hash IS NULL THEN {self.lost_fate} ELSE {Fate.READ} END AS fate
                FROM gleanery_fetches AS f LEFT JOIN gleanery_pages AS p ON p.hash = f.hash
                WHERE f.source = ? AND f.kind <> 'none' AND f.hash IS NOT NULL AND ({_HAS_DATA})
            ) AS t"""
        part = pl.col("part").replace(change.part_numbers) if change.part_numbers else pl.col("part")
        frames = (frame.with_columns(part) for frame in frames_of(live, _LOGGED, logged, (change.name,)))
        scratch.run(f"CREATE TABLE {LOG} (id INTEGER PRIMARY KEY, {', '.join(_LOGGED.names()[1:])})")
        scratch.add(LOG, frames)
        scratch.run(
            f"CREATE INDEX {LOG}_by_hash ON {LOG} (hash, id)",
            f"CREATE INDEX {LOG}_pruned ON {LOG} (run) WHERE fate = {Fate.PRUNED}",
        )

    def __iter__(self) -> Iterator[Fetch]:
        schema, after = pl.Schema({**_LOGGED, "last": pl.Int64(), "lacks": pl.Int64()}), -(2**63) + 1
        last = f"(SELECT max(id) FROM {LOG} WHERE hash = f.hash) AS last"
        lacks = f"EXISTS (SELECT 1 FROM {LOG} WHERE run = f.run AND fate = {Fate.PRUNED}) AS lacks"
        while True:
            query = f"SELECT *, {last}, {lacks} FROM {LOG} AS f WHERE id > {after} ORDER BY id"
            rows = self._scratch.select(schema, f"FROM ({query} LIMIT {_AT_ONCE}) AS t")
            if rows.is_empty():
                return
            yield from map(Fetch._make, rows.iter_rows())
            after = rows["id"][-1]

    def count(self, fate: Fate) -> int:
        return int(self._scratch.one(f"SELECT count(*) FROM {LOG} WHERE fate = {fate}")[0])

    def mark_unfit(self, ids: Sequence[int]) -> None:
        with self._scratch.database.transaction() as connection:
            listed = ", ".join(map(str, ids))
            bulk.execute(connection, f"UPDATE {LOG} SET fate = {Fate.UNFIT} WHERE id IN ({listed})")
