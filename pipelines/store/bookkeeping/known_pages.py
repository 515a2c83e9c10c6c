"""`gleanery_known_pages`. A page is forgotten in the transaction that may have revised one of its rows."""

import json
from collections import Counter
from collections.abc import Sequence
from dataclasses import is_dataclass, replace
from datetime import timedelta
from importlib.metadata import version

import polars as pl
from pydantic import TypeAdapter
from sqlalchemy import Connection, select

from pipelines.batches.batch import Batch
from pipelines.clock import utc_now
from pipelines.pages.known_pages import Extent, KnownPage, touched_by
from pipelines.source.model import Source
from pipelines.source.recipe import digest, page_recipe
from pipelines.store import bulk
from pipelines.store.rows.merger import Merged
from pipelines.store.schema import known_pages

# A page that has not been asked for in this time is forgotten. With `since`, most never are again.
_KEPT = timedelta(days=40)
_KEPT_WITH_SINCE = timedelta(days=2)

# By request, what is now known of it, or None if it is to be forgotten.
Learnt = dict[str, KnownPage | None]


class KnownPages:
    def __init__(self, connection: Connection, name: str, source: Source | None) -> None:
        self._name, self._source = name, source
        self._recipe = digest(source and page_recipe(source), version("gleanery"), pl.__version__)
        ours = known_pages.c.source == name
        connection.execute(known_pages.delete().where(ours, known_pages.c.recipe != self._recipe))
        self._pages = load_known_pages(connection, name)
        has_since = source and all(part.since for part in source.each_part)
        oldest = utc_now() - (_KEPT_WITH_SINCE if has_since else _KEPT)
        idle: Learnt = {request: None for request, page in self._pages.items() if page.fetched < oldest}
        self._save(connection, idle)
        self.keep(idle)

    def get(self, request: str | None) -> KnownPage | None:
        return self._pages.get(request or "")

    def write(
        self, connection: Connection, batch: Batch, ids: Sequence[int], merged: Merged | None
    ) -> Learnt:
        """Store what the batch has taught. Pass the result to `keep` once it is committed."""
        learnt: Learnt = {
            page.request: replace(page.known, fetch=number, fetched=page.fetched, validators=page.validators)
            for page, number in zip(batch.pages, ids, strict=True)
            if page.known and page.request
        }
        if merged and merged.revised.height and self._pages:
            series = self._series(merged.revised)
            revised = self._extents(merged.revised.with_columns(_page=series.rank("dense").fill_null(0)))
            learnt |= dict.fromkeys(touched_by(revised.values(), self._pages))
        if merged and any(page.request for page in batch.pages):
            extents, rejected = self._extents(merged.rows), Counter(batch.rejected["_page"])
            unsettled = merged.outdated_pages | batch.in_repeated_hour
            for at, extent in extents.items():
                page = batch.pages[at]
                # Should the same request come as an ordinary one, its rows have their marks to lose.
                if page.request and page.hash and not (page.problem or page.is_top_up or at in unsettled):
                    learnt[page.request] = KnownPage(
                        page.hash,
                        page.content_type,
                        page.validators,
                        ids[at],
                        page.fetched,
                        page.seen,
                        rejected[at],
                        extent,
                        batch.newest.get(at),
                        page.outline,
                    )
        self._save(connection, learnt)
        return learnt

    def keep(self, learnt: Learnt) -> None:
        for request, page in learnt.items():
            if page:
                self._pages[request] = page
            else:
                self._pages.pop(request, None)

    def _series(self, rows: pl.DataFrame) -> pl.Series:
        names = self._source.series if self._source else []
        hashes = pl.struct(names).hash() if names else pl.lit(None, pl.UInt64)
        return rows.with_columns(_series=hashes)["_series"]

    def _extents(self, rows: pl.DataFrame) -> dict[int, Extent]:
        """Return that of each `_page`."""
        axis = self._source.time_axis if self._source else None
        times = pl.col(axis) if self._source and axis and axis in self._source.key else pl.lit(None, pl.Int8)
        series, time = pl.col("_series"), pl.col("_time")
        placed = rows.select("_page", _series=self._series(rows), _time=times)
        extents = placed.group_by("_page").agg(
            pl.when(series.min() == series.max()).then(series.min().cast(pl.String)),
            time.min().alias("_oldest"),
            time.max(),
        )
        return {page: Extent(*ends) for page, *ends in extents.sort("_page").rows()}

    def _save(self, connection: Connection, learnt: Learnt) -> None:
        source = pl.lit(self._name)
        if gone := [request for request, page in learnt.items() if not page]:
            bulk.delete(
                connection, known_pages.name, pl.DataFrame({"request": gone}).with_columns(source=source)
            )
        if kept := [
            (request, page.fetch, json.dumps(page, default=_plain))
            for request, page in learnt.items()
            if page
        ]:
            rows = pl.DataFrame(kept, ["request", "fetch_id", "state"], orient="row")
            signed = rows.with_columns(source=source, recipe=pl.lit(self._recipe))
            bulk.insert(connection, known_pages.name, signed, replace_by=["source", "request"])


def load_known_pages(connection: Connection, source: str) -> dict[str, KnownPage]:
    query = select(known_pages.c.request, known_pages.c.state).where(known_pages.c.source == source)
    states = {request: json.loads(state) for request, state in connection.execute(query)}
    return TypeAdapter(dict[str, KnownPage]).validate_python(states) if states else {}


def _plain(value: object) -> object:
    """`asdict` would copy each value deeply, at ten times the cost."""
    return vars(value) if is_dataclass(value) else str(value)


def forget_known_pages(connection: Connection, source: str) -> None:
    connection.execute(known_pages.delete().where(known_pages.c.source == source))
