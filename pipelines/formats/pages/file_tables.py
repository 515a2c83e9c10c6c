"""The readers of files, put to a harvest's use."""

import csv
import re
from contextlib import ExitStack, suppress
from dataclasses import replace
from io import BytesIO
from pathlib import Path
from tempfile import TemporaryDirectory

from w3lib.encoding import http_content_type_encoding, resolve_encoding

from pipelines.errors import suggest
from pipelines.formats.base import NoRows, Wanted, excerpt
from pipelines.formats.pages.bodies import Body
from pipelines.formats.pages.bundles import Choice
from pipelines.formats.pages.csv_rows import HEADER_SEARCH_LINES
from pipelines.formats.pages.grid import names_found
from pipelines.formats.pages.json_document import JsonDocument
from pipelines.formats.pages.table_rows import TableRows
from pipelines.formats.readers.model import BadFile, Hints, Table, Unfit
from pipelines.formats.readers.nested.bson_file import documents
from pipelines.formats.readers.nested.extended_json import unwrapped
from pipelines.formats.readers.opening import open_file
from pipelines.formats.readers.typed_cells import as_text
from pipelines.formats.unpack import MAX_UNPACKED_BYTES, Member, in_source_terms

_MOST_NOTES = 3
# A source file names the fields that it wants.
_EXPECTED = re.compile("cut by the layout|layout leaves out|Outside the records")


class FileTables:
    def __init__(
        self, stack: ExitStack, body: Body, member: Member, choice: Choice, wanted: Wanted | None
    ) -> None:
        self._stack, self._body, self._member = stack, body, member
        self._opened: dict[int | None, list[Table]] = {}
        options = wanted and wanted.csv
        declared = None if member.name else http_content_type_encoding(body.content_type)
        self._hints = Hints(
            encoding=resolve_encoding(body.encoding) if body.encoding else declared if body.is_text else None,
            sep=" " if choice.format == "aligned" and not choice.layout else options.sep if options else None,
            layout=self._layout_file(choice) if choice.layout else None,
            max_unpacked=MAX_UNPACKED_BYTES,
        )
        if options and options.header is not None:
            self._hints = replace(self._hints, header=options.header and options.header + options.skip)

    def _layout_file(self, choice: Choice) -> Path:
        path = Path(self._stack.enter_context(TemporaryDirectory(prefix="gleanery-")), "layout.csv")
        with path.open("w", encoding="utf-8", newline="") as file:
            spans = [(name, first, last - first + 1) for name, (first, last) in choice.layout.items()]
            csv.writer(file).writerows([("name", "start", "length"), *spans])
        return path

    def _open(self, header: int | None) -> list[Table]:
        name = (self._member.name or self._body.name).rpartition("/")[2]
        return self._stack.enter_context(
            open_file(self._member.data, replace(self._hints, header=header), name)
        )

    def _tables(self, header: int | None) -> list[Table]:
        if header not in self._opened:
            self._opened[header] = self._open(header)
        return self._opened[header]

    def names(self, *, strict: bool) -> list[str]:
        """Unless `strict`, a file that cannot be read fails only when its rows are asked for."""
        try:
            return [table.name for table in self._tables(self._hints.header)]
        except BadFile:
            if strict:
                raise
            return [self._member.name]

    def table(self, index: int) -> Table:
        return self._tables(self._hints.header)[index]

    def rows(self, index: int, wanted: Wanted) -> tuple[TableRows, str]:
        """Return the rows, and the titles above them."""
        table, names = self.table(index), wanted.names.given if wanted.names else []
        if not names and self._hints.header is None and not self._hints.layout:
            table = self._under_best_header(table, index, wanted)
        rows = TableRows(table, names, wanted.csv.units if wanted.csv else 0)
        if table.columns and not any(map(rows.has, wanted.fields)) and wanted.fields:
            hint = suggest(
                wanted.fields[0], [excerpt(name, 40) for name in rows.field_names()], lead="It has"
            )
            raise NoRows(f"no header names any of {', '.join(wanted.fields)}. {hint}")
        remarks = table.remarks.examples
        said = [
            text
            for _, text in (*remarks.get("mended", ()), *remarks.get("note", ()))
            if not _EXPECTED.search(text)
        ]
        # Without its count, a note is the same for any number of files.
        rows.notes = [
            in_source_terms(re.sub(r"^[\d,]+ ", "some ", text)).rstrip(".") for text in said[:_MOST_NOTES]
        ]
        above = sorted([*remarks.get("title", ()), *remarks.get("comment", ())], key=lambda one: one[0] or 0)
        return rows, "\n".join([*(text for _, text in above), " ".join(rows.field_names())])

    def _under_best_header(self, guessed: Table, index: int, wanted: Wanted) -> Table:
        """The row that names the most wanted fields is the header, whatever it looks like."""
        most, best = names_found([name or "" for name in guessed.header], wanted.fields), None
        if most == len(wanted.fields) or not guessed.columns:
            return guessed
        with suppress(BadFile, IndexError):
            for batch in self._tables(0)[index].batches():
                first = as_text(replace(batch, cells=batch.cells.head(HEADER_SEARCH_LINES))).cells
                for line, cells in zip(batch.lines, first.fill_null("").iter_rows(), strict=False):
                    if (found := names_found(cells, wanted.fields)) > most:
                        most, best = found, line
                break
            # A dump's header is no row, and stays what it is.
            if (
                best
                and names_found([n or "" for n in self._tables(best)[index].header], wanted.fields) == most
            ):
                return self._tables(best)[index]
        return guessed


def bson_document(data: bytes) -> JsonDocument:
    found = list(documents(BytesIO(data), []))
    return JsonDocument.of_typed(
        [(number, unwrapped(value)) for number, _, value in found if not isinstance(value, Unfit)],
        [(number, value.raw, value.reason) for number, _, value in found if isinstance(value, Unfit)],
    )
