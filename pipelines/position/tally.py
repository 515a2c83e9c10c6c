"""What a run has brought, held against `expect`."""

from collections import Counter
from datetime import datetime, timedelta

from pipelines.batches.batch import Batch
from pipelines.clock import utc_now
from pipelines.runs.report import Remarks
from pipelines.source.sections import Expect
from pipelines.wording import plural


class Tally:
    def __init__(self, expect: Expect | None) -> None:
        self._expect = expect
        self._good = self._seen = self._rejected = 0
        self._newest: datetime | None = None

    def add(self, batch: Batch) -> list[int]:
        """Return the number of good rows on each page."""
        rejected = Counter(batch.rejected["_page"])
        good = []
        for at, page in enumerate(batch.pages):
            bad = page.known.rejected if page.known else rejected[at]
            good.append(page.seen - bad)
            # Drift has been reported as such.
            if at not in batch.drift:
                self._seen, self._rejected = self._seen + page.seen, self._rejected + bad
            # Pages from the fetch log are no harvest.
            self._expect = None if page.fetch else self._expect
        self.carry(sum(good), max(batch.newest.values(), default=None))
        return good

    def carry(self, good_rows: int, newest: datetime | None) -> None:
        """Also count what earlier runs brought."""
        self._good += good_rows
        self._newest = max(filter(None, (newest, self._newest)), default=None)

    def judge(self, remarks: Remarks, *, is_backfill: bool = False) -> str | None:
        """Report each miss, once. Return one that casts doubt on the pages, if there is one."""
        expect, self._expect = self._expect, None
        if not expect:
            return None
        # After a failure, too few or too old rows are no news.
        is_ordinary = not (remarks.problems() or is_backfill)
        doubts = [self._too_many_rejected(expect.max_rejected)]
        if is_ordinary and self._good < expect.min_rows:
            doubts += [
                f"{plural(self._good, 'good row')} came, and `expect.min_rows` is {expect.min_rows:,}."
            ]
        doubt = next(filter(None, doubts), None)
        if miss := doubt or (is_ordinary and self._too_old(expect.max_age)):
            remarks.problem(miss)
        return doubt

    def _too_many_rejected(self, most: int | float | None) -> str | None:
        is_share = isinstance(most, float)
        if most is None or self._rejected * (100 if is_share else 1) <= most * (
            self._seen if is_share else 1
        ):
            return None
        limit = f"{most:g}%" if is_share else f"{most:,}"
        return (
            f"{self._rejected:,} of {self._seen:,} rows were rejected, and `expect.max_rejected` is {limit}."
        )

    def _too_old(self, max_age: timedelta | None) -> str | None:
        if not max_age or (self._newest and utc_now() - self._newest <= max_age):
            return None
        if not self._newest:
            return "no reading came that is as young as `expect.max_age`."
        return f"the newest reading is of {self._newest:%Y-%m-%d %H:%M} UTC, older than `expect.max_age`."
