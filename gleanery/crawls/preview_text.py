"""What `gleanery preview` prints."""

import sys

import polars as pl

from gleanery.terminal.tables import print_table
from pipelines.items.preview import Preview
from pipelines.wording import plural


def print_preview(page: Preview, limit: int) -> int:
    """Return the exit code."""
    rows = page.rows
    if rows.height:
        times = " Times are UTC." if any(dtype == pl.Datetime for dtype in rows.dtypes) else ""
        print(f"{page.url}: {plural(rows.height, 'row')}, before dedup.{times}\n")
        _print(rows.drop("_flags") if rows["_flags"].null_count() == rows.height else rows, limit)
    elif not page.problem:
        print(f"{page.url}: no rows.")
    if page.changes.height:
        kinds = page.changes.group_by("column", "rule", maintain_order=True)
        print(f"\n{plural(page.changes.height, 'cell')} changed. The first of each kind:\n")
        _print(kinds.agg(pl.len().alias("cells"), pl.col("before", "after").first()), page.changes.height)
    if page.rejected.height and not page.problem:
        print(f"\n{plural(page.rejected.height, 'row')} rejected:\n")
        _print(page.rejected.select("place", "detail", "raw"), limit)
    for note in page.notes:
        print(f"Note: {note}.")
    if page.problem:
        print(f"{page.url}: {page.problem}", file=sys.stderr)
    return 1 if page.problem else 0


def _print(frame: pl.DataFrame, limit: int) -> None:
    print_table(frame.columns, frame.head(limit).rows())
    if frame.height > limit:
        print(f"... and {frame.height - limit:,} more")
