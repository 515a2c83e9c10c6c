"""`_top_up`, which is true for a row that only the pages fetched by `balance` have brought."""

from collections.abc import Sequence

import polars as pl
from sqlalchemy import Connection, select

from pipelines.pages.page import Page
from pipelines.store.schema import fetches

TOP_UP = "_top_up"


def has_logged_top_ups(connection: Connection, source: str) -> bool:
    ours = select(fetches.c.id).where(fetches.c.source == source, fetches.c.top_up)
    return connection.scalar(ours.limit(1)) is not None


def marked_by_page(rows: pl.DataFrame, pages: Sequence[Page]) -> pl.DataFrame:
    return rows.with_columns(pl.Series(TOP_UP, [page.is_top_up for page in pages], pl.Boolean)[rows["_page"]])


def marks_after(known: pl.DataFrame, rows: pl.DataFrame, key: Sequence[str]) -> pl.DataFrame:
    """Return each key of `rows` with its mark, once they have arrived."""
    sightings = pl.concat([known.join(rows, key, "semi"), rows])
    return sightings.group_by(key).agg(pl.col(TOP_UP).fill_null(False).all())
