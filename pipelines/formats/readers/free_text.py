"""A text file that is no table, perhaps compressed."""

from collections.abc import Generator, Iterator
from contextlib import ExitStack, contextmanager
from io import BufferedReader, RawIOBase, TextIOWrapper
from pathlib import Path
from typing import Any, TextIO

from pipelines.formats.readers.archives import Unpacker
from pipelines.formats.readers.content import Content
from pipelines.formats.readers.decoding import utf8_blocks
from pipelines.formats.readers.model import BadFile, Hints, Remarks, unreadable


@contextmanager
def open_text(
    path: Path, hints: Hints, remarks: Remarks | None = None, newline: str | None = None
) -> Iterator[TextIO]:
    """By default every line ends in a line feed, however it was saved."""
    with ExitStack() as stack:
        try:
            content = Content(path.name, path, hints, stack)
            members = Unpacker(content).members(content)
            if members is not None and len(members) == 1:
                content = members[0]
            elif members is not None or "\0" in content.first_text:
                raise BadFile("this is not one file of plain text. Save it as that, or give its --encoding.")
        except OSError as error:
            raise unreadable(error) from None
        stream = BufferedReader(_Stream(utf8_blocks(content, None, remarks)), 2**16)
        yield stack.enter_context(TextIOWrapper(stream, "utf-8", newline=newline))


class _Stream(RawIOBase):
    def __init__(self, blocks: Generator[bytes, None, None]) -> None:
        self._blocks, self._rest = blocks, memoryview(b"")

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        self._rest = self._rest or memoryview(next(filter(None, self._blocks), b""))
        size = min(len(buffer), len(self._rest))
        buffer[:size], self._rest = self._rest[:size], self._rest[size:]
        return size

    def close(self) -> None:
        self._blocks.close()
        super().close()
