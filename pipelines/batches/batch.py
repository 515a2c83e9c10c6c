"""What cleaning makes of a group of pages."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime

import polars as pl

from pipelines.pages.page import Page

REJECTED = pl.Schema({"_page": pl.Int64, "_place": pl.Int64, "raw": pl.String, "detail": pl.String})


@dataclass
class Batch:
    pages: Sequence[Page]
    # The table's columns, `_flags`, `_index` (in the batch), `_page` (in `pages`) and `_place`.
    rows: pl.DataFrame | None = None
    # `_index`, `column`, `before`, `after` and `rule`.
    changes: pl.DataFrame = field(default_factory=pl.DataFrame)
    rejected: pl.DataFrame = field(default_factory=REJECTED.to_frame)
    drift: dict[int, str] = field(default_factory=dict)
    # What would be drift in a page that was no batch of messages.
    doubts: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    # By column, the cells of good rows that became NULL because they could not be read.
    unread: dict[str, int] = field(default_factory=dict)
    # By column, the codes of good rows that `translate` has no label for.
    unknown_codes: dict[str, set[str]] = field(default_factory=dict)
    flagged_by_rules: int = 0
    # By column, the `_index` of the rows that lack its field.
    absent: dict[str, list[int]] = field(default_factory=dict)
    # By page, its newest reading that is not dated in the future.
    newest: dict[int, datetime] = field(default_factory=dict)
    # The pages with a time in the repeated hour, and the neighbours without which they cannot be read.
    in_repeated_hour: set[int] = field(default_factory=set)
    # The `_index` of the rows with such a time.
    twofold: list[int] = field(default_factory=list)

    @property
    def seen(self) -> int:
        return sum(page.seen for page in self.pages)
