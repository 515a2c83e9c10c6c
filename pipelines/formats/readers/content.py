"""The bytes of one file, on disk or in memory, which can be read as often as a reader likes."""

from contextlib import ExitStack
from dataclasses import dataclass
from functools import cached_property
from io import BytesIO
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import BinaryIO

from pipelines.formats.readers.decoding import first_text
from pipelines.formats.readers.model import Hints

_FIRST_BYTES = 2**16
_UNPACKED_FREELY, _UNPACKED_RATIO = 512 * 2**20, 200


@dataclass(frozen=True)
class Content:
    # The file's own name, without folders or a suffix such as .gz.
    name: str
    data: Path | bytes
    hints: Hints
    # What a reader opens or makes is put here, and closed with the file.
    stack: ExitStack
    # Where the file lies, or the archive that holds it.
    folder: Path | None = None

    @property
    def size(self) -> int:
        return len(self.data) if isinstance(self.data, bytes) else self.data.stat().st_size

    @property
    def max_unpacked(self) -> int:
        """The most bytes that this may unpack to."""
        return self.hints.max_unpacked or max(_UNPACKED_FREELY, _UNPACKED_RATIO * self.size)

    def open(self) -> BinaryIO:
        return BytesIO(self.data) if isinstance(self.data, bytes) else self.data.open("rb")

    @cached_property
    def first_bytes(self) -> bytes:
        with self.open() as file:
            return file.read(_FIRST_BYTES)

    @cached_property
    def first_text(self) -> str:
        """Enough to tell the format by. It is not for rows, as the encoding may prove to be another."""
        return first_text(self.first_bytes, self.hints.encoding)

    def scratch(self) -> Path:
        return Path(self.stack.enter_context(TemporaryDirectory(prefix="gleanery-")))
