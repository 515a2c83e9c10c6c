"""Tells from a top-up's rows whether the server has given the class that it was asked for."""

from collections import Counter
from typing import Any

from pipelines.batches.columns import clean_declared
from pipelines.pages.page import Page
from pipelines.source.balance import Class
from pipelines.source.model import Source

# A filter may be loose, as when "warning" brings errors too. It works if it multiplies the class's odds so.
_LEAST_GAIN = 10
_LEAST_ODDS = 0.1
# A detail page has one row or few, so several are judged together.
_LEAST_DETAIL_ROWS = 5


def classes_on(page: Page, part: Source) -> Counter[Any]:
    """This column is cleaned ahead of the writer, since a page that is astray must not reach the table."""
    assert part.balance
    if not page.rows:
        return Counter()
    by, malformed = part.balance.by, page.rows.origin.rejected
    values = clean_declared(part, page.rows.cells, by).values
    return Counter(value for at, value in enumerate(values) if at not in malformed)


class Sieve:
    def __init__(self, wanted: Class, usual_odds: float, unfiltered: set[int]) -> None:
        """`unfiltered` has the fingerprints of the pages that have failed, and is added to."""
        self._wanted, self._unfiltered = wanted, unfiltered
        self._least_odds = max(_LEAST_GAIN * usual_odds, _LEAST_ODDS)
        self._unjudged: Counter[Any] = Counter()

    def passes(self, page: Page, classes: Counter[Any]) -> bool | None:
        """Return None while there are too few rows to tell."""
        self._unjudged += classes
        if not (page.rows and classes):
            return None
        if page.kind == "detail" and self._unjudged.total() < _LEAST_DETAIL_ROWS:
            return None
        rows, self._unjudged = self._unjudged, Counter()
        wanted = rows[self._wanted]
        others = rows.total() - wanted - rows[None]
        # An unfiltered page may well hold nothing but the commonest class.
        fingerprint = hash(tuple(page.rows.cells.hash_rows()))
        if wanted and wanted >= others * self._least_odds and fingerprint not in self._unfiltered:
            return True
        if not wanted or others:
            self._unfiltered.add(fingerprint)
        return False

    def is_astray(self, classes: Counter[Any], passes: bool | None) -> bool:
        """Whether a page's rows are to be left out. Those without any class may be drift, which must show."""
        has_classes = classes.total() > classes[None]
        return has_classes and (passes is False or not classes[self._wanted])
