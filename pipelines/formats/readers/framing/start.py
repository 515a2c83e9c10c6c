"""The row at which a table starts, under its titles, comments and settings."""

import re

from pipelines.formats.readers.framing.columns import (
    TEXT,
    SampledRows,
    extent,
    filled,
    is_value,
    kind_of,
    usual_length,
)
from pipelines.formats.readers.framing.header import is_header

SAMPLE_ROWS = 30
# How many rows in a run make a table: with some values, and with nothing else.
_STEADY_ROWS, _PURE_ROWS = 8, 3
_COMMENT = re.compile(r"#|//|/\*|[%;!*] ")


class TableStart:
    """Finds the header or, failing that, the first data row, among rows that are not blank."""

    def __init__(self, rows: list[list[str]], places: list[int]) -> None:
        self._rows, self._places = rows, places
        self._sampled = _sample(rows)
        self._body = SampledRows([rows[at] for at in self._sampled])

    def body_under(self, at: int) -> SampledRows:
        row = self._rows[at]
        if self._sampled and at < self._sampled[0] and row not in self._body.rows and self._body.holds_values:
            return self._body
        under = self._rows[at + 1 : at + 1 + 2 * SAMPLE_ROWS]
        # Files that were joined end to end repeat their header.
        others = [other for other in under if other != row]
        return SampledRows(others or under)

    def find(self) -> int:
        rows, body = self._rows, self._body
        if not body.rows:
            return 0
        if not body.holds_values:
            return self._above_words()
        end = next((at for at, row in enumerate(rows) if self._is_data(row)), self._sampled[0])
        best = None
        for at in range(end + 1):
            if self._may_head(at, end) and (best is None or self._outdoes(at, best)):
                best = at
        if best is not None:
            return best
        return next(at for at in range(end + 1) if at == end or not self._is_title(rows[at]))

    def _is_data(self, row: list[str]) -> bool:
        body = self._body
        is_whole = 2 * filled(row) > body.fill and extent(row) <= len(body.columns) + 1
        if not is_whole or 4 * len(row) < 3 * body.length or self._is_comment(row):
            return False
        return body.fits(row) > body.misfits(row) and not self._is_setting(row)

    def _may_head(self, at: int, end: int) -> bool:
        row, body = self._rows[at], self._body
        if filled(row) == 1 and body.fill > 1 and (row[0] or body.fill > 2):
            return False
        if self._is_setting(row) or (2 * filled(row) < body.fill and len(row) < body.length):
            return False
        if 2 * filled(row) < body.fill and (body.fits(row) or self._places[at] + 1 < self._places[end]):
            return False
        if 0 < at < end and body.fill <= 2 and body.fits(row) and body.misfits(self._rows[at - 1][:1]):
            return False
        if at == end:
            return is_header(row, self.body_under(at))
        return is_header(row, body) and not self._has_settings_under(at, end)

    def _outdoes(self, at: int, earlier: int) -> bool:
        """The earlier row stays the header unless there is a reason, since what stands under it is kept."""
        row, other, body = self._rows[at], self._rows[earlier], self._body
        misfits = body.misfits(row)
        if not misfits and not any(map(is_value, row)):
            return False
        if abs(len(other) - body.length) > 1 and len(row) == body.length:
            return 2 * filled(row) > body.fill
        if len(other) < len(row) == body.length and filled(other) < filled(row) and earlier:
            return True
        if extent(other) > body.length >= extent(row) and filled(row) >= body.fill:
            return True
        if (gain := self._names_in(row) - self._names_in(other)) < 0:
            return False
        is_next = self._places[earlier] + 1 == self._places[at]
        if gain > 1 or (gain and (not is_next or (other[0] and misfits != 1))):
            return True
        if self._is_comment(other) and " " in other[0] and not (is_next and self._is_comment(row)):
            return True
        is_apart = self._places[at] - self._places[earlier] > at - earlier
        if is_apart and misfits == sum(column.holds_values for column in body.columns):
            return at - earlier > 1 or self._places[at + 1 : at + 2] == [self._places[at] + 1]
        # Settings, as name and value, above two columns of numbers.
        has_more = (
            earlier > 0 and filled(self._rows[earlier - 1]) == 2 and body.fits(self._rows[earlier - 1]) == 1
        )
        return body.fill <= 2 == misfits and (at - earlier > 1 or has_more)

    def _names_in(self, row: list[str]) -> int:
        """Count the headings over columns that hold anything. A group's name that is repeated counts once."""
        names = [cell for cell, column in zip(row, self._body.columns, strict=False) if cell and column.cells]
        return len(set(names)) if 2 * len(set(names)) <= len(names) else len(names)

    def _has_settings_under(self, at: int, end: int) -> bool:
        under = self._rows[at + 1 : end]
        is_keyed = self._body.fill <= 2 and all(self._body.misfits(row[:1]) for row in under)
        return is_keyed and len(under) > 1 and any(map(self._body.fits, under))

    def _above_words(self) -> int:
        rows, body = self._rows, self._body
        last = self._sampled[-1]
        at = next((at for at in range(last) if not self._is_title_of_words(rows[at])), last)
        is_lone = all(filled(row) == 1 for row in rows[:at])
        return at if is_lone or filled(rows[at]) >= body.fill else 0

    def _is_title_of_words(self, row: list[str]) -> bool:
        body = self._body
        is_sparse = 2 * filled(row) <= body.fill and (bool(row[0]) or body.fill > 2)
        return is_sparse or self._is_setting(row) or (self._is_comment(row) and len(row) != body.length)

    def _is_title(self, row: list[str]) -> bool:
        """Above a table without a header, where a sparse row may well be data."""
        body = self._body
        if self._is_comment(row) or self._is_setting(row):
            return True
        text = next(cell for cell in row if cell)
        if kind_of(text) != TEXT:
            return False
        if filled(row) == 1:
            return bool(body.misfits(row)) or len(row) < body.length or len(text.split()) > 2
        return bool(row[0] and body.misfits(row[:1])) and (body.fill <= 2 or 2 * filled(row) <= body.fill)

    def _is_comment(self, row: list[str]) -> bool:
        return bool(_COMMENT.match(row[0])) and not _COMMENT.match(self._body.rows[-1][0])

    def _is_setting(self, row: list[str]) -> bool:
        """Such as `Operator:,Ann`."""
        return (
            row[0].endswith((":", "=", "："))
            and filled(row) <= 2
            and not "".join(row[1:]).endswith(":")
            and not self._body.rows[-1][0].endswith(row[0][-1])
        )


def _sample(rows: list[list[str]]) -> list[int]:
    """Pick rows that are surely data: the first long run of rows of values, or else the later full rows."""
    run = pure = 0
    for at, row in enumerate(rows):
        values = sum(map(is_value, row[:SAMPLE_ROWS]))
        run = run + 1 if values > 1 or (values and filled(row) > 2 and not row[0].endswith(":")) else 0
        pure = pure + 1 if 1 < values == filled(row[:SAMPLE_ROWS]) else 0
        if pure == _PURE_ROWS:
            run = pure
        if run == _STEADY_ROWS or pure == _PURE_ROWS:
            later = range(at - run + 2, min(at + SAMPLE_ROWS, len(rows)))
            length = usual_length([rows[at] for at in later[: run - 1]])
            return [at for at in later if len(rows[at]) == length and filled(rows[at]) > 1] or [at]
    return _later_rows(rows)[-SAMPLE_ROWS:]


def _later_rows(rows: list[list[str]]) -> list[int]:
    fills = [filled(row) for row in rows]
    places = list(range(len(rows)))
    if max(fills[1:], default=0) > 1:
        places = [at for at in places if fills[at] > 1]
    later = places[max(1, len(places) // 2) :] or [at for at in places if at]
    if not later:
        return []
    widest = max(fills[at] for at in later)
    later = [at for at in later if 2 * fills[at] > widest or fills[at] > 2]
    # In a short table, the later half still holds settings and the header.
    values = {at: sum(map(is_value, rows[at][:SAMPLE_ROWS])) for at in later[-SAMPLE_ROWS:]}
    most = max(values.values())
    first = next((at for at, count in values.items() if 2 * count > most), later[0])
    return [at for at in later if at >= first]
