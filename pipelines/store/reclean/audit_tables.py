"""Brings `gleanery_removed` and `gleanery_changes` in line with what the replay recorded."""

import polars as pl
from sqlalchemy import Connection

from pipelines.store import bulk
from pipelines.store.bookkeeping.ledger import NEAR_DUPLICATE
from pipelines.store.bulk import quoted
from pipelines.store.reclean.fetch_log import FROZEN, LOG, Fate
from pipelines.store.reclean.old_rows import CHANGES, NO_FETCH, OLD_CHANGES, OLD_REMOVED, REMOVED
from pipelines.store.reclean.scratch import Scratch

_READ = f"(SELECT id FROM {LOG} WHERE fate = {Fate.READ} AND kind <> 'list')"
_RUN_OF_FETCH = f"(SELECT run FROM {LOG} WHERE id = r.fetch_id)"
_ORIGIN = f"coalesce(r.fetch_id, {NO_FETCH}) || ' ' || coalesce(r.place, 0)"


class AuditTable:
    """One audit table. Its records tell a story in the order of their ids, so a story is replaced whole."""

    def __init__(
        self,
        scratch: Scratch,
        table: str,
        copy: str,
        schema: pl.Schema,
        *,
        story: str,
        old: str,
        new: str,
        run: str,
    ) -> None:
        """In the SQL, `r` is a record. `old` says which may go, `new` which may come, `run` whose it is."""
        self._scratch, self._table, self._schema, self._run = scratch, table, schema, run
        self._said = [name for name in schema if name not in ("id", "run")]
        said = ", ".join(f"r.{quoted(name)}" for name in self._said)
        sides = f"FROM {copy} AS r WHERE ({old})", f"FROM {table} AS r WHERE ({new})"
        stories = f"{table}_retold"
        scratch.run(f"CREATE TABLE {stories} (story TEXT PRIMARY KEY) WITHOUT ROWID")
        for one, other in (sides, sides[::-1]):
            unmatched = f"SELECT {said} {one} EXCEPT SELECT {said} {other}"
            scratch.run(f"INSERT OR IGNORE INTO {stories} SELECT {story} FROM ({unmatched}) AS r")
        self.differs = scratch.has(f"FROM {stories}")
        self._old, self._new = (f"{side} AND {story} IN {stories}" for side in sides)

    def write(self, live: Connection, source: str, run: int) -> None:
        if not self.differs:
            return
        for ids in self._scratch.stream(pl.Schema({"id": pl.Int64}), f"FROM (SELECT id {self._old}) AS t"):
            for some in ids.iter_slices(5_000):
                bulk.execute(
                    live, f"DELETE FROM {self._table} WHERE id IN ({','.join(map(str, some['id']))})"
                )
        query = f"SELECT r.*, coalesce({self._run}, {run}) AS whose {self._new} ORDER BY r.id"
        schema = pl.Schema({**{name: self._schema[name] for name in self._said}, "whose": pl.Int64()})
        for records in self._scratch.stream(schema, f"FROM ({query}) AS t"):
            fetch = pl.col("fetch_id").replace(NO_FETCH, None)
            bulk.insert(
                live, self._table, records.rename({"whose": "run"}).with_columns(fetch, source=pl.lit(source))
            )


def audit_tables(scratch: Scratch, *, keeps_groups: bool) -> list[AuditTable]:
    """The records of a page that was not read stay. With `keeps_groups`, so do those of near-duplicates."""
    ours = (
        f"(r.reason = 'rejected' AND r.fetch_id IN {_READ})"
        f" OR (r.reason = 'revised' AND r.fetch_id NOT IN {FROZEN})"
        f" OR (r.reason = '{NEAR_DUPLICATE}' AND {int(not keeps_groups)})"
    )
    same = "fetch_id = +r.fetch_id AND place IS +r.place AND reason = +r.reason"
    earlier = f"SELECT run FROM {OLD_REMOVED} WHERE {same}"
    return [
        AuditTable(
            scratch,
            "gleanery_removed",
            OLD_REMOVED,
            REMOVED,
            story=f"r.reason || coalesce(r.row, {_ORIGIN})",
            old=ours,
            new=f"{ours} OR (r.reason = 'revised' AND NOT EXISTS ({earlier}))",
            run=f"CASE r.reason WHEN 'rejected' THEN {_RUN_OF_FETCH} ELSE ({earlier}) END",
        ),
        AuditTable(
            scratch,
            "gleanery_changes",
            OLD_CHANGES,
            CHANGES,
            story=_ORIGIN,
            old=f"r.fetch_id NOT IN {FROZEN}",
            new="1",
            run=_RUN_OF_FETCH,
        ),
    ]
