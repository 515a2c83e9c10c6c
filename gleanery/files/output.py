"""Where a command's rows go: a file, standard output or a SQL table."""

import re
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path, PurePath
from typing import TYPE_CHECKING, BinaryIO

from pipelines.errors import GleaneryError
from pipelines.formats.readers.model import Batch
from pipelines.formats.readers.typed_cells import with_numbers
from pipelines.formats.writers.batches import FORMATS, write_batches
from pipelines.formats.writers.column_types import typed_frames
from pipelines.formats.writers.files import BINARY_FORMATS, format_for
from pipelines.formats.writers.packing import inner_name
from pipelines.local_files.outputs import check_outputs, write_piped, write_whole
from pipelines.wording import plural

if TYPE_CHECKING:
    from pipelines.store.address import Address

_DATABASE = re.compile(r"(?i).*://|(?:postgres|mysql|mariadb|sqlite)[\w+]*:|.*\.(?:db|sqlite3?)$")


@dataclass(frozen=True)
class Destination:
    """What the user says about the output."""

    place: str
    format: str | None = None
    into: str | None = None
    replace: bool = False
    numbers: bool = False


class Output:
    def __init__(self, destination: Destination, inputs: Sequence[str | Path]) -> None:
        """Raise for what could not be written, before the work is done."""
        self._destination, self.rows, self.is_piped = destination, 0, destination.place == "-"
        self.path, self._address = Path(destination.place), _address_of(destination.place)
        self.label = "standard output" if self.is_piped else str(self._address or self.path)
        if isinstance(self._address, Path):
            self.path = self._address
        if not self._address:
            if destination.into or destination.replace:
                raise GleaneryError("--into and --replace are for a database: give -o FILE.db or -o URL.")
            asked = destination.format or ("csv" if self.is_piped else None)
            self._format = format_for(self.path, asked, FORMATS, others=("db",))
            if self.is_piped and self._format in BINARY_FORMATS and sys.stdout.isatty():
                raise GleaneryError(f"{self._format} is not text. Give -o a file, or redirect the output.")
        self.is_file = not self.is_piped and isinstance(self._address, Path | None)
        if self.is_file:
            check_outputs({"The output": self.path}, {})
            for one in inputs if self.path.exists() else ():
                check_outputs({"The output": self.path}, {"an input": Path(one)})

    def write(self, batches: Iterable[Batch], name: str, tell: Callable[[str], None]) -> None:
        """There is at least one batch. `name` is for a SQL table, unless the user gave one."""
        notes: list[str] = []
        counted = self._counted(map(with_numbers, batches) if self._destination.numbers else batches)

        def write(file: BinaryIO) -> None:
            notes.extend(write_batches(counted, self._format, self.path, file))

        if self._address:
            notes += self._store(self._address, counted, self._destination.into or _table_name(name))
        else:
            write_piped(write) if self.is_piped else write_whole({self.path: write})
        for note in notes:
            tell(note)

    def __str__(self) -> str:
        return f"{plural(self.rows, 'row')} written to {self.label}"

    def _counted(self, batches: Iterable[Batch]) -> Iterator[Batch]:
        for batch in batches:
            if not batch.cells.width:
                raise GleaneryError("There is nothing to write: the table has no columns.")
            self.rows += batch.cells.height
            yield batch

    def _store(self, address: "Address", batches: Iterable[Batch], table: str) -> list[str]:
        from pipelines.store.rows.plain_table import write_table

        self.label = f'the table "{table}" in {self.label}'
        with typed_frames(batches, keeps_any_type=False) as (schema, frames):
            return write_table(address, table, schema, frames, replace=self._destination.replace)


def _address_of(place: str) -> "Address | None":
    if not _DATABASE.match(place):
        return None
    from pipelines.store.address import database_address

    return database_address(place, Path())


def _table_name(name: str) -> str:
    return re.sub(r"\W+", "_", PurePath(inner_name(PurePath(name))).stem).strip("_") or "rows"
