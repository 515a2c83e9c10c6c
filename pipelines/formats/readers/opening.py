"""Finds out what a file is by its content, and gives its tables."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Protocol

from pipelines.errors import suggest
from pipelines.formats.readers import dumps, nested, office, parquet, text
from pipelines.formats.readers.archives import MOST_NESTED_ARCHIVES, TooLarge, Unpacker
from pipelines.formats.readers.content import Content
from pipelines.formats.readers.model import BadFile, Hints, Table, refused, unreadable


class Family(Protocol):
    def tables(self, content: Content, /) -> list[Table] | None:
        """Return the tables in the file's order, or None if the content is of another kind."""


_SIGNED: tuple[Family, ...] = (parquet, office)
# Plain text comes last, since anything can be taken for it.
_OTHERS: tuple[Family, ...] = (dumps, nested, text)
_NO_TABLES = {
    b"%PDF-": "a PDF file",
    b"\x89PNG": "a picture",
    b"\xff\xd8\xff": "a picture",
    b"GIF8": "a picture",
    b"{\\rtf": "an RTF document. Save it as docx",
    b"SQLite format 3\0": "a SQLite database. Give what `sqlite3 FILE .dump` prints",
    b"toc.dat\0": "a PostgreSQL dump in the tar format. Give what `pg_restore -f FILE.sql` makes of it",
    b"7z\xbc\xaf": "a 7z archive. Unpack it first",
    b"Rar!\x1a": "a RAR archive. Unpack it first",
    b"\x28\xb5\x2f\xfd": "a zstd archive. Unpack it first",
}


@contextmanager
def open_file(data: Path | bytes, hints: Hints, name: str = "") -> Iterator[list[Table]]:
    """Yield a file's tables, at least one. `name` is for bytes."""
    with ExitStack() as stack:
        try:
            name, folder = (data.name, data.parent) if isinstance(data, Path) else (name, None)
            content = Content(name, data, hints, stack, folder)
            found = _tables(content, Unpacker(content), 0)
        except OSError as error:
            raise unreadable(error) from None
        yield found


def chosen(tables: list[Table], choice: str | None, option: str = "--table") -> Table:
    """Pick a table by its name, or else by its position from 1."""
    if choice is None and len(tables) == 1:
        return tables[0]
    if choice is not None:
        for spell in (str, lambda name: name.strip().casefold()):
            if len(named := [table for table in tables if spell(table.name) == spell(choice)]) == 1:
                return named[0]
        if choice.isdecimal() and 0 < int(choice) <= len(tables):
            return tables[int(choice) - 1]
    listing = "".join(f"\n  {place}  {table.name}" for place, table in enumerate(tables[:200], 1))
    if choice is None:
        raise BadFile(
            f"it holds {len(tables):,} tables. Choose one with {option}, by name or number:{listing}"
        )
    nearest = suggest(choice, [table.name for table in tables], lead="")
    raise BadFile(f'it has no table "{choice}". {nearest if nearest.endswith("?") else "It holds:"}{listing}')


def _tables(content: Content, unpacker: Unpacker, depth: int) -> list[Table]:
    if not content.first_bytes:
        raise BadFile("the file is empty.")
    for magic, kind in _NO_TABLES.items():
        if content.first_bytes.startswith(magic):
            raise BadFile(f"this is no table, but {kind}.")
    found = _read(content, _SIGNED)
    if found is None and (members := unpacker.members(content)) is not None:
        if depth == MOST_NESTED_ARCHIVES:
            raise BadFile(f"it holds archives more than {MOST_NESTED_ARCHIVES} deep.")
        if len(members) == 1:
            return _tables(members[0], unpacker, depth + 1)
        found = [table for member in members for table in _of_member(member, unpacker, depth + 1)]
    if not (found := _read(content, _OTHERS) if found is None else found):
        raise BadFile("it holds no table.")
    return found


def _read(content: Content, families: tuple[Family, ...]) -> list[Table] | None:
    return next((found for family in families if (found := family.tables(content)) is not None), None)


def _of_member(member: Content, unpacker: Unpacker, depth: int) -> list[Table]:
    """An unreadable file in an archive fails only when it is asked for."""
    try:
        found = _tables(member, unpacker, depth)
    except TooLarge:
        raise
    except BadFile as error:
        return [refused(member.name, error)]
    for table in found:
        table.name = f"{member.name}/{table.name}" if found[1:] else member.name
    return found
