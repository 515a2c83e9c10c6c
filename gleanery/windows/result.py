"""What `window` returns."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any


@dataclass(frozen=True, kw_only=True)
class Window:
    """The statistics of the rows from `start` up to but without `end`. Times are in UTC."""

    source: str
    start: datetime | None
    end: datetime | None
    half_life: timedelta | None
    rows: int
    # How many were read from the table, and not from summaries.
    rows_read: int
    columns: dict[str, dict[str, Any]]
    sample: list[dict[str, Any]]
    sample_error: float
    notes: tuple[str, ...]
