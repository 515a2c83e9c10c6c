"""Paging for servers that give only their newest rows: each request ends where the last page began."""

from collections.abc import AsyncGenerator
from datetime import datetime

from crawler.walks.calls import Start
from crawler.walks.fetcher import Fetched, Fetcher
from pipelines.batches.columns import clean_declared
from pipelines.position.marks import Window
from pipelines.position.model import Bookmark
from pipelines.source.model import Source
from pipelines.source.since import Since


class Backwards:
    """The oldest time is asked for again, since the page may have been cut between rows that share it."""

    def __init__(self, source: Source, start: Start, window: Window, fetcher: Fetcher) -> None:
        assert source.next and source.next.back and source.time_axis
        self._source, self._start, self._window, self._fetcher = source, start, window, fetcher
        self._full, self._axis, self._has_param = source.next.back, source.time_axis, bool(source.next.param)
        self._since = source.since or Since.model_construct()
        # The server leaves out the rows at the very end.
        self._is_exclusive = False

    async def pages(self, place: Bookmark | None = None) -> AsyncGenerator[Fetched]:
        since, window = self._since, self._window
        end = last = window.end and min(window.end, since.asked(window.start, window.end)[1])
        must_overlap = False
        if place:
            end, self._is_exclusive = datetime.fromisoformat(place["end"]), place["is_exclusive"]
        while True:
            fetched = await self._fetch(end)
            oldest, newest = self._times(fetched)
            if end and must_overlap and not fetched.page.problem and (newest is None or newest < end):
                self._is_exclusive, must_overlap = True, False
                continue
            if end and end != last:
                fetched.place = {"end": end.isoformat(), "is_exclusive": self._is_exclusive}
            fetched.is_last = bool(fetched.page.problem) or fetched.count < self._full
            earlier = None if fetched.is_last else self._end_after(fetched, end, oldest)
            yield fetched
            if earlier is None or (window.start and earlier < since.floor(window.start)):
                return
            end, must_overlap = earlier, earlier == oldest and not self._is_exclusive

    def _end_after(self, full: Fetched, end: datetime | None, oldest: datetime | None) -> datetime | None:
        since = self._since
        if oldest is None:
            full.fail(f"a full page has no time in {self._axis} to go back from.")
        elif end is None or since.ceiling(oldest) < since.ceiling(end):
            return since.ceiling(oldest)
        elif oldest >= since.unit_after(since.ceiling(end)):
            full.fail("the rows are newer than the end that was asked for. Check {end} or `next.param`.")
        else:
            full.fail(
                f"a full page has no rows older than {oldest:%Y-%m-%d %H:%M:%S} UTC, "
                "so others of that time may be out of reach."
            )
            return since.floor(since.ceiling(end) - since.unit.longest)
        return None

    async def _fetch(self, end: datetime | None) -> Fetched:
        if end:
            end = self._since.unit_after(end) if self._is_exclusive else self._since.ceiling(end)
        start = self._start.during(self._window.start, end)
        return await self._fetcher.one(start.call(start.written(end) if end and self._has_param else None))

    def _times(self, fetched: Fetched) -> tuple[datetime | None, datetime | None]:
        """Return the oldest and the newest. A time of the repeated hour counts as its later instant."""
        if not (rows := fetched.page.rows):
            return None, None
        column = clean_declared(self._source, rows.cells, self._axis)
        assert column.times is not None
        times = column.times["later"].drop_nulls().sort()
        return (times[0], times[-1]) if len(times) else (None, None)
