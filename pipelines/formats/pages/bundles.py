"""The tables of a page that is no plain text: a workbook, a document, a dump or an archive."""

import re
from collections.abc import Mapping
from contextlib import ExitStack
from dataclasses import dataclass, field
from datetime import datetime
from fnmatch import fnmatchcase
from typing import TYPE_CHECKING

from pipelines.errors import PageError
from pipelines.formats.base import Document, Rows, Wanted
from pipelines.formats.pages.bodies import Body, is_binary
from pipelines.formats.pages.csv_rows import CsvDocument
from pipelines.formats.pages.documents import format_of, open_document
from pipelines.formats.pages.joined_rows import JoinedRows
from pipelines.formats.pages.spaced_rows import SpacedDocument
from pipelines.formats.readers.content import Content
from pipelines.formats.readers.model import Hints, Table
from pipelines.formats.unpack import Member, as_page_error
from pipelines.source.model import Format

if TYPE_CHECKING:
    from pipelines.formats.pages.file_tables import FileTables

_SQL_WORDS = (b"create table ", b"insert into ", b"replace into ", b"from stdin", b" dump", b"\nset ")
_SQL_NAMES = (".sql", ".sql.gz", ".sql.xz", ".sql.bz2", ".dmp")
_SEARCHED_BYTES = 2**13
_XML_WORKBOOK = b'"urn:schemas-microsoft-com:office:spreadsheet"'


@dataclass(frozen=True)
class Choice:
    """What a source file says about how its pages are read."""

    format: Format | None = None
    table: str | None = None
    layout: Mapping[str, tuple[int, int]] = field(default_factory=dict)
    # In JSON, the key of the list of rows.
    rows_key: str | None = None

    @property
    def is_by_position(self) -> bool:
        return bool(self.layout) or self.format == "aligned"


@dataclass(frozen=True)
class Found:
    rows: Rows
    # The text above the rows, or all of it.
    head: str
    # The file in an archive that they come from, and the name of their table.
    member: str = ""
    name: str = ""


def has_tables(data: bytes, name: str, choice: Choice) -> bool:
    """Whether a file is for the readers of tables, and not for those that follow `rows`."""
    if choice.is_by_position or is_binary(data):
        return True
    if choice.format not in (None, "csv"):
        return False
    if _XML_WORKBOOK in data[:1000] and b"Workbook" in data[:1000] and b"<html" not in data[:1000]:
        return True
    start = data[:_SEARCHED_BYTES].replace(b"\0", b"").lower()
    is_named = name.lower().endswith(_SQL_NAMES)
    if start.lstrip().startswith((b"{", b"[", b"<")) or not (is_named or any(w in start for w in _SQL_WORDS)):
        return False
    from pipelines.formats.readers.dumps.signatures import is_script  # slow to import

    return is_script(Content(re.sub(r"\.(?:gz|xz|bz2)$", "", name), data, Hints(), ExitStack()))


def document_of(body: Body, choice: Choice, fetched: datetime | None = None) -> Document:
    if body.is_text and (
        body.is_blank or not (has_tables(body.members[0].data, body.name, choice) or _names_one(choice))
    ):
        return _of_text(body, body.members[0], body.text, choice, fetched)
    return Bundle(body, choice, fetched)


def _names_one(choice: Choice) -> bool:
    return choice.table is not None and "*" not in choice.table


def _of_text(body: Body, member: Member, text: str, choice: Choice, fetched: datetime | None) -> Document:
    label = ("", member.name) if member.name else (body.content_type, body.name)
    document = open_document(text, choice.format or format_of(text, *label), fetched, choice.rows_key)
    if isinstance(document, CsvDocument) and not choice.format and "  " in text[:_SEARCHED_BYTES]:
        return SpacedDocument(
            document, lambda: Bundle(Body(text.encode(), "", encoding="utf-8"), Choice("aligned"))
        )
    return document


@dataclass(frozen=True)
class Entry:
    """One table, or one text file of an archive."""

    name: str
    member: Member
    tables: "FileTables | None" = None
    index: int = 0


class Bundle(Document):
    def __init__(self, body: Body, choice: Choice, fetched: datetime | None = None) -> None:
        self._body, self._choice, self._fetched = body, choice, fetched

    def rows(self, wanted: Wanted) -> Rows:
        tables = [found.rows for found in self.each(wanted)]
        return JoinedRows(tables) if tables[1:] else tables[0]

    def each(self, wanted: Wanted) -> list[Found]:
        with ExitStack() as stack:
            entries = self.entries(stack, wanted)
            return [self._read(entry, wanted, is_alone=not entries[1:]) for entry in self._chosen(entries)]

    def entries(self, stack: ExitStack, wanted: Wanted | None = None) -> list[Entry]:
        """Name the tables as the file commands do."""
        from pipelines.formats.pages.file_tables import FileTables  # slow to import
        from pipelines.formats.readers.nested.bson_file import is_bson

        body, found = self._body, []
        for member in body.members:
            if is_bson(member.data, len(member.data)) or not (
                body.is_text or has_tables(member.data, member.name, self._choice)
            ):
                found.append(Entry(member.name or body.name.rpartition("/")[2], member))
                continue
            tables = FileTables(stack, body, member, self._choice, wanted)
            with as_page_error():
                names = tables.names(strict=not body.members[1:])
            for index, name in enumerate(names):
                if body.members[1:]:
                    name = f"{member.name}/{name}" if names[1:] else member.name
                found.append(Entry(name, member, tables, index))
        if not found:
            raise PageError("the archive is empty.")
        return found

    def _chosen(self, entries: list[Entry]) -> list[Entry]:
        from pipelines.formats.readers.opening import chosen

        choice = self._choice.table
        if choice and "*" in choice:
            pattern = choice.casefold().replace("[", "[[]").replace("?", "[?]")
            if matching := [entry for entry in entries if fnmatchcase(entry.name.casefold(), pattern)]:
                return matching
        try:
            with as_page_error():
                listed = [Table(entry.name, [], [], lambda: iter(())) for entry in entries]
                one = chosen(listed, choice)
                return [entry for entry, table in zip(entries, listed, strict=True) if table is one]
        except PageError as error:
            listing = (
                re.sub(r"\n +(\d+) +", r", \1 ", str(error)).replace(":,", ":").replace("?,", "? It holds:")
            )
            raise PageError(f"{listing}." + " `table: '*'` takes all." * (choice is None)) from None

    def _read(self, entry: Entry, wanted: Wanted, *, is_alone: bool) -> Found:
        with as_page_error("" if is_alone else entry.name):
            rows: Rows
            if entry.tables:
                rows, head = entry.tables.rows(entry.index, wanted)
            else:
                document, head = self.open(entry)
                rows = document.rows(wanted)
        return Found(rows, head, entry.member.name, entry.name)

    def open(self, entry: Entry) -> tuple[Document, str]:
        """Return the document of an entry that is no table, and its text."""
        from pipelines.formats.pages.file_tables import bson_document

        if is_binary(entry.member.data):
            with as_page_error():
                return bson_document(entry.member.data), ""
        text = self._body.text_of(entry.member)
        return _of_text(self._body, entry.member, text, self._choice, self._fetched), text
