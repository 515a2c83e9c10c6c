"""The rows that were set aside, from `gleanery_removed`: by cause, and in groups."""

from dataclasses import dataclass

import polars as pl
from sqlalchemy import ColumnElement, Connection, func, select

from pipelines.store import bulk
from pipelines.store.bookkeeping.ledger import NEAR_DUPLICATE
from pipelines.store.dialects import dialect_of
from pipelines.store.overview.excerpts import EXCERPT, beginning
from pipelines.store.schema import fetches, removed

_MOST_CAUSES = 1_000
_MOST_MEMBERS = 3
_LONGEST_ROW = 50_000
# What differs between two messages of one cause: the cell that is quoted, and counts.
_QUOTED, _NUMBER = r'(?s)".*"', r"(^|\s)\d[\d,]*\b"
_DETAILS = pl.Schema({"detail": pl.String, "rows": pl.Int64, "last": pl.Int64})


@dataclass(frozen=True)
class Cause:
    """With its latest row as the example."""

    wording: str
    rows: int
    detail: str
    raw: str
    run: int
    url: str | None
    place: int | None


@dataclass(frozen=True)
class Group:
    """The row that stayed and a few of those that went, each as JSON, which may be cut short."""

    kept: str
    members: list[str]
    removed: int


@dataclass(frozen=True)
class NearDuplicates:
    rows: int
    groups: int
    largest: list[Group]


class RemovedRows:
    def __init__(self, connection: Connection, source: str) -> None:
        self._connection, self._source = connection, source

    def causes(self, limit: int) -> tuple[list[Cause], int]:
        """Return the commonest causes of rejection, and how many rows were rejected for any."""
        inner = (
            f'SELECT substr(detail, 1, {EXCERPT // 2}) AS detail, count(*) AS "rows", max(id) AS "last"'
            f" FROM {removed.name} WHERE source = ? AND reason = 'rejected' GROUP BY 1"
        )
        detail = pl.col("detail").fill_null("")
        wording = detail.str.replace(_QUOTED, '"…"').str.replace_all(_NUMBER, "${1}…")
        causes, total = _DETAILS.to_frame().with_columns(wording=pl.lit(""), forms=0), 0
        for details in bulk.stream(self._connection, _DETAILS, f"FROM ({inner}) AS t", (self._source,)):
            total += int(details["rows"].sum())
            causes = (
                pl.concat([causes, details.with_columns(wording=wording, forms=1)], how="diagonal")
                .group_by("wording")
                .agg(detail.first(), pl.sum("rows", "forms"), pl.max("last"))
                .sort("rows", "last", descending=True)
                .head(_MOST_CAUSES)
            )
        named = causes.select(pl.when(forms=1).then("detail").otherwise("wording"), "rows", "last")
        return [self._cause(*row) for row in named.head(limit).iter_rows()], total

    def near_duplicates(self, limit: int) -> NearDuplicates:
        ours, size = self._with(NEAR_DUPLICATE), func.count()
        # MariaDB may tell long texts apart by their beginnings alone.
        is_mariadb = dialect_of(self._connection).name == "mysql"
        first, last = func.min(removed.c.id), func.max(removed.c.id)
        query = select(size, first, last, func.count().over(), func.sum(size).over()).where(*ours)
        query = query.group_by(func.md5(removed.c.kept) if is_mariadb else removed.c.kept)
        found = self._connection.execute(query.order_by(size.desc(), last.desc()).limit(limit)).all()
        groups = []
        for count, first_id, last_id, *_ in found:
            one = removed.alias()
            same = removed.c.kept == select(one.c.kept).where(one.c.id == first_id).scalar_subquery()
            rows = self._pairs(_MOST_MEMBERS, *ours, same, removed.c.id.between(first_id, last_id))
            groups.append(Group(rows[0][0], [raw for _, raw in reversed(rows)], count))
        return NearDuplicates(int(found[0][4]), found[0][3], groups) if found else NearDuplicates(0, 0, [])

    def revisions(self, limit: int) -> list[Group]:
        """Return the latest."""
        return [Group(kept, [raw], 1) for kept, raw in self._pairs(limit, *self._with("revised"))]

    def _cause(self, wording: str, rows: int, example: int) -> Cause:
        texts = beginning(removed.c.detail), beginning(removed.c.raw)
        query = select(*texts, removed.c.run, beginning(fetches.c.url), removed.c.place)
        query = query.join_from(removed, fetches, fetches.c.id == removed.c.fetch_id, isouter=True)
        return Cause(wording, rows, *self._connection.execute(query.where(removed.c.id == example)).one())

    def _pairs(self, limit: int, *tests: ColumnElement[bool]) -> list[tuple[str, str]]:
        # The ids are found first, so that no text has to be sorted.
        latest = select(removed.c.id).where(*tests).order_by(removed.c.id.desc()).limit(limit)
        ids = self._connection.scalars(latest).all()
        query = select(beginning(removed.c.kept, _LONGEST_ROW), beginning(removed.c.raw, _LONGEST_ROW))
        found = self._connection.execute(query.where(removed.c.id.in_(ids)).order_by(removed.c.id.desc()))
        return [(kept or "", raw) for kept, raw in found]

    def _with(self, reason: str) -> tuple[ColumnElement[bool], ...]:
        return removed.c.source == self._source, removed.c.reason == reason
