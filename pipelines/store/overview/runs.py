"""A source's runs: their sums, the latest of them, and all of them in outline."""

from collections.abc import Iterator
from dataclasses import dataclass, fields
from typing import Any

import polars as pl
from sqlalchemy import ColumnElement, Connection, func, select

from cleaning.columns import TIME
from pipelines.runs.report import Counts
from pipelines.store import bulk
from pipelines.store.overview.excerpts import beginning
from pipelines.store.schema import runs

_OUTLINE = pl.Schema(
    {
        "started_at": TIME,
        "finished_at": TIME,
        "status": pl.String(),
        "stored": pl.Int64(),
        "rejected": pl.Int64(),
    }
)


@dataclass(frozen=True)
class RunTotals:
    counts: Counts
    # Harvests, by their status.
    harvests: dict[str, int]
    recleans: int


class RunHistory:
    def __init__(self, connection: Connection, source: str) -> None:
        self._connection, self._source = connection, source

    def totals(self) -> RunTotals:
        sums = [func.sum(runs.c[field.name]) for field in fields(Counts)]
        query = select(runs.c.kind, runs.c.status, func.count(), *sums).where(runs.c.source == self._source)
        counts, harvests, recleans = Counts(), {}, 0
        for kind, status, number, *summed in self._connection.execute(
            query.group_by(runs.c.kind, runs.c.status)
        ):
            counts += Counts(*map(int, summed))
            if kind == "harvest":
                harvests[status] = number
            elif kind == "reclean":
                recleans += number
        return RunTotals(counts, dict(sorted(harvests.items())), recleans)

    def latest(self, limit: int) -> list[dict[str, Any]]:
        return self._latest(limit)

    def failures_before(self, run: int, limit: int) -> list[dict[str, Any]]:
        return self._latest(limit, runs.c.id < run, runs.c.status != "complete")

    def outline(self) -> Iterator[pl.DataFrame]:
        """Yield the harvests, from old to new."""
        rest = f"FROM {runs.name} AS t WHERE t.source = ? AND t.kind = 'harvest' ORDER BY t.started_at, t.id"
        return bulk.stream(self._connection, _OUTLINE, rest, (self._source,))

    def _latest(self, limit: int, *tests: ColumnElement[bool]) -> list[dict[str, Any]]:
        columns = [beginning(column) if column is runs.c.problem else column for column in runs.c]
        query = select(*columns).where(runs.c.source == self._source, *tests).order_by(runs.c.id.desc())
        return [dict(row) for row in self._connection.execute(query.limit(limit)).mappings()]
