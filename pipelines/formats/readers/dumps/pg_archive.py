"""PostgreSQL's custom format: a table of contents that holds the SQL, and then each table's rows, packed."""

import zlib
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain

import polars as pl

from pipelines.formats.readers.content import Content
from pipelines.formats.readers.dumps.batches import tables_of, with_partitions
from pipelines.formats.readers.dumps.catalog import Catalog
from pipelines.formats.readers.dumps.charsets import DECLARATION, Coding, codec_named
from pipelines.formats.readers.dumps.cursor import ByteCursor
from pipelines.formats.readers.dumps.mapping import WINDOW, mapped, spooled
from pipelines.formats.readers.dumps.schema.tables import DeclaredTable
from pipelines.formats.readers.dumps.signatures import PG_ARCHIVE
from pipelines.formats.readers.dumps.syntax.dialects import SqlDialect
from pipelines.formats.readers.model import BadFile, Batch, Table

_MAKE_PLAIN = "Give what `pg_restore -f FILE.sql` makes of it."
_CUSTOM, _ROWS, _LARGE_OBJECTS, _PLACED, _NO_DATA = 1, 1, 3, 2, 3


@dataclass(frozen=True)
class _Entry:
    number: int
    kind: bytes
    path: tuple[bytes, bytes]
    definition: bytes
    copy: bytes
    state: int
    offset: int


class PgArchive:
    def __init__(self, content: Content) -> None:
        self._content, self._file = content, ByteCursor(mapped(content), len(PG_ARCHIVE))
        major, self._version, _, self._int_size, self._offset_size, form = self._file.take(6)
        if form != _CUSTOM:
            raise BadFile(f"this is part of a PostgreSQL dump in the tar or directory format. {_MAKE_PLAIN}")
        if major != 1 or not 12 <= self._version <= 16:
            raise BadFile(
                f"version {major}.{self._version} of PostgreSQL's format is not known. {_MAKE_PLAIN}"
            )
        method = self._file.take(1)[0] if self._version >= 15 else int(self._int() != 0)
        if method > 1:
            raise BadFile(f"this PostgreSQL dump is compressed with lz4 or zstd. {_MAKE_PLAIN}")
        self._packed = method == 1
        for read in [self._int] * 7 + [self._text] * 3:
            read()
        self._entries = [self._entry() for _ in range(self._int())]
        self._offsets = {entry.number: entry.offset for entry in self._entries if entry.state == _PLACED}
        self._searched = self._file.at
        self._dialect, self._codec = SqlDialect("postgres"), content.hints.encoding or "utf-8"
        for entry in self._entries:
            if entry.kind == b"STDSTRINGS":
                self._dialect = SqlDialect("postgres", backslashes=b"off" in entry.definition)
            elif (
                found := DECLARATION.match(entry.definition.decode("latin-1"))
            ) and not content.hints.encoding:
                self._codec = codec_named(found["name"], "postgres")
        self._codec = codec_named(self._codec, "postgres")
        self._catalog = Catalog(Coding(self._codec))
        self._rows: dict[DeclaredTable, list[_Entry]] = {}

    def tables(self) -> list[Table]:
        try:
            for entry in self._entries:
                self._declare(entry)
        except BadFile as error:
            raise BadFile(f"the dump's table of contents cannot be read: {error}") from None
        tables = tables_of(self._catalog)
        return [replace(table, batches=partial(self._batches, one, table)) for one, table in tables.items()]

    def _declare(self, entry: _Entry) -> None:
        catalog = self._catalog
        path = [name.decode(self._codec, "replace") for name in entry.path]
        if entry.kind in (b"TABLE", b"TABLE ATTACH"):
            search = b'SET search_path = "%s";\n' % entry.path[0].replace(b'"', b'""')
            catalog.follow(search + entry.definition, self._dialect)
        elif entry.kind in (b"BLOBS", b"BLOB METADATA"):
            catalog.general.remarks.add(
                "note", None, "The dump also holds large objects, which are not read."
            )
        elif entry.kind == b"TABLE DATA" and entry.state != _NO_DATA:
            table = catalog.schema.find(path, exact=True) or catalog.schema.add(path, created=False)
            if not table.columns:
                # Only the rows can tell them.
                if entry.copy:
                    catalog.follow(entry.copy + b"\\.\n", self._dialect)
                else:
                    self._unpack(entry)
                if not catalog.contents.pop(table, None) and entry.copy:
                    raise BadFile("it is damaged.")
            self._rows.setdefault(table, []).append(entry)
        elif entry.copy and entry.kind != b"TABLE DATA":
            raise BadFile("it is damaged.")

    def _batches(self, declared: DeclaredTable, table: Table) -> Iterator[Batch]:
        family, row = with_partitions(declared), 1
        if not (entries := [entry for member in family for entry in self._rows.get(member, [])]):
            table.remarks.add("note", None, "The dump holds only the definition of this table.")
        try:
            before = set(self._catalog.schema.tables), len(declared.columns)
            for entry in entries:
                self._unpack(entry)
            if before != (set(self._catalog.schema.tables), len(declared.columns)):
                raise BadFile("the dump is damaged: the rows do not fit the table's definition.")
            for batch in table.batches():
                yield replace(batch, lines=pl.int_range(row, row := row + len(batch.lines), eager=True))
        except BadFile as error:
            raise BadFile(str(error)) from None
        finally:
            for contents in self._catalog.contents.values():
                contents.parts.clear()

    def _unpack(self, entry: _Entry) -> None:
        self._file.at = self._offset_of(entry)
        if (self._file.take(1)[0], self._int()) != (_ROWS, entry.number):
            raise BadFile("the dump is damaged: a table's rows are not where it says.")
        blocks = self._inflated() if self._packed else self._blocks()
        self._catalog.follow(spooled(self._content, chain([entry.copy], blocks)), self._dialect)

    def _offset_of(self, entry: _Entry) -> int:
        """A dump that was written to a pipe gives no offsets."""
        while entry.number not in self._offsets:
            self._file.at = start = self._searched
            kind, number = self._file.take(1)[0], self._int()
            if kind == _ROWS:
                deque(self._blocks(), 0)
            elif kind == _LARGE_OBJECTS:
                while self._int():
                    deque(self._blocks(), 0)
            else:
                raise BadFile("the dump is damaged before this table's rows.")
            self._offsets[number], self._searched = start, self._file.at
        return self._offsets[entry.number]

    def _blocks(self) -> Iterator[bytes]:
        while size := self._int():
            yield self._file.take(size)

    def _inflated(self) -> Iterator[bytes]:
        inflater, room = zlib.decompressobj(), self._content.max_unpacked
        try:
            for block in self._blocks():
                while rows := inflater.decompress(block, WINDOW):
                    if (room := room - len(rows)) < 0:
                        raise BadFile(f"a table unpacks to more than {self._content.max_unpacked:,} bytes.")
                    yield rows
                    block = inflater.unconsumed_tail
        except zlib.error:
            raise BadFile("the dump is damaged: this table's rows cannot be unpacked.") from None
        if not inflater.eof:
            raise BadFile("the dump is damaged: this table's rows end early.")

    def _entry(self) -> _Entry:
        number, _ = self._int(), self._int()
        _, _, name, kind = (self._text() or b"" for _ in range(4))
        self._int()
        definition, _, copy, schema, _ = (self._text() or b"" for _ in range(5))
        for read in (
            [self._text] * (self._version >= 14) + [self._int] * (self._version >= 16) + [self._text] * 2
        ):
            read()
        # The entries that it depends on.
        while self._text() is not None:
            pass
        state, offset = self._file.take(1)[0], int.from_bytes(self._file.take(self._offset_size), "little")
        if not 1 <= state <= _NO_DATA:
            raise BadFile("the dump's table of contents is damaged.")
        return _Entry(number, kind, (schema, name), definition, copy, state, offset)

    def _int(self) -> int:
        written = self._file.take(1 + self._int_size)
        return int.from_bytes(written[1:], "little") * (-1 if written[0] else 1)

    def _text(self) -> bytes | None:
        return self._file.take(size) if (size := self._int()) >= 0 else None
