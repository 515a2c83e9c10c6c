"""Text with runs of spaces. If cutting at them fails, as when a cell is blank, it is read by position."""

from collections.abc import Callable
from contextlib import suppress

from pipelines.errors import PageError
from pipelines.formats.base import Document, NoRows, Rows, Wanted
from pipelines.formats.pages.csv_rows import CsvDocument
from pipelines.formats.pages.grid import names_found


class SpacedDocument(Document):
    def __init__(self, delimited: CsvDocument, aligned: Callable[[], Document]) -> None:
        self._delimited, self._aligned = delimited, aligned

    def rows(self, wanted: Wanted) -> Rows:
        if wanted.names:
            return self._delimited.rows(wanted)
        try:
            rows = self._delimited.rows(wanted)
        except NoRows:
            if (other := self._by_position(wanted)) and not _faults(other, wanted)[0]:
                return other
            raise
        lacking, rejected = _faults(rows, wanted)
        # The last line of a logger's file may be unfinished, which would pass for blank cells.
        is_cut_off = len(rows.places) - 1 in rows.rejected and not self._delimited.ends_whole
        has_cause = rejected > is_cut_off or (lacking and any(" " in field for field in wanted.fields))
        if self._delimited.separator == " " and has_cause and (other := self._by_position(wanted)):
            return other if _faults(other, wanted) < (lacking, rejected) else rows
        return rows

    def _by_position(self, wanted: Wanted) -> Rows | None:
        with suppress(PageError):
            return self._aligned().rows(wanted)
        return None


def _faults(rows: Rows, wanted: Wanted) -> tuple[int, int]:
    """Count the wanted fields that the header lacks, and the rejected rows."""
    return len(wanted.fields) - names_found(rows.field_names(), wanted.fields), len(rows.rejected)
