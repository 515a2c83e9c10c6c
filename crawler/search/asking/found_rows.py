"""From the rows of result pages to an Answer."""

from collections.abc import Sequence

import polars as pl

from cleaning.cells import clean_column
from crawler.search.model import Answer
from pipelines.formats.pages.html_tables import BANNER, FOOTER
from pipelines.pages.page import TextRows
from pipelines.source.model import Source

_BETWEEN = "\x1f"


def real_rows(rows: TextRows | None) -> Sequence[int]:
    """Return their indexes, without a table's footer, its banners, and a lone cell that says "no data"."""
    if not rows:
        return ()
    if len(rows) == 1 and rows.absent and rows.origin.has_header and _has_one_cell(rows):
        return ()
    fillers = {at for at, cause in rows.origin.rejected.items() if cause in (FOOTER, BANNER)}
    return [at for at in range(len(rows)) if at not in fillers] if fillers else range(len(rows))


def _has_one_cell(rows: TextRows) -> bool:
    return len(rows.origin.field_names()) > 1 and sum(cell is not None for cell in rows.cells.row(0)) <= 1


def cells_of(rows: TextRows, source: Source) -> pl.DataFrame:
    cells, real = pl.DataFrame([rows.cells[name] for name in source.columns]), real_rows(rows)
    return cells if len(real) == len(rows) else cells[list(real)]


def ids_of(cells: pl.DataFrame, source: Source) -> list[str]:
    """A row without its key is still a row of the answer, and is known by all of its cells."""
    keys = zip(*(cells[name].to_list() for name in source.key or source.columns), strict=True)
    return [
        _BETWEEN.join(key if all(key) else (cell or "" for cell in cells.row(at)))
        for at, key in enumerate(keys)
    ]


def answer_of(
    cells: pl.DataFrame, ids: Sequence[str], source: Source, total: int | None, *, cut: bool
) -> Answer:
    shown = (name for name in source.columns if source.fields_of(name))
    return Answer(ids, {name: _as_bounds(cells[name], source).to_list() for name in shown}, total, cut)


def _as_bounds(text: pl.Series, source: Source) -> pl.Series:
    """Write numbers and dates as a range field takes them, and in the site's own unit and zone."""
    column, spec = source.columns[text.name], source.specs[text.name]
    if column.type == "time" and (times := clean_column(text, spec, "UTC").times) is not None:
        return times["wall"].fill_null(times["time"]).dt.date().cast(pl.String)
    if column.type in ("int", "float") and column.fix and not column.unit:
        return clean_column(text, spec).values.cast(pl.String)
    return text
