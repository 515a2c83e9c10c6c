"""Pages whose rows are all in the table as they stand. When one comes again, it need not be read."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import datetime


@dataclass(frozen=True)
class Outline:
    """What paging needs to know about a page's rows."""

    # Equal for pages with the same rows, whatever else on them changed.
    fingerprint: int
    # Hashes of the first and the last row.
    ends: list[int]


@dataclass(frozen=True)
class Extent:
    """Where in the table some rows lie. None stands for anywhere."""

    series: str | None = None
    oldest: datetime | None = None
    newest: datetime | None = None

    def meets(self, other: "Extent") -> bool:
        if self.series and other.series and self.series != other.series:
            return False
        if not (self.oldest and self.newest and other.oldest and other.newest):
            return True
        return self.oldest <= other.newest and other.oldest <= self.newest


@dataclass(frozen=True)
class KnownPage:
    hash: str
    content_type: str
    # ETag and Last-Modified, or what the system says of a file.
    validators: dict[str, str]
    fetch: int
    fetched: datetime
    seen: int
    rejected: int
    extent: Extent
    # The newest reading that was not dated in the future.
    newest: datetime | None
    outline: Outline | None


def touched_by(revised: Iterable[Extent], pages: Mapping[str, KnownPage]) -> list[str]:
    """Return the pages that may have had one of the revised rows."""
    by_series = {extent.series: extent for extent in revised}
    if not by_series:
        return []
    times = [time for extent in by_series.values() for time in (extent.oldest, extent.newest) if time]
    whole = Extent(None, min(times, default=None), max(times, default=None))

    def is_touched(extent: Extent) -> bool:
        other = whole if extent.series is None or None in by_series else by_series.get(extent.series)
        return other is not None and extent.meets(other)

    return [request for request, page in pages.items() if is_touched(page.extent)]
