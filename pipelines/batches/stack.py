"""The text of a group of pages as one frame."""

from bisect import bisect_right
from collections.abc import Sequence
from functools import cached_property
from itertools import accumulate

import polars as pl

from cleaning.columns import TIME
from pipelines.pages.page import Page, TextRows


class Stack:
    """A page is named by its position in `pages`, and a row by its index in `text`."""

    def __init__(self, pages: Sequence[Page]) -> None:
        self.pages = pages
        self.filled: dict[int, TextRows] = {at: page.rows for at, page in enumerate(pages) if page.rows}
        self.starts = [0, *accumulate(page.row_count for page in pages)]

    @cached_property
    def text(self) -> pl.DataFrame:
        return pl.concat([rows.cells for rows in self.filled.values()], rechunk=True)

    @cached_property
    def positions(self) -> pl.DataFrame:
        index = pl.int_range(self.starts[-1], eager=True)
        page = (pl.Series(self.starts).search_sorted(index, side="right") - 1).cast(pl.Int64)
        places = pl.concat(pl.Series(rows.origin.places, dtype=pl.Int64) for rows in self.filled.values())
        return pl.DataFrame({"_index": index, "_page": page, "_place": places})

    @cached_property
    def fetched(self) -> pl.Series:
        """When each row was."""
        return pl.Series([page.fetched for page in self.pages], dtype=TIME).gather(self.positions["_page"])

    def page_of(self, index: int) -> int:
        return bisect_right(self.starts, index) - 1

    def span(self, page: int) -> range:
        return range(self.starts[page], self.starts[page + 1])

    def absent(self, name: str) -> list[int]:
        return [self.starts[p] + at for p, rows in self.filled.items() for at in rows.absent.get(name, ())]
