"""The rows of several tables of one page."""

from bisect import bisect_right
from collections.abc import Sequence
from itertools import accumulate
from typing import Any

from pipelines.formats.base import Rows


class JoinedRows(Rows):
    """Their places count on from one table to the next, since a place must name one row of the page."""

    def __init__(self, tables: Sequence[Rows]) -> None:
        self._tables = tables
        self._starts = list(accumulate((len(rows.places) for rows in tables), initial=0))
        self.has_header = all(rows.has_header for rows in tables)
        self.places: list[int] = []
        self.rejected = {}
        for rows, start in zip(tables, self._starts, strict=False):
            last = self.places[-1] if self.places else 0
            self.places += [last + place for place in rows.places]
            self.rejected |= {start + index: cause for index, cause in rows.rejected.items()}

    def cells(self, field: str, *, as_json: bool = False) -> Sequence[Any]:
        return [cell for rows in self._tables for cell in rows.cells(field, as_json=as_json)]

    def links(self, field: str) -> Sequence[Any]:
        return [link for rows in self._tables for link in rows.links(field)]

    def raw(self, index: int) -> str:
        at = bisect_right(self._starts, index) - 1
        return self._tables[at].raw(index - self._starts[at])

    def field_names(self) -> list[str]:
        return list(dict.fromkeys(name for rows in self._tables for name in rows.field_names()))
